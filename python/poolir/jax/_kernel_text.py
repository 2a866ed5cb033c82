"""From a pooling to the text of its kernel, where one computes what XLA would."""

from collections.abc import Sequence

import numpy as np

from poolir import _builders
from poolir._arrays import CODES
from poolir._geometry import Layout, Sliding
from poolir.jax._pooling import Axis, Pooling, Unsuitable

_MAX_SPATIAL_AXES = 3


def _check_values(pooling: Pooling) -> None:
    if pooling.dtype in CODES and pooling.kind == "sum":
        raise Unsuitable("XLA's integer sums wrap around, and poolir's saturate")
    if pooling.dtype in CODES and pooling.is_gradient:
        raise Unsuitable("poolir's gradients are for floats")
    if any(min(axis.pad_begin, axis.pad_end) < 0 for axis in pooling.axes):
        raise Unsuitable("negative padding")
    if 0 in pooling.shape("x") + pooling.shape("y"):
        raise Unsuitable("an empty array")


def _arrange(axes: Sequence[Axis]) -> tuple[Layout, tuple[int, ...], list[Axis]]:
    """View the input as an image, without moving it: its layout, shape and spatial axes.

    Neighbouring axes that no window crosses merge. Those after the last spatial axis become
    channels, and those between two spatial axes become one whose window is 1.
    """
    if all((axis.kernel, axis.stride) == (1, 1) for axis in axes):
        raise Unsuitable("the window is one element")
    merged = [Axis(1)]
    for axis in [*axes, Axis(1)]:
        if axis.is_spatial or merged[-1].is_spatial:
            merged.append(axis if axis.is_spatial else Axis(axis.size))
        else:
            merged[-1] = Axis(merged[-1].size * axis.size)
    batch, *spatial, channels = merged
    spatial = [axis for axis in spatial if axis != Axis(1)]
    if len(spatial) > _MAX_SPATIAL_AXES:
        raise Unsuitable(f"the window reaches over more than {_MAX_SPATIAL_AXES} axes")
    if len(spatial) == 1:
        spatial.insert(0, Axis(1))
    sizes = [axis.size for axis in spatial]
    if channels.size == 1:
        return Layout("channels_first", len(spatial)), (1, batch.size, *sizes), spatial
    return Layout("channels_last", len(spatial)), (batch.size, *sizes, channels.size), spatial


def kernel_text(pooling: Pooling) -> str:
    """A function @kernel that takes the operands and the result as memrefs."""
    _check_values(pooling)
    layout, x_shape, spatial = _arrange(pooling.axes)
    _, kernel, strides, dilations, begin, end = zip(*spatial, strict=True)
    pads = tuple(zip(begin, end, strict=True))
    dtype, kind = np.dtype(pooling.dtype), "avg" if pooling.kind == "sum" else pooling.kind
    options = {"divisor": pooling.divisor} if kind == "avg" else {}
    try:
        windows = Sliding.parse(layout.rank, kernel, strides, pads, dilations, "floor")
        if pooling.is_gradient:
            op = _builders.gradient(dtype, dtype, None, None, windows, "", kind, options)
        else:
            op = _builders.forward(dtype, None, windows, "", kind, options, False)
        return op.on(layout, x_shape, windows).kernel_text()
    except ValueError as error:
        raise Unsuitable(f"past a limit: {error}") from None
