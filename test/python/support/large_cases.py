"""Cases of up to thousands of channels and millions of elements.

A large case repeats the few planes of a small one in a random order. Planes do not affect each
other, so the oracle's work on the small case gives the bounds of every element of the large one.
"""

import dataclasses
import math

import numpy as np
from geometry import LAYOUTS, Pooling, output_sizes, shape_of, spatial_axes, spatial_last
from operands import Presentation
from oracle import Bounds, flat_positions
from random_cases import make_case
from random_problems import numpy_generator, random_axes, value_attributes

DISTINCT_PLANES = 5
MOST_WINDOWS = 3200
MOST_TAPS = 400_000
SIDES = {2: (2, 5, 7, 8, 13, 14, 19, 28, 33, 56, 65, 112, 150, 260), 3: (1, 2, 4, 7, 8, 14, 17, 33)}
# The largest outgrows the caches, where plans prefetch and stream.
ELEMENTS = (2**19, 2**20, 2**20, 2**21, 2**22) * 6 + (2**24,)


def large_geometry(rng, rank):
    sizes = [rng.choice(SIDES[rank]) for _ in range(rank)]
    sizes = rng.choice((sizes, sizes[:1] * rank))
    if rng.random() < 0.2:
        counts = rng.choice(([1] * rank, [rng.choice((1, 2, 3, 6, 7, 20)) for _ in sizes]))
        return {"output_size": tuple(counts)}, sizes
    kernel, strides, dilations, pads = zip(*random_axes(rng, rank), strict=True)
    geometry = {"kernel": kernel, "strides": strides, "dilations": dilations}
    if rng.random() < 0.2:
        return geometry | {"padding": rng.choice(("same_upper", "same_lower"))}, sizes
    rounding = rng.choice(("floor", "floor", "ceil", "ceil_keep"))
    return geometry | {"padding": pads, "rounding": rounding}, sizes


def few_planes(rng, kind, dtype):
    """A problem for `enlarged`, with planes as large as the oracle can afford."""
    rank, layout = rng.choice((2, 2, 2, 3)), rng.choice(LAYOUTS)
    while True:
        geometry, sizes = large_geometry(rng, rank)
        pooling = Pooling(kind, layout, **geometry, **value_attributes(rng, kind, dtype))
        outputs = output_sizes(pooling, sizes)
        windows = math.prod(outputs)
        taps = windows * math.prod(pooling.kernel or [1])
        if min(outputs) >= 1 and windows <= MOST_WINDOWS and taps <= MOST_TAPS:
            return pooling, shape_of(layout, 1, DISTINCT_PLANES, sizes, 1)


def plane_of(pooling, shape):
    return [shape[axis] for axis in spatial_axes(pooling.layout, pooling.rank)]


class Repetition:
    """Which small plane each large one repeats."""

    def __init__(self, rng, pooling, largest_plane):
        planes = min(rng.choice(ELEMENTS) // largest_plane, 40_000)
        self.pooling = pooling
        self.block = rng.choice((4, 8, 16, 16, 17)) if pooling.layout == "blocked" else 1
        self.batch = max(rng.choice((1, 1, 1, 2, 3, 8)), planes // 8192)
        channels = planes // (self.batch * self.block) + 1
        self.channels = rng.choice((channels, channels, 2 ** round(math.log2(channels))))
        count = self.batch * self.channels * self.block
        self.sources = numpy_generator(rng).integers(0, DISTINCT_PLANES, count)

    def shape(self, small):
        plane = plane_of(self.pooling, small)
        return shape_of(self.pooling.layout, self.batch, self.channels, plane, self.block)

    def rows(self, array):
        """`array` with one row for each plane."""
        plane = math.prod(plane_of(self.pooling, array.shape))
        return spatial_last(array, self.pooling).reshape(-1, plane)

    def from_rows(self, rows, small):
        large = np.empty(self.shape(small), rows.dtype)
        planes = spatial_last(large, self.pooling)
        planes[...] = rows.reshape(planes.shape)
        return large

    def values(self, array):
        return self.from_rows(self.rows(array)[self.sources], array.shape)

    def indices(self, codes, image):
        """A `tensor` index moves with its plane. One that names another plane becomes -1."""
        if self.pooling.index_encoding != "tensor":
            return self.values(codes)
        plane = math.prod(plane_of(self.pooling, image))
        small, large = (
            flat_positions(self.pooling, shape).reshape(-1, plane)
            for shape in (image, self.shape(image))
        )
        pairs = list(zip(small, self.rows(codes), strict=True))
        places = np.array([own.searchsorted(row) % own.size for own, row in pairs])
        is_own = np.array([np.isin(row, own) for own, row in pairs])
        moved = np.take_along_axis(large, places[self.sources], 1)
        rows = np.where(is_own[self.sources], moved, -1).astype(codes.dtype)
        return self.from_rows(rows, codes.shape)


def enlarged(rng, case):
    """`case`, whose problem is from `few_planes`, on many planes."""
    arrays = {operand.name: operand.view(operand.storage) for operand in case.operands}
    image = arrays["dx" if "dx" in arrays else "x"].shape
    largest = max(array.size for array in arrays.values()) // DISTINCT_PLANES
    repetition = Repetition(rng, case.pooling, largest)

    def repeat(name, array):
        return repetition.indices(array, image) if name == "i" else repetition.values(array)

    def expected():
        return [
            Bounds(repeat(output.name, bounds.low), repeat(output.name, bounds.high))
            for output, bounds in zip(case.outputs, case.expected(), strict=True)
        ]

    inputs = {
        keyword: {operand.name: repeat(operand.name, arrays[operand.name]) for operand in group}
        for keyword, group in case.groups.items()
        if keyword != "outs"
    }
    outputs = {
        output.name: (repetition.shape(arrays[output.name].shape), output.storage.dtype)
        for output in case.outputs
    }
    dense = dataclasses.replace(Presentation.random(rng), strided=0)
    return make_case(rng, case.pooling, case.head, dense, inputs, outputs, expected)
