"""A pooling of a batch of 2-D or 3-D images, run on tensors without autograd."""

import ctypes
import itertools
import mmap
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import ml_dtypes
import torch
from torch import Tensor

from poolir import _core, _functions
from poolir._arrays import Array
from poolir._builders import Request

_CHANNELS_LAST = {4: torch.channels_last, 5: torch.channels_last_3d}
_CHANNELS_TO_END = {4: (0, 2, 3, 1), 5: (0, 2, 3, 4, 1)}

# Null if PyTorch was built without OpenMP, and then kernels run on poolir's own threads.
_START_TEAM = ctypes.cast(
    getattr(ctypes.CDLL(torch._C.__file__), "GOMP_parallel", None) or 0, ctypes.c_void_p
).value

_HUGE_PAGES_FROM = 4 << 20
_madvise = ctypes.CDLL(None).madvise
_madvise.argtypes = (ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int)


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
    index_encoding: str = ""  # Empty where no indices are wanted.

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
    "bool count_include_pad, int? divisor_override, int[] output_size, str index_encoding"
)


def is_channels_last(x: Tensor) -> bool:
    """Whether the strides have that format's order, by which PyTorch chooses a result's format."""
    batch, channel, *spatial = x.stride()
    if not 0 < channel < spatial[-1]:
        return False
    return all(outer >= inner for outer, inner in itertools.pairwise((batch, *spatial)))


def empty(like: Tensor, shape: Sequence[int], channels_last: bool, dtype: Any = None) -> Tensor:
    memory_format = _CHANNELS_LAST[len(shape)] if channels_last else torch.contiguous_format
    return torch.empty(
        shape, dtype=dtype or like.dtype, device=like.device, memory_format=memory_format
    )


def empty_results(x: Tensor, pooling: Pooling) -> tuple[Tensor, Tensor | None]:
    batch, channels, *sizes = x.shape
    shape, channels_last = (batch, channels, *pooling.pooled_sizes(sizes)), is_channels_last(x)
    y = empty(x, shape, channels_last)
    if not pooling.index_encoding:
        return y, None
    dtype = torch.uint8 if pooling.index_encoding == "window" else torch.int64
    return y, empty(x, shape, channels_last, dtype)


def _view(tensor: Tensor, channels_last: bool) -> Array:
    array: Array
    if tensor.dtype == torch.bfloat16:
        array = tensor.view(torch.int16).numpy(force=True).view(ml_dtypes.bfloat16)
    else:
        array = tensor.numpy(force=True)
    return array.transpose(_CHANNELS_TO_END[array.ndim]) if channels_last else array


def _destination(tensor: Tensor, channels_last: bool) -> Array:
    """View a new tensor. A large one asks for huge pages, as NumPy's own arrays do.

    Otherwise its page faults can take several times as long as the kernel.
    """
    array = _view(tensor, channels_last)
    if array.nbytes >= _HUGE_PAGES_FROM:
        skipped = -tensor.data_ptr() % mmap.PAGESIZE
        _madvise(tensor.data_ptr() + skipped, array.nbytes - skipped, mmap.MADV_HUGEPAGE)
    return array


def _request(pooling: Pooling, channels_last: bool) -> Request:
    rounding = "ceil" if pooling.ceil_mode else "floor"
    windows = (pooling.kernel, pooling.strides, pooling.padding, pooling.dilations, rounding)
    counted = "padded" if pooling.count_include_pad else "valid"
    return (
        len(pooling.kernel or pooling.output_size),
        pooling.kind,
        (pooling.output_size,) if pooling.output_size else windows,
        "channels_last" if channels_last else "channels_first",
        pooling.index_encoding or "plane",
        {"divisor": pooling.divisor_override or counted} if pooling.kind == "avg" else {},
    )


def _run_on_pytorchs_threads(
    run: Callable[[Any, Any], object], arrays: Any, arguments: Any
) -> None:
    _core.use_openmp_team(_START_TEAM or 0, torch.get_num_threads())
    try:
        run(arrays, arguments)
    finally:
        _core.use_openmp_team(0, 0)


def forward(x: Tensor, pooling: Pooling) -> tuple[Tensor, Tensor | None]:
    last = is_channels_last(x)
    y, indices = empty_results(x, pooling)
    arrays = (
        _view(x, last),
        _destination(y, last),
        None if indices is None else _destination(indices, last),
    )
    arguments = (_request(pooling, last), indices is not None)
    _run_on_pytorchs_threads(_functions.run_forward, arrays, arguments)
    return y, indices


def backward(
    dy: Tensor, indices: Tensor | None, shape: Sequence[int], last: bool, pooling: Pooling
) -> Tensor:
    dx = empty(dy, shape, last)
    out = _destination(dx, last)
    arrays = (_view(dy, last), None, None if indices is None else _view(indices, last), out)
    arguments = (_request(pooling, last), out.shape)
    _run_on_pytorchs_threads(_functions.run_gradient, arrays, arguments)
    return dx
