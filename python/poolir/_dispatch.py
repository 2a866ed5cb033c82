"""Running an op on arrays. A call like an earlier one skips the checks of its arguments."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from poolir import _core
from poolir._arrays import Array, as_array
from poolir._kernels import kernel_for, remember
from poolir._ops import Op

MAX_CALLS = 256

_Call = Callable[[Sequence[Any]], Any]


def _bind(op: Op, names: tuple[str, ...]) -> _Call:
    """A function of the named arrays that runs the op. Each case is spelled out, for speed."""
    kernel, empty = kernel_for(op), np.empty
    first, *others = (names.index(operand.name) for operand in op.inputs)
    out_at, indices_at = names.index("out"), names.index("indices")
    shape: Any = op.outputs[0].shape
    dtype, *index_dtypes = (operand.dtype for operand in op.outputs)

    def call(arrays: Sequence[Any]) -> Any:
        out = arrays[out_at]
        if out is None:
            out = empty(shape, dtype)
        if index_dtypes:
            indices = arrays[indices_at]
            if indices is None:
                indices = empty(shape, index_dtypes[0])
            kernel(arrays[first], out, indices)
            return out, indices
        if others:
            kernel(arrays[first], arrays[others[0]], out)
        else:
            kernel(arrays[first], out)
        return out

    return call


class Dispatcher:
    """Runs the ops of one builder, whose leading parameters are the arrays called `names`.

    All but the first `required` of those may be None.
    """

    def __init__(self, build: Callable[..., Op], names: tuple[str, ...], required: int = 1) -> None:
        self._build = build
        self._names = names
        self._optional = names[required:]
        self._calls: dict[bytes, _Call] = {}

    def run(self, given: tuple[Any, ...], arguments: tuple[object, ...]) -> Any:
        call = self._calls.get(_core.fingerprint((given, arguments)))
        try:
            return (call or self._prepare(given, arguments))(given)
        except ValueError:
            self._refuse_overlap(self._as_arrays(given))
            raise

    def _as_arrays(self, given: tuple[Any, ...]) -> list[Array | None]:
        return [
            None if value is None and name in self._optional else as_array(name, value)
            for name, value in zip(self._names, given, strict=True)
        ]

    def _prepare(self, given: tuple[Any, ...], arguments: tuple[object, ...]) -> _Call:
        arrays = self._as_arrays(given)
        key = _core.fingerprint((arrays, arguments))
        if call := self._calls.get(key):
            return call
        call = _bind(self._build(*arrays, *arguments), self._names)
        return remember(self._calls, key, call, MAX_CALLS) if key else call

    def _refuse_overlap(self, arrays: list[Array | None]) -> None:
        """Name an overlap, which the kernel finds but knows only by its position."""
        others = dict(zip(self._names, arrays, strict=True))
        out = others.pop("out")
        for name, array in others.items():
            if out is not None and array is not None and np.shares_memory(out, array):
                message = f"expected out to be apart from {name}, found an overlap"
                raise ValueError(message) from None
