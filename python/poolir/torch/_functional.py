"""The pooling functions of torch.nn.functional.

Each takes the number of spatial axes first. What poolir does not handle goes to PyTorch, and
that includes bad arguments, so errors are PyTorch's own.
"""

import math
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from poolir._core import MAX_EXTENT, MAX_PARAMETER
from poolir._functions import Sizes, with_rank
from poolir.torch import _ops
from poolir.torch._pooling import Pooling

_DTYPES = (torch.float32, torch.float64, torch.float16, torch.bfloat16)


def _stock(name: str, rank: int) -> Any:
    return getattr(functional, f"{name}{rank}d")


def _is_transformed() -> bool:
    """Whether a trace, vmap or forward-mode differentiation needs PyTorch's own ops."""
    return bool(
        torch.jit.is_tracing()
        or torch._C._are_functorch_transforms_active()
        or torch.autograd.forward_ad._current_level >= 0
    )


def _handles(rank: int, x: Tensor) -> bool:
    return bool(
        type(x) in (Tensor, torch.nn.Parameter)
        and not _is_transformed()
        and x.is_cpu
        and x.dtype in _DTYPES
        and x.layout == torch.strided
        and not x.is_nested
        and x.dim() in (rank + 1, rank + 2)
        and x.numel() > 0
        and math.prod(x.shape[-rank:]) <= MAX_EXTENT
        # Autocast widens PyTorch's 3-D pooling.
        and not (rank == 3 and x.itemsize == 2 and torch.is_autocast_enabled("cpu"))
    )


def _per_axis(rank: int, value: object, low: int) -> tuple[int, ...]:
    """One integer per axis, or nothing if the value is not that simple."""
    values = tuple(value) if isinstance(value, (tuple, list)) else (value,)
    for item in values:
        if type(item) is not int or not low <= item <= MAX_PARAMETER:
            return ()
    return values * rank if len(values) == 1 else values if len(values) == rank else ()


def _windows(
    rank: int, kernel: object, stride: object, padding: object, dilation: object
) -> tuple[tuple[int, ...], ...]:
    """The four lists of a 2-D or 3-D pooling, or nothing if PyTorch might refuse them."""
    kernels, pads = _per_axis(rank, kernel, 1), _per_axis(rank, padding, 0)
    is_default = stride is None or (isinstance(stride, (tuple, list)) and not stride)
    strides = kernels if is_default else _per_axis(rank, stride, 1)
    dilations = _per_axis(rank, dilation, 1)
    if not (kernels and strides and pads and dilations):
        return ()
    if max(math.prod(kernels), max(kernels) * max(dilations)) > MAX_EXTENT:
        return ()
    for axis in range(rank):
        if 2 * pads[axis] > kernels[axis]:
            return ()
    if rank == 1:
        return (1, *kernels), (1, *strides), (0, *pads), (1, *dilations)
    return kernels, strides, pads, dilations


def _output_size(rank: int, x: Tensor, size: object) -> tuple[int, ...]:
    """The 2-D or 3-D output size, in which None has become the input's, or nothing."""
    if isinstance(size, (tuple, list)):
        if len(size) != rank:
            return ()
        size = [x.shape[axis - rank] if item is None else item for axis, item in enumerate(size)]
    sizes = _per_axis(rank, size, 1)
    return (1, *sizes) if sizes and rank == 1 else sizes


def _fits(rank: int, x: Tensor, pooling: Pooling) -> bool:
    sizes = (1, x.shape[-1]) if rank == 1 else x.shape[-rank:]
    if rank == 3 and pooling.kind == "avg":
        # PyTorch leaves the padding out of this one check.
        return all(size >= pooling.kernel[axis] for axis, size in enumerate(sizes))
    return all(size >= 1 for size in pooling.pooled_sizes(sizes))


def _run(rank: int, x: Tensor, pooling: Pooling, return_indices: bool = False) -> Any:
    """Pool as a batch of 2-D or 3-D images."""
    missing = ([0] if x.dim() == rank + 1 else []) + ([-2] if rank == 1 else [])
    for axis in missing:
        x = x.unsqueeze(axis)
    results = _ops.pool(x, pooling)[: 2 if return_indices else 1]
    for axis in missing:
        results = [result.squeeze(axis) for result in results]
    return tuple(results) if return_indices else results[0]


def _index_encoding(x: Tensor, return_indices: bool, fits_a_byte: bool) -> str:
    if return_indices or _ops.needs_gradient(x):
        return "window" if fits_a_byte and not return_indices else "plane"
    return ""


def max_pool(
    rank: int,
    /,
    input: Tensor,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Sizes = 0,
    dilation: Sizes = 1,
    ceil_mode: bool = False,
    return_indices: bool = False,
) -> Any:
    """Max pooling, as in torch.nn.functional."""
    windows = _windows(rank, kernel_size, stride, padding, dilation)
    if windows and type(ceil_mode) is bool and _handles(rank, input):
        encoding = _index_encoding(input, return_indices, math.prod(windows[0]) <= 255)
        pooling = Pooling._make(("max", *windows, ceil_mode, True, None, (), encoding))
        if _fits(rank, input, pooling):
            # Without indices, PyTorch's 1-D result is contiguous whatever the input's strides.
            x = input.contiguous() if rank == 1 and not encoding else input
            return _run(rank, x, pooling, return_indices)
    stock = _stock("max_pool", rank)
    return stock(input, kernel_size, stride, padding, dilation, ceil_mode, return_indices)


def avg_pool(
    rank: int,
    /,
    input: Tensor,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Sizes = 0,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
    divisor_override: int | None = None,
) -> Tensor:
    """Average pooling, as in torch.nn.functional."""
    windows = _windows(rank, kernel_size, stride, padding, 1)
    flags = (ceil_mode, count_include_pad)
    override = () if divisor_override is None else (divisor_override,)
    is_simple = type(ceil_mode) is bool and type(count_include_pad) is bool
    if windows and is_simple and _per_axis(1, override or 1, 1) and _handles(rank, input):
        pooling = Pooling._make(("avg", *windows, *flags, divisor_override, (), ""))
        if _fits(rank, input, pooling):
            return _run(rank, input, pooling)
    stride = () if stride is None else stride
    return _stock("avg_pool", rank)(input, kernel_size, stride, padding, *flags, *override)


def avg_pool1d(
    input: Tensor,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Sizes = 0,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
) -> Tensor:
    """Average pooling, as in torch.nn.functional, which has no 1-D `divisor_override`."""
    return avg_pool(1, input, kernel_size, stride, padding, ceil_mode, count_include_pad)


def adaptive_max_pool(
    rank: int,
    /,
    input: Tensor,
    output_size: int | Sequence[int | None],
    return_indices: bool = False,
) -> Any:
    """Adaptive max pooling, as in torch.nn.functional."""
    if _handles(rank, input) and (sizes := _output_size(rank, input, output_size)):
        encoding = _index_encoding(input, return_indices, False)
        pooling = Pooling("max", output_size=sizes, index_encoding=encoding)
        return _run(rank, input, pooling, return_indices)
    return _stock("adaptive_max_pool", rank)(input, output_size, return_indices)


def adaptive_avg_pool(
    rank: int, /, input: Tensor, output_size: int | Sequence[int | None]
) -> Tensor:
    """Adaptive average pooling, as in torch.nn.functional."""
    if _handles(rank, input) and (sizes := _output_size(rank, input, output_size)):
        return _run(rank, input, Pooling("avg", output_size=sizes))
    return _stock("adaptive_avg_pool", rank)(input, output_size)


def lp_pool(
    rank: int,
    /,
    input: Tensor,
    norm_type: float,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    ceil_mode: bool = False,
) -> Tensor:
    """Power-average pooling, as in torch.nn.functional.

    That takes no absolute value and scales cut windows up, so it is not the kind "lp".
    """
    kernel = _per_axis(rank, kernel_size, 1)
    is_finite = isinstance(norm_type, (int, float)) and 0 < abs(norm_type) < math.inf
    if not (kernel and is_finite and _handles(rank, input)):
        return _stock("lp_pool", rank)(input, norm_type, kernel_size, stride, ceil_mode)
    mean = avg_pool(rank, input.pow(norm_type), kernel, stride, 0, ceil_mode)
    # The same values, with a gradient of zero at zero, where the root's is infinite.
    mean = mean.sign() * mean.abs().relu()
    return mean.mul(math.prod(kernel)).pow(1.0 / norm_type)


max_pool1d, max_pool2d, max_pool3d = (with_rank(max_pool, rank) for rank in (1, 2, 3))
avg_pool2d, avg_pool3d = (with_rank(avg_pool, rank) for rank in (2, 3))
lp_pool1d, lp_pool2d, lp_pool3d = (with_rank(lp_pool, rank) for rank in (1, 2, 3))
adaptive_max_pool1d, adaptive_max_pool2d, adaptive_max_pool3d = (
    with_rank(adaptive_max_pool, rank) for rank in (1, 2, 3)
)
adaptive_avg_pool1d, adaptive_avg_pool2d, adaptive_avg_pool3d = (
    with_rank(adaptive_avg_pool, rank) for rank in (1, 2, 3)
)
