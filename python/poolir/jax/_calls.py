"""The custom call that runs a kernel on one device."""

import functools
from collections.abc import Sequence

import jax
import numpy as np

from poolir import _core
from poolir._compile import compile
from poolir._kernels import MAX_KERNELS
from poolir.jax._internals import custom_call, dtype_to_ir_type, ir
from poolir.jax._kernel_text import kernel_text
from poolir.jax._pooling import Pooling
from poolir.jax._report import split_label, with_label

_TARGET = "poolir_kernel"
_TYPED_FFI = 4  # StableHLO's number for the calling convention of native/xla/Handler.cpp.


@functools.lru_cache(MAX_KERNELS)
def _compile_kernel(text: str) -> _core.Function:
    return compile(text)["kernel"]


def _load_kernel(text: str) -> _core.Function:
    """Entries that differ only in their labels share a kernel."""
    return _compile_kernel(split_label(text)[1])


def register_handlers() -> None:
    stages = _core.xla_handlers(_load_kernel)
    jax.ffi.register_ffi_target(_TARGET, stages, platform="cpu")


def tensor_types(pooling: Pooling) -> list[ir.Type]:
    """The types of the operands, and then of the result."""
    element = dtype_to_ir_type(np.dtype(pooling.dtype))
    return [ir.RankedTensorType.get(pooling.shape(role), element) for role in pooling.roles]


def emit_kernel_call(pooling: Pooling, operands: Sequence[ir.Value]) -> ir.Value:
    row_major = tuple(reversed(range(len(pooling.axes))))
    return custom_call(
        _TARGET,
        result_types=tensor_types(pooling)[-1:],
        operands=operands,
        backend_config={"kernel": ir.StringAttr.get(with_label(kernel_text(pooling), pooling))},
        api_version=_TYPED_FFI,
        operand_layouts=[row_major] * len(operands),
        result_layouts=[row_major],
    ).result
