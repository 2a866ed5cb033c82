"""A layer's seeded data and expected results, channels-first.

It makes one NumPy pass per tap, since the tests' oracle is too slow at these sizes.
"""

import functools
import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bench.layers import Layer, Sizes

Array = NDArray[Any]


class Reference:
    def __init__(self, layer: Layer, dtype: np.dtype[Any]) -> None:
        self._layer = layer
        self._dtype = dtype
        self._output_shape = (layer.batch, layer.channels, *layer.output)

    def _random(self, sizes: Sizes, seed: int) -> Array:
        rng = np.random.default_rng(seed)
        shape = (self._layer.batch, self._layer.channels, *sizes)
        if self._dtype == np.uint8:
            return rng.integers(256, size=shape, dtype=np.uint8)
        values = rng.random(shape, dtype=np.float32)
        values -= 0.5
        return values.astype(self._dtype, copy=False)

    def _taps(self) -> Iterator[tuple[Any, Any]]:
        """Per tap, in row-major order: the outputs for which it is valid, and their inputs."""
        per_axis = []
        for axis in self._layer.axes:
            slices = []
            for offset in range(-axis.pad_begin, axis.span - axis.pad_begin, axis.dilation):
                first = max(0, -(offset // axis.stride))
                end = max(first, min(axis.output, -((offset - axis.input) // axis.stride)))
                start, stop = (offset + axis.stride * output for output in (first, end))
                slices.append((slice(first, end), slice(start, stop, axis.stride)))
            per_axis.append(slices)
        for tap in itertools.product(*per_axis):
            outputs, inputs = zip(*tap, strict=True)
            yield (..., *outputs), (..., *inputs)

    @functools.cached_property
    def _divisors(self) -> Array:
        counts = []
        for axis in self._layer.axes:
            starts = np.arange(axis.output)[:, None] * axis.stride - axis.pad_begin
            taps = starts + np.arange(axis.kernel) * axis.dilation
            if self._layer.divisor == "padded":
                counts.append((taps < axis.input + axis.pad_end).sum(axis=1))
            else:
                counts.append(((taps >= 0) & (taps < axis.input)).sum(axis=1))
        return np.asarray(functools.reduce(np.multiply.outer, counts), np.float32)

    @functools.cached_property
    def x(self) -> Array:
        return self._random(self._layer.input, seed=0)

    @functools.cached_property
    def dy(self) -> Array:
        return self._random(self._layer.output, seed=1)

    @functools.cached_property
    def y(self) -> Array:
        """The output in f32, before any rounding to the element type."""
        x = self.x.astype(np.float32, copy=False)
        is_max = self._layer.kind == "max"
        y = np.full(self._output_shape, -np.inf if is_max else 0, np.float32 if is_max else float)
        for outputs, inputs in self._taps():
            (np.maximum if is_max else np.add)(y[outputs], x[inputs], out=y[outputs])
        return y if is_max else (y / self._divisors).astype(np.float32)

    @functools.cached_property
    def window(self) -> Array:
        """The number of each window's first largest tap."""
        window = np.zeros(self._output_shape, np.uint8 if self._layer.taps < 256 else np.int32)
        for number, (outputs, inputs) in reversed(list(enumerate(self._taps()))):
            np.copyto(window[outputs], number, where=self.x[inputs] == self.y[outputs])
        return window

    @functools.cached_property
    def plane(self) -> Array:
        """The same taps, as flat positions within a plane."""
        offsets, origins = np.zeros((), np.int64), np.zeros((), np.int64)
        for axis in self._layer.axes:
            starts = np.arange(axis.output) * axis.stride - axis.pad_begin
            origins = np.add.outer(origins * axis.input, starts)
            offsets = np.add.outer(offsets * axis.input, np.arange(axis.kernel) * axis.dilation)
        return np.asarray(origins + offsets.ravel()[self.window])

    @functools.cached_property
    def dx(self) -> Array:
        layer = self._layer
        dx = np.zeros((layer.batch, layer.channels, *layer.input), np.float32)
        share = self.dy if layer.kind == "max" else self.dy / self._divisors
        for number, (outputs, inputs) in enumerate(self._taps()):
            receives = self.window[outputs] == number if layer.kind == "max" else True
            dx[inputs] += share[outputs] * receives
        return dx


reference_for = functools.lru_cache(maxsize=4)(Reference)
