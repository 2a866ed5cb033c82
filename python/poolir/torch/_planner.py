"""Deciding, once for each problem, whether a kernel of ours or PyTorch's runs a call.

A call that PyTorch might refuse is handed back, so that the errors are PyTorch's own.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import ml_dtypes
import numpy as np

from poolir import _builders, _core
from poolir._arrays import FLOATS
from poolir._geometry import Sliding
from poolir._kernels import kernel_for
from poolir._ops import Op
from poolir.torch import _stock
from poolir.torch._calls import (
    DTYPES,
    INT64,
    Array,
    Call,
    Sizes,
    dense_strides,
    suggests_channels_last,
)

SMALL = 4096
"""PyTorch takes some 10 µs for this many taps. Fewer cannot repay the compiling of a kernel."""

MAX_OVERLAP = 16
"""From this many windows over each element, PyTorch's gradient of a maximum beats ours.

It follows each index without a check, where we compare or check them.
"""


class Operand(NamedTuple):
    """A dense tensor that the kernel takes. native/torch/Plans.h describes the fields."""

    source: int | None
    is_new: bool
    dtype: int
    sizes: Sizes
    strides: Sizes
    bytes: int
    shape: Sizes  # As the kernel sees it: batched, at least 2-D, and in the order of memory.


class IndexCheck(NamedTuple):
    """The windows that indices must lie in, for native/torch/IndexCheck.h."""

    planes: int
    channels: int  # Those that lie inside a pixel.
    axes: list[Sizes]  # Inputs, outputs, kernel, stride, padding and dilation.


class Plan(NamedTuple):
    problem: str
    reason: str = ""  # Why PyTorch runs it.
    kernel: _core.Function | None = None
    operands: Sequence[Operand] = ()
    index_check: IndexCheck | None = None


class _HandBack(Exception):
    """Its message is the reason."""


def _require(condition: object, reason: str = "PyTorch checks these arguments") -> None:
    if not condition:
        raise _HandBack(reason)


def _numpy_dtype(code: int) -> np.dtype[Any]:
    return np.dtype(getattr(ml_dtypes, DTYPES[code], DTYPES[code]))


def _lift(call: Call, values: Sizes, filler: int = 1) -> Sizes:
    """One axis is pooled as an image of one row."""
    return (filler, *values) if call.rank == 1 else values


def _operand(call: Call, dtype: int, spatial: Sizes, source: Array | None = None) -> Operand:
    """A result or, given its `source`, an input, with the batch and channels of the call."""
    leading = call.input.sizes[: -call.rank]
    sizes, last = (*leading, *spatial), call.is_channels_last
    strides = dense_strides(sizes, last)
    _require(source is None or (source.dtype, source.sizes) == (dtype, sizes))
    batch, channels = (1, *leading)[-2:]
    return Operand(
        source.position if source else None,
        not (source and source.has_strides(strides)),
        dtype,
        sizes,
        strides,
        math.prod(sizes) * _numpy_dtype(dtype).itemsize,
        (batch, *spatial, channels) if last else (batch, channels, *_lift(call, spatial)),
    )


def _has_empty_window(size: int, count: int, kernel: int, stride: int, pad: int, gap: int) -> bool:
    """Whether the taps of a window that starts in the padding all miss the input."""
    starts = range(-pad, min(0, count * stride - pad), stride)
    return any(start % gap >= size or start + (kernel - 1) * gap < 0 for start in starts)


def _sliding(call: Call, spatial: Sizes) -> tuple[tuple[object, ...], Sizes, int]:
    """The windows as the builders take them, the pooled sizes, and the taps of one window."""
    lists = kernel, strides, pads, gaps = tuple(
        map(call.per_axis, ("kernel", "stride", "padding", "dilation"))
    )
    _require(all(len(each) == call.rank for each in lists) and min(kernel + strides + gaps) > 0)
    _require(all(0 <= 2 * pad <= taps for pad, taps in zip(pads, kernel, strict=True)))
    if (call.family, call.rank) == ("avg_pool", 3):
        _require(all(size >= taps for size, taps in zip(spatial, kernel, strict=True)))
    rounding = "ceil" if call.values["ceil_mode"][0] else "floor"
    windows = (*map(_lift, [call] * 4, lists, (1, 1, 0, 1)), rounding)
    pooled: Any = Sliding.parse(max(call.rank, 2), *windows).pooled_sizes(_lift(call, spatial))
    pooled = pooled[-call.rank :]
    is_empty = any(map(_has_empty_window, spatial, pooled, *lists))
    _require(not is_empty, "a window holds only padding")
    return windows, pooled, math.prod(kernel)


def _output_size(call: Call) -> Sizes:
    sizes = call.arrays[0].sizes[-call.rank :] if call.is_backward else call.values["output_size"]
    _require(len(sizes) == call.rank and min(sizes) > 0)
    return sizes


def _stand_in(operand: Operand) -> Any:
    """The builders look at arrays. The pages of this one are never touched."""
    return np.empty(operand.shape, _numpy_dtype(operand.dtype))


def _pooling(call: Call) -> tuple[Op, list[Operand], int]:
    """The op, its operands, and the taps of all windows in one channel."""
    x = call.input
    spatial, options = x.sizes[-call.rank :], {}
    windows: tuple[object, ...]
    if call.family.startswith("adaptive"):
        pooled = _output_size(call)
        windows, taps = (pooled,), 1
    else:
        windows, pooled, taps = _sliding(call, spatial)
    if call.family == "avg_pool":
        counted = "padded" if call.values["count_include_pad"][0] else "valid"
        options["divisor"] = (*call.values["divisor_override"], counted)[0]
    layout = "channels_last" if call.is_channels_last else "channels_first"
    request = (max(call.rank, 2), call.kind, windows, layout, "plane", options)

    if call.is_backward:
        dy = _operand(call, x.dtype, pooled, call.arrays[0])
        saved = [_operand(call, INT64, pooled, indices) for indices in call.arrays[2:]]
        operands = [dy, *saved, _operand(call, x.dtype, spatial)]
        indices = _stand_in(saved[0]) if saved else None
        op = _builders.gradient(_stand_in(dy), None, indices, None, request, operands[-1].shape)
    else:
        operands = [_operand(call, x.dtype, spatial, x), _operand(call, x.dtype, pooled)]
        operands += [_operand(call, INT64, pooled)] * call.has_indices
        op = _builders.forward(_stand_in(operands[0]), None, None, request, call.has_indices)
    return op, operands, taps * math.prod(pooled)


def _index_check(call: Call, indices: Operand) -> IndexCheck:
    columns = [call.input.sizes[-call.rank :], indices.sizes[-call.rank :]]
    if call.family == "max_pool":
        columns += map(call.per_axis, ("kernel", "stride", "padding", "dilation"))
    else:
        columns += [(value,) * call.rank for value in (0, 0, 0, 1)]
    channels = indices.sizes[1] if call.is_channels_last else 1
    planes = math.prod(indices.sizes[: -call.rank]) // channels
    return IndexCheck(planes, channels, list(zip(*columns, strict=True)))


def _plan(call: Call, is_asked: bool) -> Plan:
    x = call.input
    _require(call.family != "fractional_max_pool", "poolir has no fractional pooling")
    # Both clear the result and scatter into it, and we would check the indices in a second pass.
    _require(call.family != "max_unpool", "PyTorch unpools as fast")
    _require(len(x.sizes) - call.rank in (1, 2))
    _require(DTYPES.get(x.dtype) in FLOATS, "not a floating-point tensor")
    _require(min(x.sizes) > 0, "empty")
    if call.rank == 3 and not call.is_batched:
        # PyTorch has rules of its own for one volume whose axes are in another order.
        is_in_order = x.strides[0] == max(x.strides) and not suggests_channels_last(*x[2:])
        _require(is_in_order, "unusual strides")
    # PyTorch has no such kernel, but the functions of poolir.torch do.
    is_ours_alone = (call.family, call.rank) == ("avg_pool", 3) and "16" in DTYPES[x.dtype]
    _require(is_asked or not is_ours_alone)

    op, operands, taps = _pooling(call)
    planes = math.prod(x.sizes[: -call.rank])
    work = max(planes * taps, *(math.prod(operand.sizes) for operand in operands))
    _require(work >= SMALL or is_ours_alone, "small")
    index_check = _index_check(call, operands[1]) if call.has_indices else None
    if call.is_backward and call.kind == "max":
        _require(taps < MAX_OVERLAP * math.prod(x.sizes[-call.rank :]), "PyTorch scatters faster")
    return Plan(str(call), "", kernel_for(op), operands, index_check)


def plan(op: str, is_asked: bool, arguments: list[Any]) -> Plan:
    """`is_asked` says that the call came through a function of poolir.torch."""
    if op == "mean.dim":
        return Plan(str(Array(0, *arguments[0])), "global")
    call = Call(op, arguments)
    try:
        _require(not _stock.bypasses_later_kernel(op), _stock.REPLACED)
        return _plan(call, is_asked)
    except (_HandBack, ValueError, MemoryError) as refusal:
        return Plan(str(call), str(refusal) or "memory ran out")
