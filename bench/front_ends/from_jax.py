"""JAX's StableHLO, and the linalg that IREE's first stages make of it."""

import functools
import re
from typing import Any

import iree.compiler
import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from bench.front_ends.program import Program, Request

_IREE_SPELLINGS = {
    r"(?m)^module .*\{$": "module {",
    r".*#hal\.device\.target.*\n": "",
    r" \{stream\.affinity = [^}]*\}": "",
    r"util\.(func|return)": r"func.\1",
    r"iree_tensor_ext\.compute_barrier\.\w+ (.*) ->": r"tensor.cast \1 to",
}


def pool(request: Request, x: jax.Array) -> jax.Array:
    """The layer as Flax's pooling functions write it."""
    layer = request.layer
    if layer.is_global:
        reduce = {"max": jnp.max, "min": jnp.min, "avg": jnp.mean}[layer.kind]
        return reduce(x, request.spatial_axes, keepdims=True)

    def per_axis(spatial: Any, others: Any) -> list[Any]:
        given = dict(zip(request.spatial_axes, spatial, strict=True))
        return [given.get(axis, others) for axis in range(x.ndim)]

    reduce = functools.partial(
        lax.reduce_window,
        window_dimensions=per_axis(layer.kernel, 1),
        window_strides=per_axis(layer.strides, 1),
        padding=per_axis(zip(layer.pad_begin, layer.floor_pad_end, strict=True), (0, 0)),
        window_dilation=per_axis(layer.dilations, 1),
    )
    if layer.selects:
        is_max = layer.kind == "max"
        ends = (-np.inf, np.inf)
        if x.dtype.kind in "iu":
            ends = (np.iinfo(x.dtype).min, np.iinfo(x.dtype).max)
        return reduce(x, np.array(ends[not is_max], x.dtype), lax.max if is_max else lax.min)
    total = reduce(x, 0.0, lax.add)
    if layer.divisor == "padded":
        return total / layer.taps
    return total / reduce(jnp.ones(per_axis(layer.input, 1), x.dtype), 0.0, lax.add)


def can_express(request: Request) -> bool:
    layer = request.layer
    return (
        layer.kind != "lp"
        and not (layer.adaptive or layer.overhang_matters)
        and not (request.dy is not None and layer.is_dilated and layer.selects)
    )


def lower(request: Request) -> Any:
    def forward(x: jax.Array) -> jax.Array:
        return pool(request, x)

    def gradient(x: jax.Array, dy: jax.Array) -> jax.Array:
        return jax.vjp(forward, x)[1](dy)[0]

    function = forward if request.dy is None else gradient
    return jax.jit(function, keep_unused=True).lower(*request.arguments)


def _through_iree(text: str, phase: str) -> str:
    """IREE's IR after `phase`, without what only IREE itself can read."""
    flags = [
        f"--compile-to={phase}",
        "--iree-native-bindings-support=false",
        "--iree-opt-const-expr-hoisting=false",
    ]
    linalg = iree.compiler.compile_str(
        text, target_backends=["llvm-cpu"], input_type="stablehlo", extra_args=flags
    ).decode()
    for own, upstream in _IREE_SPELLINGS.items():
        linalg = re.sub(own, upstream, linalg)
    return linalg


def emit(request: Request, form: str) -> Program | None:
    # IREE does not compile overlapping max gradients, and keeps unsigned types at its border.
    is_beyond_iree = request.dy is not None and request.layer.selects
    is_beyond_iree |= request.x.dtype.kind == "u"
    if not can_express(request) or (form != "stablehlo" and is_beyond_iree):
        return None
    lowered = lower(request)
    text = lowered.compiler_ir().operation.get_asm(print_generic_op_form=True)
    return Program(
        text if form == "stablehlo" else _through_iree(text, form),
        lambda: np.asarray(lowered.compile()(*request.arguments)),
    )
