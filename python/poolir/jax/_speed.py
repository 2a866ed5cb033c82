"""The poolings that XLA computes as fast as a kernel would."""

import math

from poolir.jax._pooling import Axis, Pooling, Unsuitable

# A custom call costs a few microseconds more than a loop of XLA's. These are the taps, over all
# windows, with which a kernel earns that back. A sum needs more, since XLA would have put an
# average's division into the same loop.
_LEAST_TAPS = {"max": 1024, "min": 1024, "sum": 8192}


def _is_cumulative(axis: Axis) -> bool:
    """Whether each window reaches to one end of the axis, which is how JAX writes `cumsum`."""
    pads = sorted((axis.pad_begin, axis.pad_end))
    return (axis.kernel, axis.stride, axis.dilation, pads) == (axis.size, 1, 1, [0, axis.size - 1])


def _is_global(axis: Axis) -> bool:
    return (axis.kernel, axis.pad_begin, axis.pooled) == (axis.size, 0, 1) and axis.dilation == 1


def check_gain(pooling: Pooling, is_constant: bool) -> None:
    """Raise Unsuitable unless a kernel can be expected to be faster than XLA's own code."""
    spatial = [axis for axis in pooling.axes if axis.is_spatial]
    taps = math.prod(axis.kernel for axis in spatial)
    if len(spatial) == 1 and _is_cumulative(spatial[0]):
        raise Unsuitable("a cumulative reduction, for which XLA has a faster method")
    if is_constant and not pooling.is_gradient:
        raise Unsuitable("the input is a constant, so XLA pools it while compiling")
    only_copies = pooling.kind == "sum" and (taps == 1 or all(map(_is_global, spatial)))
    # XLA would evaluate the gradient of a constant dy tap by tap while compiling, for minutes.
    if pooling.is_gradient and only_copies and not is_constant:
        raise Unsuitable("the gradient only copies, which XLA fuses with its neighbours")
    if taps * math.prod(pooling.shape("y")) < _LEAST_TAPS[pooling.kind]:
        raise Unsuitable("too small to gain from a call")
