"""The custom ops poolir::pool and poolir::pool_grad, and their derivatives.

The dispatcher costs more than a small layer does, so plain eager calls go around it.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from poolir.torch import _pooling
from poolir.torch._pooling import SCHEMA, Pooling

torch.library.define("poolir::pool", f"(Tensor x, {SCHEMA}) -> (Tensor, Tensor)")
torch.library.define(
    "poolir::pool_grad",
    f"(Tensor dy, Tensor? indices, SymInt[] shape, bool channels_last, {SCHEMA}) -> Tensor",
)


def _is_plain(tensor: Tensor) -> bool:
    """Whether the tensor holds real data, and nothing is recording the ops on it."""
    return (
        not torch.compiler.is_compiling()
        and type(tensor) in (Tensor, torch.nn.Parameter)
        and torch._C._has_storage(tensor)
        and not torch._C._len_torch_dispatch_stack()
    )


def _as_results(y: Tensor, indices: Tensor | None) -> tuple[Tensor, Tensor]:
    return y, y.new_empty(0, dtype=torch.int64) if indices is None else indices


def _pool(x: Tensor, *attributes: Any) -> tuple[Tensor, Tensor]:
    return _as_results(*_pooling.forward(x, Pooling(*attributes)))


def _fake_pool(x: Tensor, *attributes: Any) -> tuple[Tensor, Tensor]:
    return _as_results(*_pooling.empty_results(x, Pooling(*attributes)))


def _pool_grad(
    dy: Tensor, indices: Tensor | None, shape: Sequence[int], last: bool, *attributes: Any
) -> Tensor:
    return _pooling.backward(dy, indices, shape, last, Pooling(*attributes))


def _fake_pool_grad(dy: Tensor, _: object, shape: Sequence[int], last: bool, *rest: Any) -> Tensor:
    return _pooling.empty(dy, shape, last)


def _save(ctx: Any, x: Tensor, pooling: Pooling, indices: Tensor | None) -> None:
    ctx.pooling, ctx.shape, ctx.channels_last = pooling, x.shape, _pooling.is_channels_last(x)
    ctx.save_for_backward(indices if pooling.index_encoding else None)
    # Otherwise autograd fills a tensor with zeros as the gradient of the indices.
    ctx.set_materialize_grads(False)


def _input_gradient(ctx: Any, dy: Tensor | None) -> Tensor | None:
    if dy is None:
        return None
    (indices,) = ctx.saved_tensors
    if _is_plain(dy) and not torch.is_grad_enabled():
        return _pooling.backward(dy, indices, ctx.shape, ctx.channels_last, ctx.pooling)
    return torch.ops.poolir.pool_grad(dy, indices, ctx.shape, ctx.channels_last, *ctx.pooling)


def _only_first(ctx: Any, gradient: Tensor | None) -> tuple[object, ...]:
    """The gradients of all inputs, in the structure of `needs_input_grad`."""
    return gradient, *([] if needs == [] else None for needs in ctx.needs_input_grad[1:])


def _setup_pool(ctx: Any, inputs: tuple[Any, ...], output: tuple[Tensor, Tensor]) -> None:
    _save(ctx, inputs[0], Pooling(*inputs[1:]), output[1])


def _differentiate_pool(ctx: Any, dy: Tensor | None, _: object) -> tuple[object, ...]:
    return _only_first(ctx, _input_gradient(ctx, dy))


def _setup_pool_grad(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
    ctx.pooling = Pooling(*inputs[4:])
    ctx.save_for_backward(inputs[1])


def _plane_indices(taps: Tensor, sizes: Sequence[int], pooling: Pooling) -> Tensor:
    """Turn the numbers of taps within their windows into places within the plane."""
    is_empty, taps, places, step = taps == 255, taps.long(), 0, 1
    for axis in reversed(range(len(sizes))):
        starts = torch.arange(taps.shape[2 + axis]) * pooling.strides[axis] - pooling.padding[axis]
        starts = starts.view(-1, *[1] * (len(sizes) - 1 - axis))
        places = places + (starts + taps % pooling.kernel[axis] * pooling.dilations[axis]) * step
        taps, step = taps // pooling.kernel[axis], step * sizes[axis]
    return torch.where(is_empty, -1, places)


def _differentiate_pool_grad(ctx: Any, ddx: Tensor) -> tuple[object, ...]:
    """The gradient is linear in dy, and its transpose is the pooling with its choices fixed."""
    (indices,) = ctx.saved_tensors
    if indices is None:
        return _only_first(ctx, torch.ops.poolir.pool(ddx, *ctx.pooling)[0])
    if ctx.pooling.index_encoding == "window":
        indices = _plane_indices(indices, ddx.shape[2:], ctx.pooling)
    chosen = ddx.flatten(2).gather(2, indices.flatten(2).clamp(min=0)).view(indices.shape)
    return _only_first(ctx, chosen.masked_fill(indices < 0, 0))


torch.library.impl("poolir::pool", "cpu", _pool)
torch.library.register_fake("poolir::pool", _fake_pool)
torch.library.register_autograd("poolir::pool", _differentiate_pool, setup_context=_setup_pool)
torch.library.impl("poolir::pool_grad", "cpu", _pool_grad)
torch.library.register_fake("poolir::pool_grad", _fake_pool_grad)
torch.library.register_autograd(
    "poolir::pool_grad", _differentiate_pool_grad, setup_context=_setup_pool_grad
)


class _EagerPool(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, pooling: Pooling) -> tuple[Tensor, Tensor | None]:
        y, indices = _pooling.forward(x, pooling)
        _save(ctx, x, pooling, indices)
        return y, indices

    @staticmethod
    def backward(ctx: Any, dy: Tensor | None, _: object) -> tuple[Tensor | None, None]:
        return _input_gradient(ctx, dy), None


def needs_gradient(x: Tensor) -> bool:
    return bool(x.requires_grad and torch.is_grad_enabled())


def pool(x: Tensor, pooling: Pooling) -> Any:
    """The values, and the indices if the pooling has an encoding for them."""
    if not _is_plain(x):
        return torch.ops.poolir.pool(x, *pooling)
    return _EagerPool.apply(x, pooling) if needs_gradient(x) else _pooling.forward(x, pooling)
