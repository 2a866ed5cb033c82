"""The chains. Each is written once, in the terms of `Ops`, and every contender traces it."""

import dataclasses
import inspect
from collections.abc import Callable
from typing import Any, Literal, Protocol

from bench.layers import Layer
from bench.problem import Task

EPSILON = 1e-5
CODE_SCALE, CODE_ZERO, OUTPUT_SCALE = 0.05, -3.0, 0.04
PER_CHANNEL = ("mean", "variance", "gain", "bias")


class Ops(Protocol):
    """What a chain may use besides the arithmetic operators."""

    def pool(self, x: Any) -> Any: ...
    def pool_grad(self, dy: Any) -> Any: ...
    def maximum(self, x: Any, bound: float) -> Any: ...
    def minimum(self, x: Any, bound: float) -> Any: ...
    def where(self, condition: Any, x: Any, otherwise: float) -> Any: ...
    def exp(self, x: Any) -> Any: ...
    def rsqrt(self, x: Any) -> Any: ...
    def round(self, x: Any) -> Any: ...
    def to_float(self, x: Any) -> Any: ...
    def to_int8(self, x: Any) -> Any: ...
    def step(self, x: Any) -> Any:
        """End one op of the network, where a front end would end a linalg.generic."""


@dataclasses.dataclass(frozen=True)
class Chain:
    layer: Layer
    compute: Callable[..., Any]
    """Takes `Ops`, and then the arrays that its other parameters name."""
    group: Literal["cheap", "streams", "silu"] = "cheap"
    """What its time is compared with: the pool, that and further reads, or a SiLU pass."""
    further: tuple[str, ...] = ()
    """The full-size operands that the pool alone does not read."""
    task: Task = "forward"

    @property
    def operands(self) -> list[str]:
        return list(inspect.signature(self.compute).parameters)[1:]


def norm_relu_pool(ops: Ops, x: Any, mean: Any, variance: Any, gain: Any, bias: Any) -> Any:
    normalized = ops.step((x - mean) * ops.rsqrt(variance + EPSILON) * gain + bias)
    return ops.pool(ops.maximum(normalized, 0))


def relu_pool(ops: Ops, x: Any) -> Any:
    return ops.pool(ops.maximum(x, 0))


def silu_pool(ops: Ops, x: Any) -> Any:
    sigmoid = ops.step(1 / (ops.exp(-x) + 1))
    return ops.pool(x * sigmoid)


def pool_relu6(ops: Ops, x: Any) -> Any:
    return ops.minimum(ops.maximum(ops.pool(x), 0), 6)


def pool_minus_input(ops: Ops, x: Any) -> Any:
    return ops.pool(x) - x


def peaks(ops: Ops, x: Any) -> Any:
    return ops.to_float(ops.step(x == ops.pool(x)))


def pool_of_product(ops: Ops, x: Any, other: Any) -> Any:
    return ops.pool(x * other)


def requantized_pool(ops: Ops, codes: Any) -> Any:
    pooled = ops.pool((ops.to_float(codes) - CODE_ZERO) * CODE_SCALE)
    return ops.to_int8(ops.minimum(ops.maximum(ops.round(pooled / OUTPUT_SCALE), -128), 127))


def relu_pool_grad(ops: Ops, dy: Any, x: Any) -> Any:
    return ops.where(x > 0, ops.pool_grad(dy), 0)


def added_pool_grad(ops: Ops, dy: Any, other: Any) -> Any:
    return ops.pool_grad(dy) + other


def _layer(name: str, kind: str, channels: int, *sides: int) -> Layer:
    """`sides` are those of the input, the kernel, the strides and the pads."""
    image, kernel, strides, pads = ((side, side) for side in sides)
    divisor = "valid" if kind == "avg" else ""
    return Layer(
        name, kind, 1, channels, image, kernel, strides, (1, 1), pads, pads, "floor", divisor
    )


_CHAINS = (
    Chain(_layer("resnet.norm_relu_max", "max", 64, 112, 3, 2, 1), norm_relu_pool),
    Chain(_layer("vgg.relu_max", "max", 128, 112, 2, 2, 0), relu_pool),
    Chain(_layer("densenet.norm_relu_avg", "avg", 128, 56, 2, 2, 0), norm_relu_pool),
    Chain(_layer("densenet.norm_relu_global", "avg", 1024, 7, 7, 1, 0), norm_relu_pool),
    Chain(_layer("efficientnet.silu_global", "avg", 96, 56, 56, 1, 0), silu_pool, "silu"),
    Chain(_layer("avg_relu6", "avg", 128, 56, 2, 2, 0), pool_relu6),
    Chain(_layer("poolformer.avg_minus_x", "avg", 64, 56, 3, 1, 1), pool_minus_input),
    Chain(_layer("centernet.peaks", "max", 80, 128, 3, 1, 1), peaks),
    Chain(
        _layer("ssim.avg_product", "avg", 3, 256, 11, 1, 0), pool_of_product, "streams", ("other",)
    ),
    Chain(_layer("inception.requantized_avg", "avg", 288, 35, 3, 1, 1), requantized_pool),
    Chain(
        _layer("vgg.max_grad_relu_grad", "max", 256, 56, 2, 2, 0),
        relu_pool_grad,
        "streams",
        ("x",),
        "backward",
    ),
    Chain(
        _layer("inception.avg_grad_add", "avg", 288, 35, 3, 1, 1),
        added_pool_grad,
        "streams",
        ("other",),
        "backward",
    ),
)
CHAINS = {chain.layer.name: chain for chain in _CHAINS}
MINIATURE = Chain(_CHAINS[1].layer.miniature(), relu_pool)
