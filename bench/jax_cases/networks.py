"""A network of any framework, in inference and training, on fixed and varied sizes."""

import functools
import math
import random
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax

from bench.jax_cases.case import Case, random_array

_VARIED_SIZES = 2


class Network(NamedTuple):
    weights_like: Callable[[jax.Array], Any]
    """A tree with the shapes of the weights, for a batch."""
    apply: Callable[[Any, jax.Array, bool], jax.Array]
    """The logits, from the weights, a batch, and whether this is training."""
    shape: tuple[int, ...]
    """Of one sample, channels-last."""
    largest_batch: int


def _draw(like: Any) -> jax.Array:
    """Weights of the variance 2 / fan-in, which keeps activations near 1."""
    rng = np.random.default_rng(like.shape)
    deviation = math.sqrt(2 / math.prod(like.shape[:-1])) if like.ndim > 1 else 0.1
    return jnp.asarray(rng.standard_normal(like.shape, np.float32) * deviation)


def _infer(network: Network, weights: Any, x: jax.Array) -> jax.Array:
    return network.apply(weights, x, False)


def _train(network: Network, weights: Any, x: jax.Array) -> Any:
    def loss(weights: Any) -> jax.Array:
        logits, labels = network.apply(weights, x, True), jnp.arange(len(x)) % 10
        return optax.softmax_cross_entropy_with_integer_labels(logits, labels).mean()

    value, gradients = jax.value_and_grad(loss)(weights)
    return value, jax.tree.map(lambda w, g: w - 0.01 * g, weights, gradients)


def network_cases(name: str, network: Network) -> Iterator[Case]:
    rng = random.Random(name)

    def varied() -> tuple[int, ...]:
        *sides, channels = network.shape
        batch = round((network.largest_batch / 2) ** rng.random())
        return (batch, *(2 * round(side * rng.uniform(0.35, 0.75)) for side in sides), channels)

    runs = {str(batch): [(batch, *network.shape)] for batch in (1, network.largest_batch)}
    runs["varied"] = [varied() for _ in range(_VARIED_SIZES)]
    for task, function in (("inference", _infer), ("training", _train)):
        for batch, shapes in runs.items():
            inputs = map(random_array, shapes)
            calls = [(jax.tree.map(_draw, network.weights_like(x)), x) for x in inputs]
            yield Case(name, task, batch, functools.partial(function, network), calls)
