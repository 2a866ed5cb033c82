"""PyTorch, for what the libraries for inference lack: training, 3-D and adaptive windows."""

from collections.abc import Iterator

from bench.peers import pytorch
from bench.problem import Call, Problem


def prepare(problem: Problem) -> Iterator[Call]:
    layer = problem.layer
    # A miniature, which gives the cost of a call, is never adaptive.
    is_rare = layer.rank == 3 or layer.adaptive or layer == layer.miniature()
    has_kernel = layer.selects or problem.dtype.name in ("float32", "uint8")
    if problem.layout != "blocked" and has_kernel and (is_rare or problem.task != "forward"):
        yield from pytorch.prepare(problem)
