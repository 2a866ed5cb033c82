"""Running an op on arrays. A call like an earlier one skips the checks of its arguments."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from poolir import _core
from poolir._arrays import Array, as_array
from poolir._kernels import kernel_for, remember
from poolir._ops import Op

MAX_CALLS = 1024


class _Call(NamedTuple):
    kernel: _core.Function
    inputs: tuple[int, ...]  # Which of the call's arrays the kernel reads.
    outputs: tuple[tuple[Any, np.dtype[Any]], ...]


class Dispatcher:
    """Runs the ops of one builder, whose leading parameters are the named arrays and `out`."""

    def __init__(self, build: Callable[..., Op], *names: str, optional: Sequence[str] = ()) -> None:
        self._build = build
        self._names = (*names, "out")
        self._optional = (*optional, "out")

    def run(self, given: tuple[Any, ...], arguments: tuple[object, ...]) -> Any:
        arrays = tuple(
            None if value is None and name in self._optional else as_array(name, value)
            for name, value in zip(self._names, given, strict=True)
        )
        op = self._build(*arrays, *arguments)
        results = [np.empty(operand.shape, operand.dtype) for operand in op.outputs]
        if (out := arrays[-1]) is not None:
            results[0] = out
            if not out.flags.writeable:
                raise ValueError("expected out to be writable, found it read-only")
        kernel_for(op)(*(arrays[self._names.index(each.name)] for each in op.inputs), *results)
        return results[0] if len(results) == 1 else tuple(results)
