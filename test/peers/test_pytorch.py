"""PyTorch's forward pooling, indices and unpooling."""

import api
import numpy as np
import poolir
import pytest
import torch
from comparison import assert_agrees, changed, random_input, random_layer
from rows import assert_close, assert_exact, pool_row, row
from torch.nn import functional
from torch_peer import random_torch_input, random_torch_layer, torch_pool


@pytest.mark.repeat(20, 500)
def test_average(rng):
    pooling, sizes = random_torch_layer(rng, "avg")
    x = random_torch_input(rng, sizes)
    assert_agrees(pooling, x, torch_pool(pooling, torch.from_numpy(x))[0].numpy())


@pytest.mark.repeat(20, 500)
def test_max_indices_and_unpooling(rng):
    pooling, sizes = random_torch_layer(rng, "max")
    x = random_torch_input(rng, sizes)
    their_values, their_indices = torch_pool(pooling, torch.from_numpy(x))
    assert_agrees(pooling, x, their_values.numpy())
    values, indices = api.pool(pooling, x, return_indices=True)
    np.testing.assert_array_equal(indices, their_indices.numpy(), strict=True)

    # The functional form checks the size against a dense window, so call the operator below it.
    window = [[1] * 3, [0] * 3] if pooling.rank == 3 else []
    unpool = getattr(torch.ops.aten, f"max_unpool{pooling.rank}d")
    ours = getattr(poolir, f"unpool{pooling.rank}d")(values, indices, sizes)
    np.testing.assert_array_equal(ours, unpool(their_values, their_indices, sizes, *window).numpy())


@pytest.mark.repeat(6, 100)
def test_lp_of_absolute_values_in_whole_windows(rng):
    pooling, sizes = random_layer(rng, rng.choice((2, 3)), lambda _: (0, 0), ["lp"])
    pooling = changed(pooling, p=rng.choice((1.0, 2.0, 3.0)))
    x = random_input(rng, pooling, sizes)
    lp_pool = getattr(functional, f"lp_pool{pooling.rank}d")
    theirs = lp_pool(torch.from_numpy(abs(x)), pooling.p, pooling.kernel, pooling.strides)
    assert_agrees(pooling, x, theirs.numpy())


def test_peer_fault_lp_rescales_a_cut_window():
    theirs = functional.lp_pool2d(torch.from_numpy(row([3, 4, 5])), 2, (1, 2), ceil_mode=True)
    assert_close(theirs.numpy(), [5, 50**0.5])
    assert_close(pool_row([3, 4, 5], "lp", 2, 2, rounding="ceil"), [5, 5])


def test_peer_fault_lp_omits_the_absolute_value():
    assert_exact(functional.lp_pool2d(torch.from_numpy(row([-3, 4])), 1, (1, 2)).numpy(), [1])
    assert_close(pool_row([-3, 4], "lp", 2, p=1), [7])
