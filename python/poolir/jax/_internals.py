"""Everything that poolir takes from JAX's private modules, which any release may change."""

import jax

OLDEST, NEWEST = (0, 10), (0, 12)
"""The series of releases whose lowering rules are known to mean what poolir takes them to."""


def _refusal(found: str) -> ImportError:
    return ImportError(
        "poolir.jax replaces some of JAX's private lowering rules, and knows those of jax "
        f"{OLDEST[0]}.{OLDEST[1]} to {NEWEST[0]}.{NEWEST[1]}. Found jax {found}"
    )


if not OLDEST <= jax.__version_info__[:2] <= NEWEST:
    raise _refusal(jax.__version__)

try:
    from jax._src import compiler
    from jax._src.compiler import compile_or_get_cached
    from jax._src.core import no_effects
    from jax._src.interpreters.mlir import (
        _lowerings as common_rules,
    )
    from jax._src.interpreters.mlir import (
        _platform_specific_lowerings as platform_rules,
    )
    from jax._src.interpreters.mlir import (
        _uncacheable_primitives as uncached_primitives,
    )
    from jax._src.interpreters.mlir import (
        custom_call,
        dtype_to_ir_type,
        ir_constant,
        lower_per_platform,
        make_ir_context,
        module_to_bytecode,
        register_lowering,
    )
    from jax._src.lax.windowed_reductions import (
        reduce_window_max_p,
        reduce_window_min_p,
        reduce_window_p,
        reduce_window_sum_p,
        select_and_scatter_add_p,
    )
    from jax._src.lib.mlir import ir
    from jax._src.lib.mlir.dialects import func, hlo
    from jax._src.sharding_impls import ShardingContext, SPMDAxisContext
    from jaxlib.xla_client import HloSharding, OpSharding, register_custom_call_partitioner
except ImportError as error:
    raise _refusal(f"{jax.__version__}, but it differs from them: {error}") from error

__all__ = [
    "HloSharding",
    "OpSharding",
    "SPMDAxisContext",
    "ShardingContext",
    "common_rules",
    "compile_or_get_cached",
    "compiler",
    "custom_call",
    "dtype_to_ir_type",
    "func",
    "hlo",
    "ir",
    "ir_constant",
    "lower_per_platform",
    "make_ir_context",
    "module_to_bytecode",
    "no_effects",
    "platform_rules",
    "reduce_window_max_p",
    "reduce_window_min_p",
    "reduce_window_p",
    "reduce_window_sum_p",
    "register_custom_call_partitioner",
    "register_lowering",
    "select_and_scatter_add_p",
    "uncached_primitives",
]
