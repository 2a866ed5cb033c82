"""Gradients against PyTorch's autograd."""

import api
import oracle
import pytest
import torch
from comparison import assert_near
from random_problems import random_data
from torch_peer import random_torch_input, random_torch_layer, torch_pool


@pytest.mark.repeat(30, 2000)
def test_autograd(rng):
    pooling, sizes = random_torch_layer(rng, rng.choice(("max", "avg")))
    x = random_torch_input(rng, sizes)
    print(pooling, x.shape, x.dtype)
    leaf = torch.tensor(x, requires_grad=True)
    y, indices = torch_pool(pooling, leaf)
    dy = random_data(rng, tuple(y.shape), x.dtype.type)
    y.backward(torch.from_numpy(dy))
    if indices is not None and rng.random() < 0.5:
        ours = api.gradient(pooling, dy, None, indices=indices.numpy(), input_shape=x.shape)
    else:
        ours = api.gradient(pooling, dy, x)
    assert_near(ours, leaf.grad.numpy(), oracle.gradient(pooling, dy, x))
