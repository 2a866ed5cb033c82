"""Compiling MLIR text, and the threads that compiled functions run on."""

import contextlib

from poolir import _arguments, _cache, _core
from poolir._locks import fork_safe_lock

compiler_lock = fork_safe_lock()
"""Held while compiling. A fork waits for it, so that no child inherits LLVM's locks taken."""

_core.set_compiler_lock(compiler_lock)


def compile(text: str, *, target: str = "host", options: str = "") -> dict[str, _core.Function]:
    """Compile a module, and return its public functions by name.

    A function takes NumPy arrays and returns its tensor results, which it writes to `out=` if
    that is given. `options` are those of `--pool-to-llvm-pipeline`.
    """
    for name, value in (("text", text), ("target", target), ("options", options)):
        if not isinstance(value, str):
            raise TypeError(f"expected {name} to be a str, found {type(value).__name__}")
    entry = _cache.entry_name(text, target, options)
    with compiler_lock:
        if image := _cache.load(entry):
            with contextlib.suppress(ValueError):
                return _core.load_image(image)
        image = _core.compile_image(text, target, options)
        functions = _core.load_image(image)
        _cache.store(entry, image)
        return functions


def set_num_threads(n: int) -> None:
    """Set how many threads run large problems. Results do not depend on it."""
    _core.set_num_threads(_arguments.integer("the number of threads", n, 1, _core.MAX_THREADS))


def get_num_threads() -> int:
    """Return how many threads run large problems."""
    return _core.get_num_threads()
