"""Forward plus backward through a PyTorch module, stock or with its pooling replaced."""

import importlib
from collections.abc import Iterator

import torch

from bench import compiled
from bench.layers import Layer
from bench.peers.pytorch import as_tensor, can_express
from bench.problem import Call, Problem
from bench.reference import Array


def pooling_module(layer: Layer) -> torch.nn.Module:
    suffix = f"{layer.kind.title()}Pool{layer.rank}d"
    if layer.is_global:
        return torch.nn.Sequential(getattr(torch.nn, f"Adaptive{suffix}")(1))
    own = (
        {"dilation": layer.dilations}
        if layer.kind == "max"
        else {"count_include_pad": layer.counts_padding}
    )
    pooling = getattr(torch.nn, suffix)(
        layer.kernel, layer.strides, layer.pad_begin, ceil_mode=layer.rounding == "ceil", **own
    )
    return torch.nn.Sequential(pooling)


def prepare(problem: Problem, replaced: bool) -> Iterator[Call]:
    if not can_express(problem):
        return
    torch.set_num_threads(problem.threads)
    module = pooling_module(problem.layer)
    if replaced:
        module = importlib.import_module("poolir.torch").replace_pooling(module)
    x = as_tensor(problem, problem.given("x")).requires_grad_()
    dy = as_tensor(problem, problem.given("dy"))

    def step() -> tuple[torch.Tensor, torch.Tensor]:
        y = module(x)
        return y, torch.autograd.grad(y, x, dy)[0]

    def results() -> dict[str, Array]:
        channels = -1 if problem.layout == "channels_last" else 1
        y, dx = (tensor.detach().movedim(1, channels).numpy() for tensor in step())
        return {"y": y, "dx": dx}

    yield Call(step, results, compiled.use_threads(problem))
