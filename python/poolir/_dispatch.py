"""Running an op on arrays. A call like an earlier one, of any size, skips the checks here."""

import functools
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from poolir import _arguments, _core
from poolir._arrays import Array, as_array, as_output
from poolir._geometry import Layout, Sliding
from poolir._kernels import kernel_for, kernel_set, remember
from poolir._ops import Numbering, Pooling

MAX_CALLS = 256

_ENCODINGS = ("plane", "tensor", "window")


class Dispatcher:
    """Runs the ops of one builder.

    `arrays` names the builder's leading parameters, and says whether each is an image. All but
    the first `required` may be None. `detour` may answer a call that has no kernel of its own.
    """

    def __init__(
        self,
        build: Callable[..., Pooling],
        arrays: Mapping[str, bool],
        required: int = 1,
        detour: Callable[..., Any] | None = None,
    ) -> None:
        self._detour = detour
        self._build, self._arrays, self._required = build, arrays, required
        self._calls: dict[bytes, _core.BoundCall] = {}

    def run(
        self,
        given: tuple[Any, ...],
        arguments: tuple[Any, ...],
        output_size: object = None,
        input_shape: object = None,
    ) -> Any:
        """`arguments` are those of `_bind`, unchecked."""
        if call := self._calls.get(_core.fingerprint(given, arguments)):
            return call.run(given, output_size, input_shape)
        if (
            self._detour
            and (y := self._detour(self.run, given, arguments, output_size)) is not None
        ):
            return y
        arrays = tuple(
            None
            if value is None and place >= self._required
            else np.asarray((as_output if name == "out" else as_array)(name, value))
            for place, (name, value) in enumerate(zip(self._arrays, given, strict=False))
        )
        key = _core.fingerprint(every := arrays + given[len(arrays) :], arguments)
        call = self._calls.get(key) or self._bind(arrays, *arguments)
        if key:
            remember(self._calls, key, call, MAX_CALLS)
        results = call.run(every, output_size, input_shape)
        if (out := given[len(arrays) - 1]) is None:
            return results
        return (out, results[1]) if isinstance(results, tuple) else out

    def _bind(
        self,
        arrays: tuple[Array | None, ...],
        rank: int,
        windows: tuple[object, ...] | None,
        layout: object,
        named_axes: object,
        index_encoding: object,
        *others: object,
    ) -> _core.BoundCall:
        """`windows` are the arguments of sliding ones, and `others` the builder's last."""
        given = {n: a for n, a in zip(self._arrays, arrays, strict=True) if a is not None}
        first = next(iter(given))
        axes = Layout.parse(layout, rank).axes_of(
            first, dimensions := given[first].ndim, named_axes
        )
        for name, array in given.items():
            if array.ndim != dimensions:
                raise ValueError(
                    f"expected {name} to have {dimensions} dimensions, found shape {array.shape}"
                )
        pooling = self._build(
            *(None if each is None else each.dtype.newbyteorder("=") for each in arrays),
            Sliding.parse(rank, *windows) if windows else None,
            _arguments.choice("index_encoding", index_encoding, _ENCODINGS),
            *others,
        )
        if pooling.numbering == Numbering.TENSOR and max(axes) - min(axes) >= rank:
            raise ValueError(f"expected neighbouring axes for 'tensor' indices, found {named_axes}")
        # Indices that are returned come last, and are never given.
        named = {**self._arrays, "indices": False}
        operands = [
            (list(named).index(role.name), role.dtype, role.group == "outs")
            for role in pooling.roles
        ]
        return _core.bind_call(
            kernel_set(pooling),
            functools.partial(kernel_for, pooling),
            list(axes),
            int(pooling.numbering),
            not pooling.kind,
            list(named.items()),
            operands,
        )
