"""Arm Compute Library, through acl.cpp."""

import ctypes
from collections.abc import Iterator

import numpy as np

from bench.arm import system
from bench.problem import Call, Problem, aligned

_TYPES = ("float32", "float16", "uint8", "int8")
_MOST_AXES = 5

_library = ctypes.CDLL(str(system.ACL_INTERFACE))
_library.create.restype = ctypes.c_void_p


def prepare(problem: Problem) -> Iterator[Call]:
    layer, is_last = problem.layer, problem.layout == "channels_last"
    if problem.layout == "blocked" or problem.task == "backward":
        return
    if layer.adaptive or layer.is_dilated or layer.overhang_matters:
        return
    if layer.rank == 3 and (problem.has_indices or not is_last):
        return
    x, y = problem.given("x"), problem.destination("y")
    indices = aligned(y.shape, np.uint32) if problem.has_indices else None
    type_ = _TYPES.index(problem.dtype.name)
    request = [layer.rank, type_, is_last, layer.kind == "max", layer.counts_padding]
    window = (layer.kernel, layer.strides, layer.pad_begin, layer.floor_pad_end)
    for sizes in (x.shape, y.shape, *window):
        request += [*reversed(sizes), *[0] * (_MOST_AXES - len(sizes))]
    request += [0 if array is None else array.ctypes.data for array in (x, y, indices)]
    pooling = ctypes.c_void_p(_library.create((ctypes.c_int64 * len(request))(*request)))
    if not pooling:
        return
    results = {"y": y} | ({} if indices is None else {"window" if is_last else "tensor": indices})
    yield Call(lambda: _library.run(pooling), results.copy)
    _library.destroy(pooling)
