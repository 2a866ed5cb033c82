"""The poolings that gain more from XLA's fusion than they would from a kernel.

XLA gives windows that tile their input to the YNNPACK library, and from there grows one fusion
over the convolutions, products and elementwise ops on both sides. That runs piece by piece in the
cache. A kernel in its middle would send whole arrays through memory.
"""

import math

from poolir._arrays import FLOATS
from poolir.jax._flow import Array, Step
from poolir.jax._pooling import Pooling

_LIBRARY_TYPES = {"max": FLOATS, "min": FLOATS, "sum": {"float32", "float64"}}
_LONGEST_SLOW_RUN = 8
"""On so few neighbouring elements the library loses more than its fusion saves."""

_BOUNDARIES = {
    *("return", "while", "case", "if", "custom_call", "optimization_barrier", "sort"),
    *("dynamic_slice", "dynamic_update_slice", "gather", "scatter", "reduce_window"),
}
"""The ops that end a fusion anyway, and poolings, between which there is nothing to save."""


def _run_length(pooling: Pooling) -> int:
    """How many elements lie side by side as channels or, where there are none, in one window."""
    last = max(number for number, axis in enumerate(pooling.axes) if axis.is_spatial)
    if (channels := math.prod(pooling.shape("x")[last + 1 :])) > 1:
        return channels
    length = 1
    for axis in reversed(pooling.axes):
        length *= axis.kernel
        if axis.kernel != axis.size:
            break
    return length


def is_fast_in_library(pooling: Pooling) -> bool:
    tiles = all(a.kernel == 1 or (a.stride, a.dilation) == (a.kernel, 1) for a in pooling.axes)
    return (
        not pooling.is_gradient
        and (tiles or all(a.pooled == 1 for a in pooling.axes if a.is_spatial))
        and pooling.dtype in _LIBRARY_TYPES[pooling.kind]
        and _run_length(pooling) > _LONGEST_SLOW_RUN
    )


def _only_reader(array: Array) -> Step | None:
    """An array with several readers is written to memory, with or without a kernel."""
    return next(iter(array.readers)) if len(array.readers) == 1 else None


def _is_scaling(step: Step) -> bool:
    return step.name in ("divide", "multiply") and any(each.is_constant for each in step.operands)


def has_fused_neighbour(pooling: Pooling, step: Step) -> bool:
    x, y = step.operands[0], step.results[0]
    if _only_reader(x) and x.maker and x.maker.name not in _BOUNDARIES:
        return True
    reader = _only_reader(y)
    # A kernel earns back the pass that turns its sum into an average.
    if reader and pooling.kind == "sum" and _is_scaling(reader):
        reader = _only_reader(reader.results[0])
    return reader is not None and reader.name not in _BOUNDARIES
