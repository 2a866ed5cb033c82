"""PyTorch's Inductor on a chain, through torch.compile. It allocates its output."""

import ctypes
import functools
import os
import sys
from collections.abc import Iterator

import torch
from torch._inductor import config, cpu_vec_isa
from torch.nn import functional

from bench import native
from bench.chains.problem import ChainProblem
from bench.peers.pytorch import as_array, as_tensor
from bench.problem import Call

os.environ["TORCHINDUCTOR_CACHE_DIR"] = str(native.BUILD / "bench" / "inductor")


class _TorchOps:
    maximum, minimum, where, exp, rsqrt, round = map(
        staticmethod,
        (torch.clamp_min, torch.clamp_max, torch.where, torch.exp, torch.rsqrt, torch.round),
    )

    def __init__(self, problem: ChainProblem) -> None:
        layer = problem.layer
        self._is_max, self._is_global = layer.kind == "max", layer.is_global
        self._window = (layer.kernel, layer.strides, layer.pad_begin)
        self._x = as_tensor(problem, problem.given("x"))
        self._indices = as_tensor(problem, problem.given("plane")) if problem.has_indices else None

    def pool(self, x: torch.Tensor) -> torch.Tensor:
        if self._is_max:
            return functional.max_pool2d(x, *self._window)
        if self._is_global:
            return x.mean((2, 3), keepdim=True)
        return functional.avg_pool2d(x, *self._window, count_include_pad=False)

    def pool_grad(self, dy: torch.Tensor) -> torch.Tensor:
        if self._is_max:
            backward = torch.ops.aten.max_pool2d_with_indices_backward
            return backward(dy, self._x, *self._window, (1, 1), False, self._indices)
        return torch.ops.aten.avg_pool2d_backward(dy, self._x, *self._window, False, False, None)

    def to_float(self, x: torch.Tensor) -> torch.Tensor:
        return x.float()

    def to_int8(self, x: torch.Tensor) -> torch.Tensor:
        return x.to(torch.int8)

    def step(self, x: torch.Tensor) -> torch.Tensor:
        return x


@functools.cache
def enable_vectors() -> None:
    """conda's PyTorch keeps SLEEF in a library of its own, which Inductor does not link.

    Its trial of vector code then fails, and it falls back to scalar code without a word.
    """
    ctypes.CDLL(f"{sys.prefix}/lib/libsleef.so", ctypes.RTLD_GLOBAL)
    config.cpp.vec_isa_ok = True
    if not cpu_vec_isa.pick_vec_isa():
        raise RuntimeError("Inductor has no vector code for this CPU")


def prepare(problem: ChainProblem) -> Iterator[Call]:
    enable_vectors()
    torch.set_num_threads(problem.threads)
    # Without `isolate_recompiles`, a call would first test the guards of earlier shapes.
    function = torch.compile(
        problem.chain.compute, fullgraph=True, dynamic=False, isolate_recompiles=True
    )
    tensors = (as_tensor(problem, problem.given(name)) for name in problem.chain.operands)
    run = functools.partial(function, _TorchOps(problem), *tensors)
    yield Call(run, lambda: {"result": as_array(problem, run())})
