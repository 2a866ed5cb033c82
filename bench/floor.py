"""The streaming floor: read a task's inputs once and write its outputs once."""

import ctypes
import functools
from collections.abc import Iterator

import numpy as np

from bench import native
from bench.problem import Call, Problem, aligned
from bench.reference import Array


@functools.cache
def _library() -> ctypes.CDLL:
    return native.load_cpp("floor.cpp")


def _as_one(arrays: list[Array]) -> Array:
    if len(arrays) == 1:
        return arrays[0]
    return aligned((sum(array.nbytes for array in arrays),), np.uint8)


def prepare(problem: Problem) -> Iterator[Call]:
    arguments: list[object] = []
    for buffer in map(_as_one, problem.buffers()):
        arguments += [buffer.ctypes.data_as(ctypes.c_void_p), ctypes.c_int64(buffer.nbytes)]
    yield Call(functools.partial(_library().stream, *arguments, problem.threads), results=dict)
