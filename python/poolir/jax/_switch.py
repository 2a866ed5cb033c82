"""Putting poolir's lowering rules in the place of JAX's, and taking them out again."""

import functools
from collections.abc import Sequence
from contextlib import AbstractContextManager, ExitStack
from dataclasses import replace
from typing import Any

import jax

from poolir._arrays import CODES, FLOATS
from poolir._locks import fork_safe_lock
from poolir.jax import _internals
from poolir.jax._calls import register_handlers
from poolir.jax._compiling import compile_with_kernels
from poolir.jax._internals import ir
from poolir.jax._kernel_text import kernel_text
from poolir.jax._marks import mark
from poolir.jax._matching import MATCHERS, Use, constant_of
from poolir.jax._pooling import Unsuitable, describe
from poolir.jax._report import log
from poolir.jax._sharding import is_partitioned, knows_neighbours, register_partitioner
from poolir.jax._speed import check_gain

_lock = fork_safe_lock()
_undo: ExitStack | None = None
"""What restores JAX's own rules, while ours are in place."""


def _check_use(context: Any, use: Use) -> None:
    """Raise Unsuitable for what rules a kernel out, whichever pooling this is."""
    if context.module_context.lowering_parameters.for_export:
        raise Unsuitable("an exported program must run without poolir")
    if tuple(context.module_context.platforms) != ("cpu",):
        raise Unsuitable("the program is also for another device")
    if use.dtype not in FLOATS | CODES:
        raise Unsuitable(f"poolir has no kernels for {use.dtype}")
    if any(factor != 1 for factor in use.params.get("base_dilation", ())):
        raise Unsuitable("base dilation")


def _lower(
    primitive: Any, stock_rule: Any, context: Any, *operands: ir.Value, **params: Any
) -> Sequence[ir.Value]:
    """The lowering rule of all primitives: JAX's own ops, with a mark if a kernel may run."""
    results: Sequence[ir.Value] = stock_rule(context, *operands, **params)
    if "cpu" not in context.module_context.platforms:
        return results
    use = Use(context.avals_in, operands, params)
    name, problem = primitive.name, describe(use.dtype, use.axes)
    try:
        _check_use(context, use)
        pooling, inputs = MATCHERS[primitive](use)
        if pooling.is_gradient and pooling.kind == "sum":
            name, problem = f"{name} (gradient)", describe(use.dtype, pooling.axes)
        kernel_text(pooling)  # Raises if there is no kernel.
        check_gain(pooling, is_constant=constant_of(inputs[0]) is not None)
    except Unsuitable as reason:
        log.record(name, problem, "xla", str(reason))
        return results
    devices = context.module_context.axis_context
    pooling = replace(pooling, op=name, problem=problem, knows_neighbours=knows_neighbours(devices))
    mark(context.module_context.module, results[0], pooling, inputs, is_partitioned(devices))
    return results


@functools.cache
def _register_with_xla() -> None:
    """This is for good, so that a lowered program or an executable outlives `disable`."""
    register_handlers()
    register_partitioner()
    _internals.compiler.compile_or_get_cached = compile_with_kernels


def _take_stock_rules(primitive: Any, undo: ExitStack) -> Any:
    """Take out JAX's rules for single platforms. Return one rule that lowers as JAX would."""
    default = _internals.common_rules[primitive]
    undo.callback(_internals.common_rules.__setitem__, primitive, default)
    special = {}
    for platform, rules in _internals.platform_rules.items():
        if entry := rules.pop(primitive, None):
            undo.callback(rules.__setitem__, primitive, entry)
            special[platform] = entry.rule

    def rule(context: Any, *operands: ir.Value, **params: Any) -> Any:
        # To choose among platforms JAX needs a list here, but gives uncached rules a tuple.
        context = context.replace(avals_out=list(context.avals_out))
        rules = (special, default.rule, _internals.no_effects)
        return _internals.lower_per_platform(context, primitive.name, *rules, *operands, **params)

    return rule


def _replace_rule(primitive: Any, undo: ExitStack) -> None:
    if primitive not in _internals.uncached_primitives:
        undo.callback(_internals.uncached_primitives.discard, primitive)
    rule = functools.partial(_lower, primitive, _take_stock_rules(primitive, undo))
    # A cached rule would not see where its operands come from.
    _internals.register_lowering(primitive, rule, cacheable=False)


def enable() -> AbstractContextManager[object]:
    """Run JAX's poolings on the CPU on poolir's kernels, in every thread.

    Functions that JAX has already compiled are compiled again at their next call. In a `with`,
    the earlier state returns at the end of the block.
    """
    global _undo
    block = ExitStack()
    with _lock:
        if _undo is None:
            _register_with_xla()
            _undo = ExitStack()
            for primitive in MATCHERS:
                _replace_rule(primitive, _undo)
            jax.clear_caches()
            block.callback(disable)
    return block


def disable() -> AbstractContextManager[object]:
    """Give the poolings back to XLA. It also works in a `with`."""
    global _undo
    block = ExitStack()
    with _lock:
        if _undo is not None:
            _undo.close()
            _undo = None
            jax.clear_caches()
            block.callback(enable)
    return block
