"""The graph pass by which Inductor's code calls our kernels.

It runs ahead of autograd, where a pooling is still one call. It gives each such call a function
that chooses while it is traced, when sizes, dtypes and the need of a gradient are known.
"""

import contextlib
import functools
import inspect
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from torch._inductor import config, cpu_vec_isa
from torch._inductor.custom_graph_pass import CustomGraphPass, get_hash_for_files
from torch._prims_common import suggest_memory_format
from torch._subclasses.fake_tensor import FakeTensor
from torch._subclasses.functional_tensor import FunctionalTensor

from poolir.torch import _dispatcher, _functional
from poolir.torch._compiled import takes
from poolir.torch._ops import Pooling

_Function = Callable[..., Any]

_TRACED = (FakeTensor, FunctionalTensor)
"""What stands for a plain tensor while Inductor's graph is traced."""
_CONVOLUTIONS = (torch.conv2d, torch.conv3d, torch.convolution, torch.ops.aten.conv2d.default)

# A custom op costs some 20 µs. These are the elements with which it earns that back.
_LEAST_BESIDE_SCALARS, _LEAST_BESIDE_VECTORS = 2**15, 2**17
_LEAST_OVERLAP, _LEAST_SUM_OVERLAP = 4, 16
"""With this many windows over each element, sharing their work repays a pass over the input. It
takes more for a sum in vectors, which is cheap, unless its gradient is needed."""


def _expected(size: Any) -> Any:
    """A symbolic size's present value, which asking for adds no guard. None if data decides it."""
    return size.node.hint if isinstance(size, torch.SymInt) else size


def _gains(x: Tensor, pooling: Pooling, has_convolution: bool) -> bool:
    """Whether a call beats Inductor's own loop, which takes in the ops around it."""
    elements = math.prod(map(_expected, x.shape))
    # Inductor's code for the indices of a maximum, and for its gradient, is mostly scalar.
    if pooling.index_encoding:
        return elements >= _LEAST_BESIDE_SCALARS
    overlap = math.prod(pooling.kernel) / math.prod(pooling.strides)
    is_global = {_expected(size) for size in pooling.output_size} == {1}
    # It runs vectors along the channels, which it puts last for a convolution.
    if has_convolution or suggest_memory_format(x) != torch.contiguous_format or is_global:
        trains = x.requires_grad and torch.is_grad_enabled()
        is_cheap = pooling.kind == "avg" and not trains and cpu_vec_isa.pick_vec_isa()
        least = _LEAST_SUM_OVERLAP if is_cheap else _LEAST_OVERLAP
        return overlap >= least and elements >= _LEAST_BESIDE_VECTORS
    is_plain_sum = pooling.kind == "avg" and not pooling.output_size and overlap <= 1
    return not is_plain_sum and elements >= _LEAST_BESIDE_SCALARS


def _traced(
    has_convolution: bool, compiled: _Function, rank: int, stock: _Function, x: Any, *arguments: Any
) -> Any:
    results = None
    if type(x) in _TRACED and None not in map(_expected, x.shape) and takes(rank, x, _TRACED):
        gains = functools.partial(_gains, has_convolution=has_convolution)
        results = compiled(rank, x, *arguments, gains=gains)
    return stock(x, *arguments) if results is None else results


def _find_replacements(call: _Function) -> dict[object, _Function]:
    """By each of PyTorch's functions that takes the arguments of ours, or the first of them."""
    found: dict[object, _Function] = {}
    for make in _functional.FAMILIES:
        for rank in (1, 2, 3):
            name = _functional.name_of(make, rank)
            spellings = [_functional.STOCK[name]]
            # The ops of these two return indices, or do not exist.
            if not name.startswith(("adaptive_max", "lp")):
                packet = getattr(torch.ops.aten, name)
                spellings += [packet, packet.default, getattr(torch, name, packet)]
            found |= dict.fromkeys(spellings, make(rank, spellings[0], call))
    return found


class _Pass(CustomGraphPass):
    """It runs the user's own passes first."""

    def __init__(self, earlier: Any) -> None:
        self._earlier = earlier if isinstance(earlier, list | tuple) else [earlier] * bool(earlier)

    def __call__(self, graph: torch.fx.Graph) -> None:
        from torch._inductor.virtualized import V

        for earlier in self._earlier:
            earlier(graph)
        # Code that is compiled ahead of time must run without poolir.
        if not _dispatcher.is_enabled() or V.aot_compilation is True:
            return
        has_convolution = any(node.target in _CONVOLUTIONS for node in graph.nodes)
        replacements = _find_replacements(functools.partial(_traced, has_convolution))
        for node in graph.nodes:
            if ours := replacements.get(node.target):
                with contextlib.suppress(TypeError):
                    inspect.signature(ours).bind(*node.args, **node.kwargs)
                    node.target = ours

    def uuid(self) -> object:
        """Inductor caches code by this, and not at all if it is None."""
        others = [each.uuid() if hasattr(each, "uuid") else None for each in self._earlier]
        ours = get_hash_for_files(tuple(sorted(map(str, Path(__file__).parent.glob("*.py")))))
        return (ours, _dispatcher.is_enabled(), *others) if all(others) else None


def add_pass() -> None:
    if not isinstance(config.pre_grad_custom_pass, _Pass):
        config.pre_grad_custom_pass = _Pass(config.pre_grad_custom_pass)
