"""XNNPACK's operators, through its C interface as of November 2024."""

import ctypes
import math
from collections.abc import Iterator, Sequence
from ctypes import byref, c_float, c_size_t, c_void_p

import numpy as np

from bench.problem import Call, Problem, aligned
from bench.reference import Array

_DATATYPES = {"float32": 1, "float16": 2, "int8": 3, "uint8": 4}
_MEAN = 1
_MAXIMA = {"float32": "f32", "float16": "f16", "int8": "s8", "uint8": "u8"}
_AVERAGES = {"float32": "f32", "float16": "f16", "uint8": "qu8"}
_OVERREAD = 16
"""The bytes that it may read after a buffer."""

_library = ctypes.CDLL("libXNNPACK.so.0.20241108")
_library.xnn_initialize(None)


def _address(array: Array | None) -> c_void_p:
    return c_void_p(None if array is None else array.ctypes.data)


def _operator(
    problem: Problem, name: str, settings: Sequence[object], sizes: Sequence[object]
) -> Iterator[Call]:
    """Create, reshape and set up an operator, unless XNNPACK refuses its settings."""
    operator, room = c_void_p(), c_size_t()
    if getattr(_library, f"xnn_create_{name}")(*settings, 0, byref(operator)) != 0:
        return
    has_workspace = not name.startswith("max")
    asked = [byref(room), byref(c_size_t())] * has_workspace
    asked += [byref(c_size_t()), byref(c_size_t())] * ("pooling" in name)
    status = getattr(_library, f"xnn_reshape_{name}")(operator, *sizes, *asked, None)
    x = aligned((problem.given("x").size + _OVERREAD,), problem.dtype)
    x[:-_OVERREAD] = problem.given("x").ravel()
    # A mean of f32 asks for a workspace, but crashes if it gets one.
    is_unused = name == "reduce_nd" and problem.dtype == np.float32
    workspace = None if is_unused else aligned((room.value + _OVERREAD,), np.uint8)
    buffers = [workspace] * has_workspace + [x, problem.destination("y")]
    if status or getattr(_library, f"xnn_setup_{name}")(operator, *map(_address, buffers)):
        raise RuntimeError(f"{name} could not be set up")
    yield Call(lambda: _library.xnn_run_operator(operator, None))
    _library.xnn_delete_operator(operator)


def _mean(problem: Problem) -> Iterator[Call]:
    layer, unit_scale = problem.layer, np.array([(0, 1)], "i4,f4")
    settings = (_MEAN, _DATATYPES[problem.dtype.name], _address(unit_scale), _address(unit_scale))
    shape = (c_size_t * 3)(layer.batch, math.prod(layer.input), layer.channels)
    sizes = (c_size_t(1), (ctypes.c_int64 * 1)(1), c_size_t(3), shape)
    yield from _operator(problem, "reduce_nd", settings, sizes)


def _windows(problem: Problem) -> Iterator[Call]:
    layer, dtype = problem.layer, problem.dtype
    (top, left), (bottom, right) = layer.pad_begin, layer.floor_pad_end
    window = (top, right, bottom, left, *layer.kernel, *layer.strides)
    sizes = list(map(c_size_t, (layer.batch, *layer.input, *[layer.channels] * 3)))
    if dtype.kind == "f":
        limits, scales = (c_float(-math.inf), c_float(math.inf)), ()
        divides_alike = not layer.counts_padding
    else:
        limits, scales = (np.iinfo(dtype).min, np.iinfo(dtype).max), (0, c_float(1)) * 2
        divides_alike = not layer.is_padded or (layer.counts_padding and not layer.overhang_matters)
    if layer.kind == "max":
        name = f"max_pooling2d_nhwc_{_MAXIMA[dtype.name]}"
        yield from _operator(problem, name, (*window, *layer.dilations, *limits), sizes)
    elif dtype.name in _AVERAGES and divides_alike and not layer.is_dilated:
        name = f"average_pooling2d_nhwc_{_AVERAGES[dtype.name]}"
        yield from _operator(problem, name, (*window, *scales, *limits), sizes)


def prepare(problem: Problem) -> Iterator[Call]:
    layer = problem.layer
    if (problem.task, problem.layout) != ("forward", "channels_last") or layer.adaptive:
        return
    if layer.is_global and layer.kind == "avg":
        yield from _mean(problem)
    if layer.rank == 2:
        yield from _windows(problem)
