"""The pooling functions of torch.nn.functional, on our kernels whether or not we are enabled.

Each calls PyTorch's own function, so arguments, errors, gradients and transforms are PyTorch's.
Only torch.compile gets custom ops instead, since it would generate its own code for PyTorch's.
"""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from poolir._functions import Sizes
from poolir.torch import _compiled, _dispatcher

_Function = Callable[..., Any]
_Make = Callable[[int, _Function, _Function], _Function]
_OutputSize = int | Sequence[int | None]


def _max_pool(rank: int, stock: _Function, call: _Function) -> _Function:
    def pool(
        input: Tensor,
        kernel_size: Sizes,
        stride: Sizes | None = None,
        padding: Sizes = 0,
        dilation: Sizes = 1,
        ceil_mode: bool = False,
        return_indices: bool = False,
    ) -> Any:
        arguments = (input, kernel_size, stride, padding, dilation, ceil_mode, return_indices)
        return call(_compiled.max_pool, rank, stock, *arguments)

    return pool


def _avg_pool(rank: int, stock: _Function, call: _Function) -> _Function:
    def pool(
        input: Tensor,
        kernel_size: Sizes,
        stride: Sizes | None = None,
        padding: Sizes = 0,
        ceil_mode: bool = False,
        count_include_pad: bool = True,
        divisor_override: int | None = None,
    ) -> Tensor:
        windows = (kernel_size, () if stride is None else stride, padding, ceil_mode)
        override = () if divisor_override is None else (divisor_override,)
        return call(_compiled.avg_pool, rank, stock, input, *windows, count_include_pad, *override)

    return pool


def _adaptive_max_pool(rank: int, stock: _Function, call: _Function) -> _Function:
    def pool(input: Tensor, output_size: _OutputSize, return_indices: bool = False) -> Any:
        return call(_compiled.adaptive_max_pool, rank, stock, input, output_size, return_indices)

    return pool


def _adaptive_avg_pool(rank: int, stock: _Function, call: _Function) -> _Function:
    def pool(input: Tensor, output_size: _OutputSize) -> Tensor:
        return call(_compiled.adaptive_avg_pool, rank, stock, input, output_size)

    return pool


def _lp_pool(rank: int, stock: _Function, call: _Function) -> _Function:
    def pool(
        input: Tensor,
        norm_type: float,
        kernel_size: Sizes,
        stride: Sizes | None = None,
        ceil_mode: bool = False,
    ) -> Tensor:
        arguments = (input, norm_type, kernel_size, stride, ceil_mode)
        return call(_compiled.lp_pool, rank, stock, *arguments)

    return pool


def _call(compiled: _Function, rank: int, stock: _Function, x: Tensor, *arguments: object) -> Any:
    if not torch.compiler.is_compiling():
        return _dispatcher.run(stock, x, *arguments)
    results = compiled(rank, x, *arguments) if _compiled.takes(rank, x) else None
    return stock(x, *arguments) if results is None else results


def name_of(make: _Make, rank: int) -> str:
    return f"{make.__name__.removeprefix('_')}{rank}d"


FAMILIES = (_max_pool, _avg_pool, _lp_pool, _adaptive_max_pool, _adaptive_avg_pool)
STOCK = {
    name: getattr(functional, name)
    for name in (name_of(make, rank) for make in FAMILIES for rank in (1, 2, 3))
}
"""PyTorch's functions are looked up now, since a user may later put ours in their place."""


def _define(make: _Make, rank: int) -> _Function:
    stock = STOCK[name := name_of(make, rank)]
    ours: Any = make(rank, stock, _call)
    ours.__name__ = ours.__qualname__ = name
    ours.__doc__ = f"torch.nn.functional.{name}, on poolir's kernels."

    # TorchScript compiles it as PyTorch's function, which is of one of three sorts.
    if op := torch.jit._builtins._find_builtin(stock):
        torch.jit._builtins._register_builtin(ours, op)
    elif variants := torch._jit_internal.boolean_dispatched.get(stock):
        torch._jit_internal.boolean_dispatched[ours] = variants
    else:
        ours.__prepare_scriptable__ = lambda: stock
    function: _Function = ours
    return function


def _in_each_rank(make: _Make) -> list[_Function]:
    return [_define(make, rank) for rank in (1, 2, 3)]


max_pool1d, max_pool2d, max_pool3d = _in_each_rank(_max_pool)
avg_pool1d, avg_pool2d, avg_pool3d = _in_each_rank(_avg_pool)
lp_pool1d, lp_pool2d, lp_pool3d = _in_each_rank(_lp_pool)
adaptive_max_pool1d, adaptive_max_pool2d, adaptive_max_pool3d = _in_each_rank(_adaptive_max_pool)
adaptive_avg_pool1d, adaptive_avg_pool2d, adaptive_avg_pool3d = _in_each_rank(_adaptive_avg_pool)
