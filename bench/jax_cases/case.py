"""A function to time, with its arguments."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np


class Case(NamedTuple):
    name: str
    task: str
    batch: str
    function: Callable[..., Any]
    calls: Sequence[tuple[Any, ...]]
    """The arguments of each call in a run."""


def random_array(shape: tuple[int, ...], seed: int = 0) -> jax.Array:
    return jnp.asarray(np.random.default_rng(seed).random(shape, np.float32) - 0.5)
