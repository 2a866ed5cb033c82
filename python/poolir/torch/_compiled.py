"""The pooling functions as torch.compile traces them: calls of our custom ops.

Each takes the number of spatial axes first. It returns None where PyTorch's own op should be
traced, and that includes bad arguments, so errors are PyTorch's. So does a pooling for which
`gains` is false.
"""

import math
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from poolir._core import MAX_EXTENT, MAX_PARAMETER
from poolir.torch._ops import Pooling

_DTYPES = (torch.float32, torch.float64, torch.float16, torch.bfloat16)
_Gains = Callable[[Tensor, Pooling], bool] | None


def takes(rank: int, x: Tensor, types: tuple[type, ...] = (Tensor, torch.nn.Parameter)) -> bool:
    """An exported program must run without poolir, and transforms know only PyTorch's ops."""
    return bool(
        not torch.compiler.is_exporting()
        and not torch._C._are_functorch_transforms_active()
        and torch.autograd.forward_ad._current_level < 0
        and type(x) in types
        and x.is_cpu
        and x.dtype in _DTYPES
        and x.layout == torch.strided
        and not x.is_nested
        and x.dim() in (rank + 1, rank + 2)
        and x.numel() > 0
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


def _run(
    rank: int, x: Tensor, pooling: Pooling, gains: _Gains, return_indices: bool = False
) -> Any:
    """Pool as a batch of 2-D or 3-D images."""
    missing = ([0] if x.dim() == rank + 1 else []) + ([-2] if rank == 1 else [])
    for axis in missing:
        x = x.unsqueeze(axis)
    if gains and not gains(x, pooling):
        return None
    results = torch.ops.poolir.pool(x, *pooling)[: 2 if return_indices else 1]
    for axis in missing:
        results = [result.squeeze(axis) for result in results]
    return tuple(results) if return_indices else results[0]


def _index_encoding(x: Tensor, return_indices: object) -> str:
    return "plane" if return_indices or (x.requires_grad and torch.is_grad_enabled()) else ""


def max_pool(rank: int, x: Tensor, *arguments: Any, gains: _Gains = None) -> Any:
    *lists, ceil_mode, return_indices = arguments
    if not (windows := _windows(rank, *lists)) or type(ceil_mode) is not bool:
        return None
    encoding = _index_encoding(x, return_indices)
    pooling = Pooling._make(("max", *windows, ceil_mode, True, None, (), encoding))
    if not _fits(rank, x, pooling):
        return None
    # Without indices, PyTorch's 1-D result is contiguous whatever the input's strides.
    return _run(
        rank, x.contiguous() if rank == 1 and not encoding else x, pooling, gains, return_indices
    )


def avg_pool(rank: int, x: Tensor, *arguments: Any, gains: _Gains = None) -> Any:
    kernel, stride, padding, ceil_mode, count_include_pad, *override = arguments
    windows, flags = _windows(rank, kernel, stride, padding, 1), (ceil_mode, count_include_pad)
    is_simple = type(ceil_mode) is bool and type(count_include_pad) is bool
    if not (windows and is_simple) or (override and not (rank > 1 and _per_axis(1, override, 1))):
        return None
    pooling = Pooling._make(("avg", *windows, *flags, override[0] if override else None, (), ""))
    return _run(rank, x, pooling, gains) if _fits(rank, x, pooling) else None


def adaptive_max_pool(
    rank: int, x: Tensor, output_size: object, return_indices: bool, gains: _Gains = None
) -> Any:
    if not (sizes := _output_size(rank, x, output_size)):
        return None
    pooling = Pooling("max", output_size=sizes, index_encoding=_index_encoding(x, return_indices))
    return _run(rank, x, pooling, gains, return_indices)


def adaptive_avg_pool(rank: int, x: Tensor, output_size: object, gains: _Gains = None) -> Any:
    sizes = _output_size(rank, x, output_size)
    return _run(rank, x, Pooling("avg", output_size=sizes), gains) if sizes else None


def lp_pool(
    rank: int,
    x: Tensor,
    p: object,
    kernel: object,
    stride: object,
    ceil: object,
    gains: _Gains = None,
) -> Any:
    """PyTorch takes no absolute value and scales cut windows up, so this is not the kind "lp"."""
    taps = _per_axis(rank, kernel, 1)
    if not (taps and isinstance(p, (int, float)) and 0 < abs(p) < math.inf):
        return None
    if (mean := avg_pool(rank, x.pow(p), taps, stride, 0, ceil, True, gains=gains)) is None:
        return None
    # The same values, with a gradient of zero at zero, where the root's is infinite.
    return (mean.sign() * mean.abs().relu()).mul(math.prod(taps)).pow(1.0 / p)
