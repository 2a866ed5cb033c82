"""PyTorch's layers, eager or compiled, in inference or with their gradient."""

import random

import torch

from bench.autograd import pooling_module
from bench.chains.inductor import enable_vectors
from bench.interfaces.cases import Case, describe, draw_input, draw_layer


def _draw_module(rng: random.Random) -> tuple[str, torch.nn.Module, torch.Tensor]:
    layer = draw_layer(rng)
    name, module = describe(layer), pooling_module(layer)
    x = torch.from_numpy(draw_input(rng, layer))
    if rng.random() < 0.25:
        size = rng.choice((1, 1, 2, 3, 6, 7))
        module = getattr(torch.nn, f"Adaptive{layer.kind.title()}Pool{layer.rank}d")(size)
        name = f"{name.partition(' k')[0]} adaptive {size}"
    if rng.random() < 0.5:
        return f"{name} channels_last", module, x.movedim(1, -1).contiguous().movedim(-1, 1)
    return name, module, x


def prepare(rng: random.Random, is_ours: bool, compiles: bool = False) -> Case:
    if is_ours:
        import poolir.torch

        poolir.torch.enable()
    name, module, x = _draw_module(rng)
    dy = torch.ones_like(module(x))
    if compiles:
        enable_vectors()
        torch.compiler.reset()
        module = torch.compile(torch.nn.Sequential(torch.nn.ReLU(), module))
    if rng.random() < 0.6:
        return Case(name, lambda: module(x))
    x.requires_grad_()
    return Case(f"{name} with gradient", lambda: torch.autograd.grad(module(x), x, dy)[0])
