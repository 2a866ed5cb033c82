"""PyTorch's ATen kernels, in the forms that write to a given tensor."""

import functools
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch

from bench.problem import Call, Problem
from bench.reference import Array

_NO_KERNEL = ("avg", 3, "channels_last")  # PyTorch converts it to channels-first.


def as_tensor(problem: Problem, array: Array) -> torch.Tensor:
    """View a buffer in PyTorch's axis order; channels-last becomes its memory format."""
    tensor = torch.from_numpy(array)
    return tensor.movedim(-1, 1) if problem.layout == "channels_last" else tensor


def as_array(problem: Problem, tensor: torch.Tensor) -> Array:
    """The reverse of `as_tensor`."""
    return (tensor.movedim(1, -1) if problem.layout == "channels_last" else tensor).numpy()


def can_express(problem: Problem) -> bool:
    layer = problem.layer
    return (
        problem.layout != "blocked"
        and not layer.adaptive
        and not (layer.kind == "avg" and layer.is_dilated)
        and all(axis.pad_begin == axis.pad_end <= axis.kernel // 2 for axis in layer.axes)
    )


def _window(problem: Problem) -> tuple[Any, ...]:
    layer = problem.layer
    common, ceil = (layer.kernel, layer.strides, layer.pad_begin), layer.rounding == "ceil"
    if layer.kind == "max":
        return (*common, layer.dilations, ceil)
    return (*common, ceil, layer.counts_padding, None)


def _operator(problem: Problem, suffix: str = "") -> Any:
    layer = problem.layer
    indices = "_with_indices" if layer.kind == "max" else ""
    return getattr(torch.ops.aten, f"{layer.kind}_pool{layer.rank}d{indices}{suffix}")


def _forward(problem: Problem) -> Iterator[Call]:
    layer = problem.layer
    x, y = as_tensor(problem, problem.given("x")), as_tensor(problem, problem.destination("y"))
    run = functools.partial(_operator(problem).out, x, *_window(problem), out=y)
    if layer.kind == "max":  # PyTorch has no float kernel without indices.
        results = {name: problem.destination(name) for name in ("y", "plane")}
        yield Call(
            functools.partial(run, indices=as_tensor(problem, results["plane"])), results.copy
        )
    else:
        yield Call(run)
    if layer.is_global and problem.task == "forward":
        reduce = torch.amax if layer.kind == "max" else torch.mean
        yield Call(functools.partial(reduce, x, tuple(range(2, x.ndim)), keepdim=True, out=y))


def _backward(problem: Problem) -> Iterator[Call]:
    layer = problem.layer
    dy, x = (as_tensor(problem, problem.given(name)) for name in ("dy", "x"))
    dx = as_tensor(problem, problem.destination("dx"))
    indices = [as_tensor(problem, problem.given("plane"))] if problem.has_indices else []
    kernel = _operator(problem, "_backward").grad_input
    yield Call(functools.partial(kernel, dy, x, *_window(problem), *indices, grad_input=dx))
    if layer.is_global and layer.kind == "avg":  # The gradient of mean.
        yield Call(functools.partial(torch.div, dy.expand_as(dx), layer.taps, out=dx))


def _quantized(problem: Problem) -> Iterator[Call]:
    """The quantized kernels, which allocate their output."""
    layer = problem.layer
    with warnings.catch_warnings(action="ignore"):  # Quantized tensors are deprecated.
        x = torch._make_per_tensor_quantized_tensor(as_tensor(problem, problem.given("x")), 1.0, 0)
    kernel = getattr(torch.ops.aten, f"{layer.kind}_pool{layer.rank}d").default
    run = functools.partial(kernel, x, *_window(problem))
    yield Call(run, lambda: {"y": as_array(problem, run().int_repr())})


def _adaptive_average(problem: Problem) -> Iterator[Call]:
    """These kernels allocate their output."""
    layer = problem.layer
    name, x = f"_adaptive_avg_pool{layer.rank}d", as_tensor(problem, problem.given("x"))
    if problem.task == "backward":
        dy = as_tensor(problem, problem.given("dy"))
        run = functools.partial(getattr(torch.ops.aten, f"{name}_backward").default, dy, x)
    else:
        run = functools.partial(getattr(torch.ops.aten, name).default, x, layer.adaptive)
    yield Call(run, lambda: {problem.operands[1][0]: as_array(problem, run())})


def prepare(problem: Problem) -> Iterator[Call]:
    torch.set_num_threads(problem.threads)
    if problem.layer.adaptive and problem.layer.kind == "avg" and problem.dtype == np.float32:
        yield from _adaptive_average(problem)
    if not can_express(problem):
        return
    if problem.dtype == np.uint8:
        yield from _quantized(problem)
    elif (problem.layer.kind, problem.layer.rank, problem.layout) != _NO_KERNEL:
        yield from (_backward if problem.task == "backward" else _forward)(problem)
