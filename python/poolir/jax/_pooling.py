"""A windowed reduction as JAX states it, with a window on every axis."""

import json
import math
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from typing import Any, NamedTuple

import numpy as np

Sizes = tuple[int, ...]


class Unsuitable(Exception):
    """Why a pooling stays with XLA."""


class Axis(NamedTuple):
    """The windows along one axis of the input."""

    size: int
    kernel: int = 1
    stride: int = 1
    dilation: int = 1
    pad_begin: int = 0
    pad_end: int = 0

    @property
    def span(self) -> int:
        return (self.kernel - 1) * self.dilation + 1

    @property
    def pooled(self) -> int:
        return max(0, (self.pad_begin + self.size + self.pad_end - self.span) // self.stride + 1)

    @property
    def is_spatial(self) -> bool:
        """Whether the windows do anything here. If not, this is a batch or channel axis."""
        return (self.kernel, self.stride, self.pad_begin, self.pad_end) != (1, 1, 0, 0)


@dataclass(frozen=True)
class Pooling:
    """A pooling of x into y, or its gradient, which takes dy and, unless it is a sum's, x."""

    kind: str  # max, min or sum.
    dtype: str
    axes: tuple[Axis, ...]
    is_gradient: bool = False
    divisor: int = 1  # Of a sum.
    knows_neighbours: bool = True  # Whether its shards can send each other their borders.
    op: str = ""  # With `problem`, its entry in the report. A shard has that of the whole.
    problem: str = ""

    @property
    def roles(self) -> list[str]:
        """Whose shape each operand has, and then the result."""
        if not self.is_gradient:
            return ["x", "y"]
        return ["y", "x"] if self.kind == "sum" else ["y", "x", "x"]

    def shape(self, role: str) -> Sizes:
        return tuple(axis.size if role == "x" else axis.pooled for axis in self.axes)

    def to_text(self) -> str:
        return json.dumps(astuple(self))

    @staticmethod
    def from_text(text: str | bytes) -> "Pooling":
        kind, dtype, axes, *rest = json.loads(text)
        return Pooling(kind, dtype, tuple(Axis(*axis) for axis in axes), *rest)


def identity(kind: str, dtype: np.dtype[Any]) -> float:
    if kind == "sum":
        return 0
    if dtype.kind in "iu":
        return int(np.iinfo(dtype).min if kind == "max" else np.iinfo(dtype).max)
    return -math.inf if kind == "max" else math.inf


def describe(dtype: str, axes: Sequence[Axis]) -> str:
    """A problem as the report shows it."""
    sizes, kernel, strides, dilations, begin, end = (
        "x".join(str(axis[field]) for axis in axes) for field in range(len(Axis._fields))
    )
    text = f"{dtype}[{sizes}] window {kernel} strides {strides}"
    if any(axis.dilation != 1 for axis in axes):
        text += f" dilations {dilations}"
    if any((axis.pad_begin, axis.pad_end) != (0, 0) for axis in axes):
        text += f" pads {begin}, {end}"
    return text
