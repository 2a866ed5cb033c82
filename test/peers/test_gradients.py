"""Gradients against PyTorch's autograd."""

import api
import numpy as np
import oracle
import poolir
import pytest
import torch
from cases import pooling_head
from comparison import assert_near
from random_problems import random_data
from torch_peer import random_torch_input, random_torch_layer, torch_pool


def through_runtime(rng, pooling, dy, x, indices):
    """The gradient by libpoolrt, from the indices if there are any."""

    def typed(name, array):
        element = "f32" if array.dtype == np.float32 else "i64"
        return f"%{name}: memref<{'x'.join(map(str, array.shape))}x{element}>"

    dx = np.full_like(x, np.nan)
    group, saved = ("input", x) if indices is None else ("indices", indices)
    ins, extra, outs = typed("dy", dy), typed("saved", saved), typed("dx", dx)
    head = pooling_head(rng, pooling, x.dtype.type, "_grad")
    text = f"""func.func @f({ins}, {extra}, {outs}) {{
      {head} ins({ins}) {group}({extra}) outs({outs})
      return
    }}"""
    poolir.compile(text, options="runtime-gradients=on")["f"](dy, saved, dx)
    return dx


@pytest.mark.parametrize("route", ["compiled", "runtime"])
@pytest.mark.repeat(30, 2000)
def test_autograd(rng, route):
    pooling, sizes = random_torch_layer(rng, rng.choice(("max", "avg")))
    x = random_torch_input(rng, sizes)
    if route == "runtime":
        x = random_data(rng, x.shape, np.float32)
    print(pooling, x.shape, x.dtype)
    leaf = torch.tensor(x, requires_grad=True)
    y, indices = torch_pool(pooling, leaf)
    dy = random_data(rng, tuple(y.shape), x.dtype.type)
    y.backward(torch.from_numpy(dy))
    saved = indices.numpy() if indices is not None and rng.random() < 0.5 else None
    if route == "runtime":
        ours = through_runtime(rng, pooling, dy, x, saved)
    elif saved is not None:
        ours = api.gradient(pooling, dy, None, indices=saved, input_shape=x.shape)
    else:
        ours = api.gradient(pooling, dy, x)
    assert_near(ours, leaf.grad.numpy(), oracle.gradient(pooling, dy, x))
