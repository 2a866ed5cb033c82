"""The streaming floor: read a task's inputs once and write its outputs once."""

import ctypes
import functools
from collections.abc import Iterator

import numpy as np

from bench import native
from bench.chains.problem import ChainProblem
from bench.problem import ALIGNMENT, Call, Problem, aligned
from bench.reference import Array


@functools.cache
def _library() -> ctypes.CDLL:
    return native.load_cpp("floor.cpp")


def _as_one(arrays: list[Array]) -> Array:
    if len(arrays) == 1:
        return arrays[0]
    return aligned((sum(array.nbytes for array in arrays),), np.uint8)


def _stream(inputs: list[Array], outputs: list[Array], threads: int) -> Call:
    arguments: list[object] = []
    for buffer in map(_as_one, (inputs, outputs)):
        arguments += [buffer.ctypes.data_as(ctypes.c_void_p), ctypes.c_int64(buffer.nbytes)]
    return Call(functools.partial(_library().stream, *arguments, threads), results=dict)


def prepare(problem: Problem) -> Iterator[Call]:
    yield _stream(*problem.buffers(), problem.threads)


def prepare_reads(problem: ChainProblem) -> Iterator[Call]:
    """One read of a chain's further operands. Each thread writes a line, so that it must read."""
    if further := list(map(problem.given, problem.chain.further)):
        yield _stream(further, [aligned((problem.threads, ALIGNMENT), np.uint8)], problem.threads)
