"""The G rules of docs/spec.md, as lists of taps. Part of the oracle: it never imports poolir."""

import itertools
import math
from dataclasses import dataclass, fields
from fractions import Fraction

import numpy as np

LAYOUTS = ("channels_first", "channels_last", "blocked")


@dataclass(frozen=True)
class Pooling:
    """An op's attributes, named as in the Python API. None leaves an attribute at its default."""

    kind: str
    layout: str = "channels_first"
    kernel: tuple | None = None
    strides: tuple | None = None
    dilations: tuple | None = None
    padding: tuple | str | None = None  # One (begin, end) per axis, or a SAME mode.
    rounding: str | None = None
    output_size: tuple | None = None  # Makes the pooling adaptive.
    divisor: str | int | None = None
    p: float | None = None
    nan: str | None = None
    empty_value: float | int | None = None
    index_encoding: str | None = None
    input_zero_point: int | None = None
    output_zero_point: int | None = None
    scale: tuple | None = None
    int_rounding: str | None = None
    pad_mode: str | None = None
    pad_value: float | int | None = None
    min_count: int | None = None

    @property
    def skips_nans(self):
        return self.nan == "ignore" and self.kind in ("avg", "lp")

    @property
    def rank(self):
        return len(self.kernel or self.output_size)

    def keywords(self):
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return {name: value for name, value in values.items() if value is not None}


@dataclass(frozen=True)
class AxisWindow:
    """One window along one axis."""

    positions: list  # Of the valid taps, in the input; -1 for a constant.
    numbers: list  # Of the valid taps, in the kernel.
    padded: int
    kernel: int


def spatial_axes(layout, rank):
    """G8."""
    first = 1 if layout == "channels_last" else 2
    return tuple(range(first, first + rank))


def shape_of(layout, batch, channels, spatial, block=None):
    """G8. In the blocked layout, `channels` counts blocks."""
    if layout == "channels_last":
        return (batch, *spatial, channels)
    return (batch, channels, *spatial) + ((block,) if layout == "blocked" else ())


def spatial_last(array, pooling):
    """A view of `array` whose last axes are the spatial ones, whatever its layout."""
    return np.moveaxis(array, spatial_axes(pooling.layout, pooling.rank), range(-pooling.rank, 0))


def pads_and_count(pooling, axis, size):
    """G2 and G4: the two pads and the number of windows on an axis of `size` elements."""
    stride = pooling.strides[axis]
    span = (pooling.kernel[axis] - 1) * (pooling.dilations[axis] if pooling.dilations else 1) + 1
    if isinstance(pooling.padding, str):
        count = math.ceil(Fraction(size, stride))
        total = max(0, (count - 1) * stride + span - size)
        begin = total // 2 if pooling.padding == "same_upper" else total - total // 2
        return begin, total - begin, count
    begin, end = pooling.padding[axis] if pooling.padding else (0, 0)
    steps = Fraction(size + begin + end - span, stride)
    count = (math.floor if pooling.rounding in (None, "floor") else math.ceil)(steps) + 1
    if pooling.rounding == "ceil" and (count - 1) * stride - begin >= size:
        count -= 1
    return begin, end, count


def output_sizes(pooling, sizes):
    if pooling.output_size:
        return tuple(pooling.output_size)
    return tuple(pads_and_count(pooling, axis, size)[2] for axis, size in enumerate(sizes))


def output_shape(pooling, input_shape):
    axes = spatial_axes(pooling.layout, pooling.rank)
    sizes = output_sizes(pooling, [input_shape[axis] for axis in axes])
    return (*input_shape[: axes[0]], *sizes, *input_shape[axes[-1] + 1 :])


def sources(pooling, size, begin, end):
    """G10: the element of the input at each valid position."""
    if not pooling.pad_mode:
        return {position: position for position in range(size)}
    constant = {"constant_values": -1} if pooling.pad_mode == "constant" else {}
    padded = np.pad(np.arange(size), (begin, end), pooling.pad_mode, **constant)
    return dict(enumerate(padded.tolist(), -begin))


def sliding_windows(pooling, axis, size):
    """G1, G3 and G5."""
    begin, end, count = pads_and_count(pooling, axis, size)
    valid = sources(pooling, size, begin, end)
    dilation = pooling.dilations[axis] if pooling.dilations else 1
    for output in range(count):
        start = output * pooling.strides[axis] - begin
        taps = [start + number * dilation for number in range(pooling.kernel[axis])]
        numbers = [number for number, tap in enumerate(taps) if tap in valid]
        padded = sum(-begin <= tap < size + end for tap in taps)
        yield AxisWindow([valid[taps[number]] for number in numbers], numbers, padded, len(taps))


def adaptive_windows(pooling, axis, size):
    """G6."""
    count = pooling.output_size[axis]
    for output in range(count):
        start = math.floor(Fraction(output * size, count))
        length = math.ceil(Fraction((output + 1) * size, count)) - start
        yield AxisWindow(list(range(start, start + length)), list(range(length)), length, length)


class Window:
    """The taps of one output position. Arrays are indexed through `spatial_last`."""

    def __init__(self, position, axes):
        self.axes = axes
        self.output = (..., *position)
        self.valid = math.prod(len(axis.positions) for axis in axes)

    def taps(self, array, constant=-1):
        """The valid taps of every plane of `array`, in row-major order along the last axis."""
        box = array[(..., *np.ix_(*(axis.positions for axis in self.axes)))]
        return self.padded(box.reshape(*array.shape[: -len(self.axes)], self.valid), constant)

    def padded(self, taps, constant):
        """`taps`, with `constant` in place of those that repeat no element."""
        if any(-1 in axis.positions for axis in self.axes):
            grid = np.meshgrid(*(axis.positions for axis in self.axes), indexing="ij")
            taps[..., np.min(grid, 0).ravel() < 0] = constant
        return taps

    def tap_numbers(self):
        """I2: the number of each valid tap in the whole kernel."""
        grid = np.ix_(*(axis.numbers for axis in self.axes))
        numbers = np.ravel_multi_index(grid, [axis.kernel for axis in self.axes]).ravel()
        return self.padded(numbers, -1)

    def divisor(self, pooling):
        """V2."""
        divisor = pooling.divisor or ("valid" if pooling.kind == "avg" else 1)
        if divisor == "valid":
            return self.valid
        if divisor in ("padded", "kernel"):
            return math.prod(getattr(axis, divisor) for axis in self.axes)
        return divisor


def windows(pooling, input_shape):
    """Every window that has a valid tap, in row-major order."""
    along = adaptive_windows if pooling.output_size else sliding_windows
    per_axis = [
        list(along(pooling, number, input_shape[axis]))
        for number, axis in enumerate(spatial_axes(pooling.layout, pooling.rank))
    ]
    for position in itertools.product(*(range(len(axis)) for axis in per_axis)):
        window = Window(position, [axis[at] for axis, at in zip(per_axis, position, strict=True)])
        if window.valid:
            yield window
