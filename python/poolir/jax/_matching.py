"""From the use of a JAX primitive to the pooling that it computes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import jax

from poolir.jax import _internals
from poolir.jax._internals import ir
from poolir.jax._pooling import Axis, Pooling, Unsuitable, identity

_REDUCERS = {jax.lax.max_p: "max", jax.lax.min_p: "min", jax.lax.add_p: "sum"}
_MAX_DIVISOR = 2**31 - 1
_SELECTORS = {jax.lax.ge_p: "max", jax.lax.le_p: "min"}


class Use(NamedTuple):
    """One use of a primitive, as its lowering rule sees it."""

    avals: Sequence[Any]
    operands: Sequence[ir.Value]
    params: Mapping[str, Any]

    @property
    def dtype(self) -> str:
        return str(self.avals[0].dtype)

    @property
    def axes(self) -> tuple[Axis, ...]:
        """The windows over x, which a gradient takes second. Sizes are symbolic under export."""
        shape = self.avals[1 if "select_prim" in self.params else 0].shape
        columns = (
            shape,
            self.params["window_dimensions"],
            self.params["window_strides"],
            self.params.get("window_dilation", (1,) * len(shape)),
            [begin for begin, _ in self.params["padding"]],
            [end for _, end in self.params["padding"]],
        )
        return tuple(
            Axis(*(n if jax.export.is_symbolic_dim(n) else int(n) for n in axis))
            for axis in zip(*columns, strict=True)
        )


Match = tuple[Pooling, Sequence[ir.Value]]
"""A pooling and its operands."""


def _producer(value: ir.Value, name: str) -> Any:
    """The op of that name which gives the value, or None. Sharding annotations are passed over."""
    while isinstance(value, ir.OpResult):
        op = value.owner.operation
        if op.name == name:
            return op
        if op.name != "sdy.sharding_constraint":
            break
        value = op.operands[0]
    return None


def constant_of(value: ir.Value) -> float | None:
    """The number that the program states for all elements of the value, if it does."""
    if broadcast := _producer(value, "stablehlo.broadcast_in_dim"):
        return constant_of(broadcast.operands[0])
    if conversion := _producer(value, "stablehlo.convert"):
        # JAX converts weakly typed scalars to the type that they already have.
        same = conversion.operands[0].type == value.type
        return constant_of(conversion.operands[0]) if same else None
    if not (constant := _producer(value, "stablehlo.constant")):
        return None
    elements = ir.DenseElementsAttr(constant.attributes["value"])
    return float(elements.get_splat_value().value) if elements.is_splat else None


def _without_division(dy: ir.Value) -> tuple[ir.Value, int]:
    """Take an average's divisor into the kernel, which saves a pass over dy."""
    if division := _producer(dy, "stablehlo.divide"):
        divisor = constant_of(division.operands[1]) or 0.0
        if divisor.is_integer() and 0 < divisor <= _MAX_DIVISOR:
            return division.operands[0], int(divisor)
    return dy, 1


def _as_gradient(pooling: Pooling, x: ir.Value) -> Match | None:
    """Recognise the gradient of a sum, which has no primitive of its own.

    JAX spreads dy out by the strides with a pad of zeros, and sums that with strides of 1. The
    gradient kernel reads dy itself, so XLA drops the pad.
    """
    pad = _producer(x, "stablehlo.pad")
    if not pad or constant_of(pad.operands[1]) != 0:
        return None
    dy = pad.operands[0]
    lows, gaps = (pad.attributes[name] for name in ("edge_padding_low", "interior_padding"))
    axes = []
    for summed, size, low, gap in zip(pooling.axes, dy.type.shape, lows, gaps, strict=True):
        begin = summed.span - 1 - low
        end = max(0, (size - 1) * (gap + 1) + summed.span - begin - summed.pooled)
        axis = Axis(summed.pooled, summed.kernel, gap + 1, summed.dilation, begin, end)
        is_plain = (summed.stride, summed.pad_begin, summed.pad_end) == (1, 0, 0)
        if not is_plain or begin < 0 or axis.pooled != size:
            return None
        axes.append(axis)
    dy, divisor = _without_division(dy)
    return replace(pooling, axes=tuple(axes), is_gradient=True, divisor=divisor), [dy]


def _forward(kind: str, use: Use) -> Match:
    pooling, x = Pooling(kind, use.dtype, use.axes), use.operands[0]
    return (kind == "sum" and _as_gradient(pooling, x)) or (pooling, [x])


def _general(use: Use) -> Match:
    """JAX keeps a reducer as a function unless it is lax.max, lax.min or lax.add itself."""
    if len(use.operands) > 2:
        raise Unsuitable("several operands, as in the forward-mode derivative of a max")
    reducer = use.params["jaxpr"]
    steps = reducer.eqns
    if not (
        len(steps) == 1
        and steps[0].primitive in _REDUCERS
        and list(steps[0].invars) in (list(reducer.invars), list(reducer.invars)[::-1])
        and list(steps[0].outvars) == list(reducer.outvars)
    ):
        raise Unsuitable("the reducer is not one max, min or add")
    kind = _REDUCERS[steps[0].primitive]
    if constant_of(use.operands[1]) != identity(kind, use.avals[0].dtype):
        raise Unsuitable("the start value is not a constant identity of the reducer")
    return _forward(kind, use)


def _gradient(use: Use) -> Match:
    if (kind := _SELECTORS.get(use.params["select_prim"])) is None:
        raise Unsuitable(f"the selector is {use.params['select_prim']}, and not ge or le")
    return Pooling(kind, use.dtype, use.axes, is_gradient=True), use.operands


MATCHERS: dict[Any, Callable[[Use], Match]] = {
    _internals.reduce_window_max_p: lambda use: _forward("max", use),
    _internals.reduce_window_min_p: lambda use: _forward("min", use),
    _internals.reduce_window_sum_p: lambda use: _forward("sum", use),
    _internals.reduce_window_p: _general,
    _internals.select_and_scatter_add_p: _gradient,
}
"""Each raises Unsuitable if the primitive is not used as a pooling."""
