"""A layer's seeded data and expected results, channels-first.

It reduces one axis at a time, in a number of passes that grows with the logarithm of the window,
since the tests' oracle is too slow at these sizes.
"""

import functools
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bench.layers import Layer, Sizes, Windows

Array = NDArray[Any]

_FRACTION_BITS = 24
"""Every random float is a multiple of 2^-24."""
_LARGEST_CODE = 2**20
"""Random integers stay below this, so that f32 holds them exactly."""


def _reduce_rows(combine: np.ufunc, runs: Array, windows: Windows) -> Array:
    """Reduce the windows of the first axis, each as a series of runs of 1, 2, 4, ... taps."""
    result = runs[windows.first]
    position, remaining = windows.first + windows.step, windows.count - 1
    reach = windows.step
    while remaining.any():
        taking = np.flatnonzero(remaining & 1)
        result[taking] = combine(result[taking], runs[position[taking]])
        position[taking] += reach
        remaining >>= 1
        if remaining.any():
            runs = combine(runs[:-reach], runs[reach:])
            reach *= 2
    return result


def _spread_rows(shares: Array, windows: Windows, size: int) -> Array:
    """Add each row to the taps of its window: mark where it starts and ends, and accumulate."""
    marks = np.zeros((size // windows.step + 2, windows.step, *shares.shape[1:]))
    rows = marks.reshape(-1, *shares.shape[1:])
    np.add.at(rows, windows.first, shares)
    np.subtract.at(rows, windows.first + windows.count * windows.step, shares)
    return np.cumsum(marks, axis=0).reshape(rows.shape)[:size]


class Reference:
    """Assign to `x` or `dy` first, to pool other data than the seeded."""

    def __init__(self, layer: Layer, dtype: np.dtype[Any]) -> None:
        self._layer = layer
        self._dtype = dtype
        self._is_integer = dtype.kind in "iu"

    def _random(self, sizes: Sizes, seed: int) -> Array:
        rng = np.random.default_rng(seed)
        shape = (self._layer.batch, self._layer.channels, *sizes)
        if self._is_integer:
            limits = np.iinfo(self._dtype)
            low, high = max(limits.min, -_LARGEST_CODE), min(limits.max, _LARGEST_CODE)
            return rng.integers(low, high, shape, self._dtype, endpoint=True)
        values = rng.random(shape, dtype=np.float32)
        values -= 0.5
        return values.astype(self._dtype, copy=False)

    def _reduce(self, combine: np.ufunc, values: Array) -> Array:
        for axis, windows in enumerate(self._layer.windows, 2):
            values = _reduce_rows(combine, values.swapaxes(0, axis), windows).swapaxes(0, axis)
        return values

    def _spread(self, shares: Array) -> Array:
        for axis, windows in enumerate(self._layer.windows, 2):
            size = self._layer.input[axis - 2]
            shares = _spread_rows(shares.swapaxes(0, axis), windows, size).swapaxes(0, axis)
        return shares

    @functools.cached_property
    def _divisors(self) -> Array:
        counts = (
            windows.padded if self._layer.divisor == "padded" else windows.count
            for windows in self._layer.windows
        )
        return np.asarray(functools.reduce(np.multiply.outer, counts), float)

    @functools.cached_property
    def x(self) -> Array:
        return self._random(self._layer.input, seed=0)

    @functools.cached_property
    def dy(self) -> Array:
        return self._random(self._layer.output, seed=1)

    @functools.cached_property
    def y(self) -> Array:
        """The output, before any rounding to the element type."""
        layer = self._layer
        if layer.selects:
            combine = np.maximum if layer.kind == "max" else np.minimum
            return self._reduce(combine, self.x.astype(np.float32, copy=False))
        x = self.x.astype(float)
        if layer.kind == "avg":
            return self._reduce(np.add, x) / self._divisors
        y = (self._reduce(np.add, np.abs(x) ** layer.p) / self._divisors) ** (1 / layer.p)
        return np.minimum(y, np.iinfo(self._dtype).max) if self._is_integer else y

    @functools.cached_property
    def plane(self) -> Array:
        """The position of each window's first best tap, by keys of value and then position."""
        size = math.prod(self._layer.input)
        scale = 1 if self._is_integer else 2**_FRACTION_BITS
        keys = (self.x.astype(np.float32, copy=False) * scale).astype(np.int64)
        keys *= -size if self._layer.kind == "max" else size
        keys += np.arange(size).reshape(self._layer.input)
        return self._reduce(np.minimum, keys) % size

    @functools.cached_property
    def window(self) -> Array:
        """The same taps, by their number in the kernel."""
        layer = self._layer
        starts = np.ix_(*(np.arange(a.output) * a.stride - a.pad_begin for a in layer.axes))
        number, rest = 0, self.plane
        for n, axis in enumerate(layer.axes):
            position, rest = np.divmod(rest, math.prod(layer.input[n + 1 :]))
            number = number * axis.kernel + (position - starts[n]) // axis.dilation
        return np.asarray(number, np.uint8 if layer.taps < 256 else np.int32)

    @functools.cached_property
    def dx(self) -> Array:
        layer, dy = self._layer, self.dy.astype(float)
        if layer.selects:
            size, planes = math.prod(layer.input), layer.batch * layer.channels
            targets = self.plane.reshape(planes, -1) + np.arange(planes)[:, None] * size
            dx = np.bincount(targets.ravel(), dy.ravel(), planes * size)
            return dx.astype(np.float32).reshape(layer.batch, layer.channels, *layer.input)
        if layer.kind == "avg":
            return self._spread(dy / self._divisors)
        x = self.x.astype(float)
        norms = np.where(self.y == 0, np.inf, self.y ** (layer.p - 1))
        return self._spread(dy / self._divisors / norms) * np.sign(x) * np.abs(x) ** (layer.p - 1)


reference_for = functools.lru_cache(maxsize=4)(Reference)
