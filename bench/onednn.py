"""oneDNN's pooling on NumPy arrays, for the benchmark and the peer tests.

pooling = Pooling("max", x.shape, x.dtype, kernel=(3, 3), strides=(2, 2), training=True)
y, workspace = pooling.forward(x)
dx = pooling.backward(dy, workspace)
"""

import ctypes
import functools
import math
import weakref
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from bench import native

Array = NDArray[Any]

_SIZE_FIELDS = ("input", "output", "kernel", "strides", "dilations", "pad_begin", "pad_end")


class RefusedError(ValueError):
    """oneDNN has no primitive for the layer."""


class PostOp(NamedTuple):
    """What a forward primitive applies to each result.

    That is "relu", "clip" or "linear" with two constants, or "subtract" or "equal" with the
    pooling's input as the second operand.
    """

    name: str
    alpha: float = 0
    beta: float = 0


class _Request(ctypes.Structure):
    _fields_ = (
        *((name, ctypes.c_char_p) for name in ("algorithm", "type", "format")),
        *((name, ctypes.c_int64) for name in ("spatial_rank", "training")),
        *((name, ctypes.POINTER(ctypes.c_int64)) for name in _SIZE_FIELDS),
        ("post_op", ctypes.c_char_p),
        *((name, ctypes.c_float) for name in ("alpha", "beta")),
    )


@functools.cache
def _library() -> ctypes.CDLL:
    library = native.load_cpp("onednn.cpp", "-ldnnl")
    library.getLastError.restype = ctypes.c_char_p
    library.createPrimitive.restype = library.createElementwise.restype = ctypes.c_void_p
    library.getWorkspaceBytes.restype = ctypes.c_int64
    return library


def set_num_threads(count: int) -> None:
    """Set the thread count of the primitives created from now on."""
    _library().setThreads(count)


class _Primitive:
    """Owns a native primitive, and keeps the buffers bound to it alive."""

    def __init__(self, handle: int | None, buffers: Sequence[Array] = ()) -> None:
        library = _library()
        self.handle = ctypes.c_void_p(handle)
        self._buffers: Sequence[Array | None] = buffers
        if not self.handle:
            raise RefusedError(library.getLastError().decode())
        weakref.finalize(self, library.destroyPrimitive, self.handle)
        self._execute = library.execute

    def bind(self, *buffers: Array | None) -> None:
        self._buffers = buffers
        pointers = (None if each is None else ctypes.c_void_p(each.ctypes.data) for each in buffers)
        _library().bindBuffers(self.handle, *pointers)

    def execute(self) -> None:
        self._execute(self.handle)


class Pooling:
    """A 2-D or 3-D layer with floor rounding.

    `algorithm` is "max", "avg_exclude_padding" or "avg_include_padding". `shape` is the input's,
    as laid out in `layout`: "channels_first", "channels_last" or "blocked" (by 4, 8 or 16).
    A dilation of 1 is dense. With `training`, max pooling has a workspace of window indices.
    """

    def __init__(
        self,
        algorithm: str,
        shape: Sequence[int],
        dtype: DTypeLike,
        *,
        kernel: Sequence[int],
        strides: Sequence[int],
        dilations: Sequence[int] | None = None,
        pad_begin: Sequence[int] | None = None,
        pad_end: Sequence[int] | None = None,
        layout: str = "channels_first",
        training: bool = False,
        post_op: PostOp | None = None,
    ) -> None:
        rank = len(kernel)
        if rank not in (2, 3) or len(shape) != rank + 2 + (layout == "blocked"):
            raise ValueError(f"kernel {kernel} does not fit a {layout} input of shape {shape}")
        gaps = [dilation - 1 for dilation in dilations or [1] * rank]
        window = (kernel, strides, gaps, pad_begin or [0] * rank, pad_end or [0] * rank)
        first = 1 if layout == "channels_last" else 2
        spatial = shape[first : first + rank]
        pooled = [
            (size + begin + end - (k - 1) * (gap + 1) - 1) // stride + 1
            for size, k, stride, gap, begin, end in zip(spatial, *window, strict=True)
        ]
        self.input_shape = tuple(shape)
        self.output_shape = (*shape[:first], *pooled, *shape[first + rank :])
        self.dtype = np.dtype(dtype)

        outer = (shape[0], math.prod((*shape[1:first], *shape[first + rank :])))
        sizes = ((*outer, *spatial), (*outer, *pooled), *window)
        self._request = _Request(
            algorithm.encode(),
            self.dtype.name.encode(),
            (f"blocked{shape[-1]}" if layout == "blocked" else layout).encode(),
            rank,
            training,
            *((ctypes.c_int64 * len(values))(*values) for values in sizes),
            *((post_op.name.encode(), *post_op[1:]) if post_op else ()),
        )
        probe = self._create(backward=False)
        index_bytes = _library().getWorkspaceBytes(probe.handle) // math.prod(self.output_shape)
        self.workspace_dtype = {0: None, 1: np.uint8, 4: np.int32}[index_bytes]

    def _create(self, backward: bool) -> _Primitive:
        return _Primitive(_library().createPrimitive(ctypes.byref(self._request), backward))

    def bind_elementwise(self, name: str, *buffers: Array) -> Callable[[], None]:
        """Return a call that writes the first buffer from the others, in the input's shape."""
        pointers = (ctypes.c_void_p * len(buffers))(*(each.ctypes.data for each in buffers))
        handle = _library().createElementwise(ctypes.byref(self._request), name.encode(), pointers)
        return _Primitive(handle, buffers).execute

    def bind(
        self, x: Array, y: Array, workspace: Array | None = None, *, backward: bool = False
    ) -> Callable[[], None]:
        """Return a call that writes y from x or, going backward, x's gradient from y's."""
        _require("x", x, self.input_shape, self.dtype)
        _require("y", y, self.output_shape, self.dtype)
        if self.workspace_dtype is not None:
            _require("workspace", workspace, self.output_shape, self.workspace_dtype)
        primitive = self._create(backward)
        primitive.bind(x, y, workspace)
        return primitive.execute

    def forward(self, x: Array) -> tuple[Array, Array | None]:
        """Return the output, and the workspace if there is one."""
        y = np.empty(self.output_shape, self.dtype)
        workspace = np.empty_like(y, self.workspace_dtype) if self.workspace_dtype else None
        self.bind(np.ascontiguousarray(x), y, workspace)()
        return y, workspace

    def backward(self, dy: Array, workspace: Array | None = None) -> Array:
        """Return the input's gradient. The layer must have been made with `training`."""
        dx = np.empty(self.input_shape, self.dtype)
        self.bind(dx, np.ascontiguousarray(dy), workspace, backward=True)()
        return dx


def _require(name: str, array: Array | None, shape: tuple[int, ...], dtype: DTypeLike) -> None:
    if array is None or (array.shape, array.dtype, array.flags.c_contiguous) != (
        shape,
        dtype,
        True,
    ):
        raise ValueError(f"{name} must be a contiguous {np.dtype(dtype)} array of shape {shape}")
