"""The custom ops poolir::pool and poolir::pool_grad, and their derivatives.

They take a batch of 2-D or 3-D images. Each calls PyTorch's op with our kernels behind it.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch._prims_common import suggest_memory_format

from poolir.torch import _dispatcher


class Pooling(NamedTuple):
    """The attributes of the custom ops, in the order of `SCHEMA`."""

    kind: str
    kernel: Sequence[int] = ()
    strides: Sequence[int] = ()
    padding: Sequence[int] = ()
    dilations: Sequence[int] = ()
    ceil_mode: bool = False
    count_include_pad: bool = True
    divisor_override: int | None = None
    output_size: Sequence[int] = ()  # In place of the windows, for adaptive pooling.
    index_encoding: str = ""  # Empty where no indices are wanted. They are always "plane" ones.

    def pooled_sizes(self, sizes: Sequence[int]) -> Sequence[int]:
        """In Python, since torch.compile passes symbolic sizes."""
        if self.output_size:
            return self.output_size
        pooled = []
        for axis, size in enumerate(sizes):
            stride, pad = self.strides[axis], self.padding[axis]
            slack = size + 2 * pad - (self.kernel[axis] - 1) * self.dilations[axis] - 1
            last = (slack + (stride - 1 if self.ceil_mode else 0)) // stride
            pooled.append(last if self.ceil_mode and last * stride >= size + pad else last + 1)
        return pooled


SCHEMA = (
    "str kind, int[] kernel, int[] strides, int[] padding, int[] dilations, bool ceil_mode, "
    "bool count_include_pad, int? divisor_override, SymInt[] output_size, str index_encoding"
)

# Inductor may pass the operands in the format that suits their neighbours, and the results follow.
_TAGS = (torch.Tag.flexible_layout,)

torch.library.define("poolir::pool", f"(Tensor x, {SCHEMA}) -> (Tensor, Tensor)", tags=_TAGS)
torch.library.define(
    "poolir::pool_grad",
    f"(Tensor dy, Tensor x, Tensor? indices, {SCHEMA}) -> Tensor",
    tags=_TAGS,
)


def _empty(x: Tensor, shape: Sequence[int], dtype: Any = None) -> Tensor:
    """In the format that PyTorch gives the results of `x`."""
    options = {"dtype": dtype or x.dtype, "device": x.device}
    return torch.empty(shape, **options, memory_format=suggest_memory_format(x))


def _stock(pooling: Pooling, rank: int, suffix: str = "") -> tuple[Any, tuple[object, ...]]:
    """PyTorch's op, and its arguments that describe sliding windows."""
    name = f"{pooling.kind}_pool{rank}d"
    windows: tuple[object, ...] = (pooling.kernel, pooling.strides, pooling.padding)
    if pooling.output_size:
        name, windows = f"{'_' * (pooling.kind == 'avg')}adaptive_{name}", ()
    elif pooling.kind == "avg":
        windows += (pooling.ceil_mode, pooling.count_include_pad, pooling.divisor_override)
    else:
        name += "_with_indices" * bool(pooling.index_encoding)
        windows += (pooling.dilations, pooling.ceil_mode)
    return getattr(torch.ops.aten, name + suffix).default, windows


def _pool(x: Tensor, *attributes: Any) -> tuple[Tensor, Tensor]:
    pooling = Pooling(*attributes)
    op, windows = _stock(pooling, x.dim() - 2)
    results = _dispatcher.run(op, x, *(windows or [pooling.output_size]))
    y, *rest = results if isinstance(results, tuple) else [results]
    y, *rest = (each.contiguous(memory_format=suggest_memory_format(x)) for each in [y, *rest])
    return y, rest[0] if pooling.index_encoding else y.new_empty(0, dtype=torch.int64)


def _fake_pool(x: Tensor, *attributes: Any) -> tuple[Tensor, Tensor]:
    pooling = Pooling(*attributes)
    y = _empty(x, shape := (*x.shape[:2], *pooling.pooled_sizes(x.shape[2:])))
    if pooling.index_encoding:
        return y, _empty(x, shape, torch.int64)
    return y, y.new_empty(0, dtype=torch.int64)


def _pool_grad(dy: Tensor, x: Tensor, indices: Tensor | None, *attributes: Any) -> Tensor:
    """It needs only the shape and the format of `x`.

    But if `x` were not saved, Inductor would save the mask of a ReLU before it, which its code
    for the CPU is very slow to store.
    """
    op, windows = _stock(Pooling(*attributes), dy.dim() - 2, "_backward")
    dx = _dispatcher.run(op, dy, x, *windows, *(() if indices is None else (indices,)))
    return dx.contiguous(memory_format=suggest_memory_format(x))


def _fake_pool_grad(dy: Tensor, x: Tensor, *_: Any) -> Tensor:
    return _empty(x, x.shape)


def _only_first(ctx: Any, gradient: Tensor | None) -> tuple[object, ...]:
    """The gradients of all inputs, in the structure of `needs_input_grad`."""
    return gradient, *([] if needs == [] else None for needs in ctx.needs_input_grad[1:])


def _setup_pool(ctx: Any, inputs: tuple[Any, ...], output: tuple[Tensor, Tensor]) -> None:
    ctx.pooling = Pooling(*inputs[1:])
    ctx.save_for_backward(inputs[0], output[1] if ctx.pooling.index_encoding else None)
    # Otherwise autograd fills a tensor with zeros as the gradient of the indices.
    ctx.set_materialize_grads(False)


def _differentiate_pool(ctx: Any, dy: Tensor | None, _: object) -> tuple[object, ...]:
    if dy is not None:
        dy = torch.ops.poolir.pool_grad(dy, *ctx.saved_tensors, *ctx.pooling)
    return _only_first(ctx, dy)


def _setup_pool_grad(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
    ctx.pooling = Pooling(*inputs[3:])
    ctx.save_for_backward(inputs[2])


def _differentiate_pool_grad(ctx: Any, ddx: Tensor) -> tuple[object, ...]:
    """The gradient is linear in dy, and its transpose is the pooling with its choices fixed."""
    (indices,) = ctx.saved_tensors
    if indices is None:
        return _only_first(ctx, torch.ops.poolir.pool(ddx, *ctx.pooling)[0])
    return _only_first(ctx, ddx.flatten(2).gather(2, indices.flatten(2)).view(indices.shape))


torch.library.impl("poolir::pool", "cpu", _pool)
torch.library.register_fake("poolir::pool", _fake_pool)
torch.library.register_autograd("poolir::pool", _differentiate_pool, setup_context=_setup_pool)
torch.library.impl("poolir::pool_grad", "cpu", _pool_grad)
torch.library.register_fake("poolir::pool_grad", _fake_pool_grad)
torch.library.register_autograd(
    "poolir::pool_grad", _differentiate_pool_grad, setup_context=_setup_pool_grad
)
