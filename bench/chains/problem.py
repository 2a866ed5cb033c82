"""A chain as a problem: its operands, and its result by NumPy."""

import dataclasses
import zlib

import numpy as np

from bench.chains.catalogue import CHAINS, MINIATURE, PER_CHANNEL, Chain
from bench.layers import Layer
from bench.problem import Problem
from bench.reference import Array, Reference, reference_for

_FLOAT = np.dtype(np.float32)
_INPUT_SCALE = 32
"""Spreads the seeded values over ±16, so that each clamp and ReLU changes some results."""


class _NumPyOps:
    maximum, minimum, where, exp, round = map(
        staticmethod, (np.maximum, np.minimum, np.where, np.exp, np.rint)
    )

    def __init__(self, layer: Layer) -> None:
        self._reference = Reference(layer, _FLOAT)

    def pool(self, x: Array) -> Array:
        self._reference.x = x
        return self._reference.y

    def pool_grad(self, dy: Array) -> Array:
        self._reference.dy = dy
        return self._reference.dx

    def rsqrt(self, x: Array) -> Array:
        return x**-0.5

    def to_float(self, x: Array) -> Array:
        return x.astype(np.float32)

    def to_int8(self, x: Array) -> Array:
        return x.astype(np.int8)

    def step(self, x: Array) -> Array:
        return x


def _operand(layer: Layer, name: str) -> Array:
    """An array other than the result, channels-first."""
    rng = np.random.default_rng(zlib.crc32(name.encode()))
    reference = reference_for(layer, _FLOAT)
    if name in PER_CHANNEL:
        low = 0.5 if name == "variance" else -2
        return rng.uniform(low, 2, (1, layer.channels, 1, 1)).astype(np.float32)
    if name == "codes":
        return rng.integers(-128, 128, reference.x.shape, np.int8)
    if name == "other":
        return rng.standard_normal(reference.x.shape, np.float32)
    if name == "silu":
        x = _operand(layer, "x")
        return x / (1 + np.exp(-x))
    return reference.x * _INPUT_SCALE if name == "x" else getattr(reference, name)


@dataclasses.dataclass(frozen=True)
class ChainProblem(Problem):
    """Its arrays are the chain's operands, the pool's saved indices, and `result`."""

    chain: Chain = MINIATURE

    @staticmethod
    def around(pool: Problem) -> "ChainProblem":
        """The chain that has the name of the problem's layer."""
        chain = CHAINS[pool.layer.name]
        return ChainProblem(
            pool.layer, pool.layout, chain.task, _FLOAT, pool.threads, pool.options, chain=chain
        )

    def pool_alone(self) -> Problem:
        return Problem(self.layer, self.layout, self.task, _FLOAT, self.threads, self.options)

    def miniature(self) -> "ChainProblem":
        return ChainProblem(MINIATURE.layer, self.layout, threads=self.threads)

    @property
    def operands(self) -> tuple[list[str], list[str]]:
        return self.chain.operands + ["window"] * self.has_indices, ["result"]

    def _expected(self, name: str) -> Array:
        if name != "result":
            return self._arrange(_operand(self.layer, name))
        operands = (_operand(self.layer, each) for each in self.chain.operands)
        result = self.chain.compute(_NumPyOps(self.layer), *operands)
        return self._arrange(result if result.dtype == np.int8 else result.astype(np.float32))

    def _stored_dtype(self, name: str) -> np.dtype:
        return self.given(name).dtype
