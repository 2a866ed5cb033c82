"""The pads of JAX and PyTorch before a pooling become its `pad_mode`, and change no value."""

import jax
import numpy as np
import poolir
import pytest
import torch
from commands import BIN, run
from torch.nn import functional
from torch_exports import KEEPS_POOLING, export, generic

TORCH_MODES = {
    "reflect": "reflect",
    "replicate": "edge",
    "circular": "wrap",
    "constant": "constant",
}


def check(text, x, expected, wanted):
    flags = ("--allow-unregistered-dialect", "--pool-import-network")
    imported = run(BIN / "pool-opt", *flags, stdin=text)
    assert wanted in imported
    for copying in ("concat", "insert_slice", "tensor.extract ", ".pad", "reverse", "convert"):
        assert copying not in imported
    np.testing.assert_allclose(poolir.compile(text)["main"](x), expected, rtol=1e-5, atol=1e-5)


def check_jax(function, x, wanted):
    module = jax.jit(function).lower(x).compiler_ir()
    check(module.operation.get_asm(print_generic_op_form=True), x, function(x), wanted)


@pytest.mark.parametrize("shape", [(2, 8, 9, 3), (8, 9)])
@pytest.mark.parametrize("mode", ["reflect", "symmetric", "edge", "wrap", "constant"])
def test_jax_pad(mode, shape):
    def per_dim(rows, columns, other):
        return (other, rows, columns, other) if len(shape) == 4 else (rows, columns)

    def function(x):
        value = {"constant_values": 0.5} if mode == "constant" else {}
        padded = jax.numpy.pad(x, per_dim((2, 1), (3, 11), (0, 0)), mode, **value)
        window, strides = per_dim(3, 4, 1), per_dim(2, 1, 1)
        return jax.lax.reduce_window(padded, 0.0, jax.lax.add, window, strides, "VALID") / 12

    x = np.random.default_rng(0).normal(size=shape).astype(np.float32)
    check_jax(function, x, f"pad_mode = {mode}")


@pytest.mark.parametrize("dtype", [np.uint8, np.int8, np.uint16])
def test_jax_sum_of_widened_integers(dtype):
    def function(x):
        return jax.lax.reduce_window(x.astype(np.int32), 0, jax.lax.add, (3, 5), (2, 1), "SAME")

    limits = np.iinfo(dtype)
    x = np.random.default_rng(0).integers(limits.min, limits.max, (9, 40), dtype)
    check_jax(function, x, "divisor = 1")


@pytest.mark.parametrize("form", ["raw", "linalg", "decomposed"])
@pytest.mark.parametrize("mode", TORCH_MODES)
@pytest.mark.parametrize("rank", [1, 2])
def test_pytorch_pad(rank, mode, form):
    def function(x):
        padded = functional.pad(x, (3, 2, 2, 1)[: 2 * rank], mode, *[0.5] * (mode == "constant"))
        return getattr(functional, f"avg_pool{rank}d")(padded, 3, 2)

    x = torch.randn(2, 3, *[9] * rank, generator=torch.Generator().manual_seed(0))
    # torch-mlir lowers a circular pad only by its decomposition.
    table = (
        KEEPS_POOLING if form == "decomposed" or (form, mode) == ("linalg", "circular") else None
    )
    text = generic(
        export(function, x, form="raw" if form == "raw" else "linalg-on-tensors", table=table)
    )
    check(text, x.numpy(), function(x).numpy(), f"pad_mode = {TORCH_MODES[mode]}")


@pytest.mark.parametrize("kind", ["avg", "max"])
@pytest.mark.parametrize("mode", TORCH_MODES)
def test_gradients_agree_with_pytorch(mode, kind):
    x = torch.randn(2, 3, 9, 21, generator=torch.Generator().manual_seed(0), requires_grad=True)
    y = getattr(functional, f"{kind}_pool2d")(functional.pad(x, (3, 2, 2, 1), mode), 3, 2)
    dy = torch.randn(y.shape, generator=torch.Generator().manual_seed(1))
    y.backward(dy)
    arguments = (dy, x.detach(), kind, 3, 2, ((2, 1), (3, 2)))
    dx = poolir.pool2d_grad(*arguments, pad_mode=TORCH_MODES[mode])
    np.testing.assert_allclose(dx, x.grad, rtol=1e-5, atol=1e-6)
