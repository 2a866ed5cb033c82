"""XLA on a chain, through jax.jit. It allocates its output."""

import functools
import os
from collections.abc import Callable, Iterator
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from bench.chains.problem import ChainProblem
from bench.problem import Call


class _JaxOps:
    maximum, minimum, where, exp, rsqrt, round = map(
        staticmethod, (jnp.maximum, jnp.minimum, jnp.where, jnp.exp, lax.rsqrt, jnp.rint)
    )

    def __init__(self, problem: ChainProblem, x: jax.Array | None) -> None:
        self._problem = problem
        self._x = x

    def _per_axis(self, spatial: Any, others: Any) -> tuple[Any, ...]:
        given = dict(zip(self._problem.spatial_axes, spatial, strict=True))
        return tuple(given.get(axis, others) for axis in range(len(given) + 2))

    def pool(self, x: jax.Array) -> jax.Array:
        layer = self._problem.layer
        if layer.is_global and layer.kind == "avg":
            return x.mean(self._problem.spatial_axes, keepdims=True)
        pads = self._per_axis(zip(layer.pad_begin, layer.pad_end, strict=True), (0, 0))
        window = (self._per_axis(layer.kernel, 1), self._per_axis(layer.strides, 1), pads)
        if layer.kind == "max":
            return lax.reduce_window(x, -np.inf, lax.max, *window)
        counts = np.outer(*(windows.count for windows in layer.windows))
        shares = (1 / counts).astype(np.float32).reshape(self._per_axis(layer.output, 1))
        return lax.reduce_window(x, 0.0, lax.add, *window) * shares

    def pool_grad(self, dy: jax.Array) -> jax.Array:
        """JAX saves no indices: it finds a maximum again in x."""
        x = jnp.zeros(self._problem.given("x").shape) if self._x is None else self._x
        return jax.vjp(self.pool, x)[1](dy)[0]

    def to_float(self, x: jax.Array) -> jax.Array:
        return x.astype(np.float32)

    def to_int8(self, x: jax.Array) -> jax.Array:
        return x.astype(np.int8)

    def step(self, x: jax.Array) -> jax.Array:
        return x


def lower(problem: ChainProblem) -> Any:
    """The chain as StableHLO, which IREE takes too."""
    _configure(problem.threads)
    names = problem.chain.operands

    def chain(*arrays: jax.Array) -> jax.Array:
        x = arrays[names.index("x")] if "x" in names else None
        return problem.chain.compute(_JaxOps(problem, x), *arrays)

    return jax.jit(chain).lower(*map(problem.given, names))


@functools.cache
def _configure(threads: int) -> None:
    """XLA sizes its thread pool once, when it is first used."""
    os.environ["PJRT_NPROC"] = str(threads)
    jax.config.update("jax_cpu_enable_async_dispatch", False)


def prepare(problem: ChainProblem) -> Iterator[Call]:
    function: Callable[..., jax.Array] = lower(problem).compile()
    arrays = [jnp.asarray(problem.given(name)) for name in problem.chain.operands]

    def run() -> jax.Array:
        return function(*arrays).block_until_ready()

    yield Call(run, lambda: {"result": np.asarray(run())})
