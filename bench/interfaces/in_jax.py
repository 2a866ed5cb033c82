"""A jitted pooling, alone or with its gradient."""

import random

import jax
import numpy as np

from bench.interfaces.cases import Case, describe, draw_input, draw_layer


def prepare(rng: random.Random, is_ours: bool) -> Case:
    if is_ours:
        import poolir.jax

        poolir.jax.enable()
    layer = draw_layer(rng)
    x = jax.numpy.asarray(draw_input(rng, layer, channels_last=True))
    pads = ((0, 0), *zip(layer.pad_begin, layer.floor_pad_end, strict=True), (0, 0))
    windows = ((1, *layer.kernel, 1), (1, *layer.strides, 1), pads)

    def pool(x: jax.Array) -> jax.Array:
        if layer.kind == "max":
            return jax.lax.reduce_window(x, -np.inf, jax.lax.max, *windows)
        return jax.lax.reduce_window(x, 0.0, jax.lax.add, *windows) / layer.taps

    trains = rng.random() < 0.4
    function = jax.jit(jax.grad(lambda x: (pool(x) ** 2).sum()) if trains else pool)
    name = describe(layer) + " with gradient" * trains
    return Case(name, lambda: function(x).block_until_ready())
