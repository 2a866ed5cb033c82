"""The choice that needs the whole program, which is made when JAX compiles it."""

from typing import Any

from poolir.jax._flow import trace
from poolir.jax._fusion import has_fused_neighbour, is_fast_in_library
from poolir.jax._internals import compile_or_get_cached, ir
from poolir.jax._marks import copy_with_marks, has_marks
from poolir.jax._report import log

_FUSED = "XLA fuses it with its neighbours, which saves more than a kernel"


def _with_kernel_calls(program: ir.Module) -> ir.Module:
    """A copy with a custom call for each marked pooling that gains from one."""
    module, marks = copy_with_marks(program)
    rivals = [mark for mark in marks if is_fast_in_library(mark.pooling)]
    steps = trace(module) if rivals else {}
    fused = {
        mark.op
        for mark in rivals
        if any(has_fused_neighbour(mark.pooling, step) for step in steps[mark.op])
    }
    for mark in marks:
        if mark.op in fused:
            log.record(mark.pooling.op, mark.pooling.problem, "xla", _FUSED)
        else:
            log.record(mark.pooling.op, mark.pooling.problem, "poolir")
            mark.replace_with_call()
    return module


def compile_with_kernels(backend: Any, computation: ir.Module, *more: Any, **keywords: Any) -> Any:
    """What stands in for JAX's call of XLA's compiler."""
    if has_marks(computation):
        with computation.context:
            computation = _with_kernel_calls(computation)
    return compile_or_get_cached(backend, computation, *more, **keywords)
