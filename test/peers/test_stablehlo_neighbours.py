"""The elementwise ops that JAX puts around a pooling compile, fuse, and keep XLA's values."""

import re

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import poolir
import pytest
from commands import BIN, run
from jax import lax
from jax.interpreters import mlir

SHAPE = (2, 6, 8, 5)
SCALES = np.linspace(-2, 2, SHAPE[-1], dtype=np.float32)


def generic(function, *arguments):
    lowered = jax.jit(function).lower(*arguments)
    return lowered.compiler_ir().operation.get_asm(print_generic_op_form=True)


def pool_opt(text, *passes):
    return run(BIN / "pool-opt", "--allow-unregistered-dialect", *passes, stdin=text)


def pool(x):
    return nn.max_pool(x, (2, 2), (2, 2))


def sample():
    x = 3 * np.random.default_rng(0).standard_normal(SHAPE, np.float32)
    x[0, :2, :2] = [np.nan, np.inf, -np.inf, 0, 3e9]
    x[1, :2, :2] = [-3e9, 2.5, -0.5, 300, -300]
    return x


def through(dtype, function=lambda x: x):
    return lambda x: function(x.astype(dtype)).astype(np.float32)


FUSING = {
    "relu": nn.relu,
    "relu6": nn.relu6,
    "leaky": nn.leaky_relu,
    "silu": nn.silu,
    "elu": nn.elu,
    "gelu": nn.gelu,
    "exact gelu": lambda x: nn.gelu(x, approximate=False),
    "softplus": nn.softplus,
    "norm": lambda x: (x - SCALES) * lax.rsqrt(SCALES * SCALES + 1),
    "rounding": lambda x: jnp.rint(x) + lax.round(x) + jnp.floor(x) - jnp.ceil(x),
    "sign": lambda x: jnp.sign(x) * jnp.sqrt(jnp.abs(x)),
    "powers": lambda x: jnp.square(x) + jnp.abs(x) ** 1.5 + jnp.cbrt(x),
    "clamp": lambda x: lax.clamp(np.float32(-1), x, np.float32(2)),
    "logic": lambda x: jnp.where(~(x >= 1) & (x != 0) ^ jnp.isfinite(x), x, 2.0),
    "remainder": lambda x: lax.rem(x, np.float32(2)),
    "bool": through(bool),
    "bfloat16": through(jnp.bfloat16),
    "int8": through(np.int8, lambda x: -x + jnp.abs(x) * 3),
    "int32": through(np.int32, lambda x: lax.div(x, 3) + lax.rem(x, 5) + (x < 2)),
}
STAYING = {
    "uint8": through(np.uint8, lambda x: jnp.maximum(x, 130) + (x > 200) + lax.div(x, x - 2)),
    "division": through(np.int32, lambda x: lax.div(x, x % 3 - 1) + lax.rem(x, x % 3 - 1)),
    "concatenation": lambda x: jnp.concatenate([x, -x], 3),
    "reshape": lambda x: x.reshape(x.shape[0], x.shape[2], x.shape[1], -1),
}


@pytest.mark.parametrize("name", FUSING | STAYING)
def test_neighbours(name):
    step = (FUSING | STAYING)[name]

    def block(x):
        return step(pool(step(x)))

    x = sample()
    text = generic(block, x)
    found = poolir.compile(text)["main"](x)
    np.testing.assert_allclose(found, jax.jit(block)(x), rtol=2e-5, atol=2e-6, strict=True)
    fused = pool_opt(text, "--pool-import-network", "--pool-fuse")
    assert "linalg." not in fused
    if name in FUSING:
        assert set(re.findall(r'"(?:stablehlo|chlo)\.(\w+)', fused)) <= {"constant"}


@pytest.mark.parametrize("name", ["erf", "sinh", "cosh", "asin", "acos", "asinh", "acosh", "atanh"])
def test_exported_composites_compile(name):
    step = getattr(lax, name)
    block = jax.jit(lambda x: step(pool(step(x))))
    x = sample() / 4
    module = mlir.ir.Module.parse(jax.export.export(block)(x).mlir_module(), mlir.make_ir_context())
    text = module.operation.get_asm(print_generic_op_form=True)
    assert "stablehlo.composite" in text
    np.testing.assert_allclose(poolir.compile(text)["main"](x), block(x), rtol=1e-4, atol=2e-6)


def test_what_does_not_fuse_comes_back_unchanged():
    def block(x):
        shared = nn.silu(x * SCALES)
        y = pool(shared)
        return nn.relu(y), y.reshape(2, -1), shared.transpose(0, 3, 1, 2) + 1

    imported = pool_opt(generic(block, sample()), "--pool-import-network")
    assert pool_opt(imported, "--pool-fuse") == imported


def test_transpositions_cancel_across_neighbours():
    def block(x):
        y = pool(nn.relu(x.transpose(0, 2, 3, 1)) * np.arange(SHAPE[1], dtype=np.float32))
        return jnp.tanh(y).transpose(0, 3, 1, 2)

    x = sample()
    text = generic(block, x)
    fused = pool_opt(text, "--pool-import-network", "--pool-fuse")
    assert "pool.fused pool2d max channels_first" in fused
    assert not re.search("transpose|linalg", fused)
    np.testing.assert_allclose(poolir.compile(text)["main"](x), block(x), rtol=2e-6)


@pytest.mark.parametrize("target", ["x86-64-v2", "x86-64-v3", "aarch64"])
def test_a_freestanding_kernel_fuses_what_needs_no_libm(target, tmp_path):
    def block(x):
        return jnp.floor(pool(jnp.rint(nn.gelu(nn.silu(x)))) / 3)

    text = pool_opt(generic(block, sample()), "--pool-import-network")
    host, code = tmp_path / "host.mlir", tmp_path / "kernels.o"
    flags = ("--kernels=freestanding", f"--target={target}", f"--host-module={host}", "-o", code)
    run(BIN / "pool-compile", *flags, stdin=text)
    assert not run("llvm-nm-22", "--undefined-only", code)
    assert ("stablehlo.tanh" in host.read_text()) == (target == "x86-64-v2")


def test_a_dynamic_batch_fuses():
    def block(x):
        return nn.relu6(pool(nn.relu(x * SCALES)))

    shape = jax.ShapeDtypeStruct((*jax.export.symbolic_shape("n"), *SHAPE[1:]), np.float32)
    fused = pool_opt(generic(block, shape), "--pool-import-network", "--pool-fuse")
    assert not re.search(r"stablehlo\.(max|min|mul|dynamic)|linalg", fused)


@pytest.mark.parametrize("reduce", [jnp.mean, jnp.max])
@pytest.mark.parametrize(("axes", "mapped"), [((1, 2), 0), ((2, 3), 0), ((1, 2), 4), ((1, 2), 1)])
def test_global_pooling_under_vmap(reduce, axes, mapped):
    function = jax.vmap(lambda x: reduce(x, axes), mapped)
    x = np.random.default_rng(0).standard_normal((2, 3, 4, 5, 6), np.float32)
    text = generic(function, x)
    assert "= pool." in pool_opt(text, "--pool-import-network")
    np.testing.assert_allclose(poolir.compile(text)["main"](x), function(x), atol=1e-6)
