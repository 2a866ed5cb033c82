"""oneDNN's three algorithms in every layout, with dilation, integer types and its workspace."""

import api
import numpy as np
import pytest
from comparison import (
    assert_agrees,
    changed,
    random_input,
    random_layer,
    uneven_pads,
)
from geometry import LAYOUTS, Pooling
from rows import assert_exact, pool_row, row

from bench import onednn

ALGORITHMS = {None: "max", "valid": "avg_exclude_padding", "kernel": "avg_include_padding"}


def onednn_pool(pooling, x, training=False):
    begin, end = zip(*pooling.padding, strict=True)
    window = {"kernel": pooling.kernel, "strides": pooling.strides, "dilations": pooling.dilations}
    window |= {"pad_begin": begin, "pad_end": end, "layout": pooling.layout}
    layer = onednn.Pooling(
        ALGORITHMS[pooling.divisor], x.shape, x.dtype, **window, training=training
    )
    return layer.forward(x)


def random_problem(rng, kind, dtype=np.float32):
    rank, dilated = rng.choice((2, 2, 3)), rng.random() < 0.3
    pooling, sizes = random_layer(rng, rank, uneven_pads(rng), [kind], dilated)
    divisor = rng.choice(("valid", "kernel")) if kind == "avg" else None
    pooling = changed(pooling, layout=rng.choice(LAYOUTS), divisor=divisor)
    return pooling, random_input(rng, pooling, sizes, dtype, block=rng.choice((8, 16)))


@pytest.mark.repeat(20, 400)
def test_float(rng):
    pooling, x = random_problem(rng, rng.choice(("max", "avg", "avg")))
    assert_agrees(pooling, x, onednn_pool(pooling, x)[0])


@pytest.mark.repeat(12, 300)
def test_integers(rng):
    pooling, x = random_problem(rng, rng.choice(("max", "avg")), rng.choice((np.int8, np.uint8)))
    pooling = changed(pooling, int_rounding="half_even")
    assert_agrees(pooling, x, onednn_pool(pooling, x)[0])


@pytest.mark.repeat(10, 200)
def test_workspace_holds_window_indices(rng):
    pooling, x = random_problem(rng, "max")
    x = x.round()  # For ties.
    _, indices = api.pool(changed(pooling, index_encoding="window"), x, return_indices=True)
    np.testing.assert_array_equal(indices, onednn_pool(pooling, x, training=True)[1], strict=True)


def test_peer_fault_max_loses_nan_and_starts_from_a_finite_value():
    x = [1, np.nan, -np.inf, -np.inf]
    pooling = Pooling("max", kernel=(1, 2), strides=(1, 2), padding=((0, 0), (0, 0)))
    assert_exact(onednn_pool(pooling, row(x))[0], [1, np.finfo(np.float32).min])
    assert_exact(pool_row(x, "max", 2, 2), [np.nan, -np.inf])
