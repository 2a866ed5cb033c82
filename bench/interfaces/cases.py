"""Seeded layers and arrays of which nobody tuned to any, small ones and large ones."""

import dataclasses
import math
import random
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from bench.layers import Layer
from bench.reference import Array
from bench.sweep import random_layers


class Case(NamedTuple):
    name: str
    run: Callable[[], object]
    """A whole call, which allocates its results and returns them."""
    error: float = 0
    """How far the other library's results may be from ours, beyond a float's rounding."""


def draw_layer(rng: random.Random) -> Layer:
    """A plausible layer, or in one of three draws a small corner of one."""
    layer = random_layers(1, rng.getrandbits(32))[0]
    if rng.random() < 2 / 3:
        return layer
    sizes = tuple(min(axis.input, axis.span + rng.randint(0, 12)) for axis in layer.axes)
    return dataclasses.replace(layer, batch=1, channels=min(layer.channels, 32), input=sizes)


def describe(layer: Layer) -> str:
    def spell(*sizes: int) -> str:
        return "x".join(map(str, sizes))

    windows = "global" if layer.is_global else f"k{spell(*layer.kernel)} s{layer.strides[0]}"
    return f"{layer.kind} {spell(layer.batch, layer.channels, *layer.input)} {windows}"


def draw_size(rng: random.Random, least: int, most: int) -> int:
    return round(math.exp(rng.uniform(math.log(least), math.log(most))))


def draw_array(rng: random.Random, shape: tuple[int, ...], dtype: type = np.float32) -> Array:
    values = np.random.default_rng(rng.getrandbits(32)).random(shape, np.float32)
    return (values * (np.iinfo(dtype).max + 1) if issubclass(dtype, np.integer) else values).astype(
        dtype
    )


def draw_input(rng: random.Random, layer: Layer, channels_last: bool = False) -> Array:
    if channels_last:
        return draw_array(rng, (layer.batch, *layer.input, layer.channels))
    return draw_array(rng, (layer.batch, layer.channels, *layer.input))
