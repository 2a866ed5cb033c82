"""Compiling MLIR text, and the threads that compiled functions run on."""

import operator

from poolir import _core


def compile(text: str, *, target: str = "host", options: str = "") -> dict[str, _core.Function]:
    """Compile a module, and return its public functions by name.

    A function takes NumPy arrays and returns its tensor results, which it writes to `out=` if
    that is given. `options` are those of `--pool-to-llvm-pipeline`.
    """
    for name, value in (("text", text), ("target", target), ("options", options)):
        if not isinstance(value, str):
            raise TypeError(f"expected {name} to be a str, found {type(value).__name__}")
    return _core.compile(text, target, options)


def set_num_threads(n: int) -> None:
    """Set how many threads run large problems. Results do not depend on it."""
    if not 1 <= operator.index(n) < 2**31:
        raise ValueError(f"expected a positive number of threads, found {n}")
    _core.set_num_threads(operator.index(n))


def get_num_threads() -> int:
    """Return how many threads run large problems."""
    return _core.get_num_threads()
