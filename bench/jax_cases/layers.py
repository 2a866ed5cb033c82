"""A layer of a suite, forward and with its gradient."""

import functools
from collections.abc import Callable, Iterator
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from bench.jax_cases.case import Case, random_array
from bench.layers import Layer

_SELECTORS = {"max": (-np.inf, jax.lax.max), "min": (np.inf, jax.lax.min)}


def _pool(layer: Layer, channels_last: bool, x: jax.Array) -> jax.Array:
    """The layer as Flax would spell it, in either layout."""

    def on_all_axes(spatial: tuple[Any, ...], other: Any) -> tuple[Any, ...]:
        return (other, *spatial, other) if channels_last else (other, other, *spatial)

    reduce = functools.partial(
        jax.lax.reduce_window,
        window_dimensions=on_all_axes(layer.kernel, 1),
        window_strides=on_all_axes(layer.strides, 1),
        padding=on_all_axes(tuple(zip(layer.pad_begin, layer.floor_pad_end, strict=True)), (0, 0)),
        window_dilation=on_all_axes(layer.dilations, 1),
    )
    if layer.selects:
        return reduce(x, *_SELECTORS[layer.kind])
    counts_taps = layer.is_padded and not layer.counts_padding
    ones = jnp.ones(on_all_axes(layer.input, 1))
    return reduce(x, 0.0, jax.lax.add) / (
        reduce(ones, 0.0, jax.lax.add) if counts_taps else layer.taps
    )


def _with_gradient(function: Callable[..., Any], x: jax.Array, dy: jax.Array) -> Any:
    y, pull_back = jax.vjp(function, x)
    return y, pull_back(dy)


def layer_cases(layer: Layer, channels_last: bool) -> Iterator[Case]:
    x, dy = (
        random_array((layer.batch, *sizes, layer.channels), seed)
        if channels_last
        else random_array((layer.batch, layer.channels, *sizes), seed)
        for seed, sizes in enumerate((layer.input, layer.output))
    )
    forward = functools.partial(_pool, layer, channels_last)
    yield Case(layer.name, "forward", str(layer.batch), forward, [(x,)])
    both = functools.partial(_with_gradient, forward)
    yield Case(layer.name, "with gradient", str(layer.batch), both, [(x, dy)])
