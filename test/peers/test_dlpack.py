"""The NumPy functions on the arrays of frameworks, whose memory may not hold their values."""

import jax.numpy as jnp
import numpy as np
import poolir
import pytest
import torch


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize("shape", [(4, 4), (1, 1, 4, 4)])
def test_tensors_without_their_values(dtype, shape):
    x = torch.ones(shape, dtype=dtype)
    out = torch.zeros_like(x)
    poolir.pool2d(x, "max", 1, out=out)
    assert out.equal(x)
    with pytest.raises(TypeError, match="negated"):
        poolir.pool2d(torch._neg_view(x), "max", 1)
    with pytest.raises(TypeError, match="negated"):
        poolir.pool2d(x, "max", 1, out=torch._neg_view(out))
    with pytest.raises(TypeError):
        poolir.pool2d(torch.ones(shape, dtype=torch.complex64).conj(), "max", 1)
    with pytest.raises(TypeError, match="without memory"):
        poolir.pool2d(torch._efficientzerotensor(shape, dtype=dtype), "max", 1)


@pytest.mark.parametrize("dtype", ["float32", "float16", "bfloat16", "int8"])
@pytest.mark.parametrize("shape", [(4, 4), (1, 1, 4, 4)])
def test_an_immutable_array_is_read_but_never_written(dtype, shape):
    x, out = jnp.ones(shape, dtype), jnp.zeros(shape, dtype)
    np.testing.assert_array_equal(poolir.pool2d(x, "max", 1), x)
    with pytest.raises(ValueError, match="writable"):
        poolir.pool2d(x, "max", 1, out=out)
    assert not np.asarray(out).any()
