"""Arrays whose axes lie in any order are pooled in place, into results of the same order."""

import itertools
import tracemalloc

import numpy as np
import poolir
import pytest


def laid_out(array, order):
    """The same values, with the axes in that order in memory."""
    return np.ascontiguousarray(array.transpose(order)).transpose(np.argsort(order))


def order_of(array, like):
    axes = [axis for axis in range(array.ndim) if min(array.shape[axis], like.shape[axis]) > 1]
    return sorted(axes, key=lambda axis: -array.strides[axis])


@pytest.mark.repeat(24, 600)
def test_any_order_gives_the_results_of_cs(rng):
    rank = rng.randint(1, 3)
    layout = rng.choice(("channels_first", "channels_last", "blocked"))
    others = 3 if layout == "blocked" else rng.choice((0, 2, 2))
    shape = [rng.choice((1, 3, 4, 5, 9)) for _ in range(rank + others)]
    values = np.random.default_rng(rng.getrandbits(32))
    x = values.integers(0, 3, shape).astype(np.float32)
    kernel = [rng.randint(1, 3) for _ in range(rank)]
    windows = (kernel, [rng.randint(1, 2) for _ in kernel], [(taps - 1, 1) for taps in kernel])
    pool, gradient = (getattr(poolir, f"pool{rank}d{end}") for end in ("", "_grad"))
    kind, encoding = rng.choice(("max", "avg")), rng.choice(("plane", "tensor", "window"))
    options = {"layout": layout} | ({"divisor": 1} if kind == "avg" else {})

    def results(arrange):
        y = pool(arrange(x), kind, *windows, **options)
        dy = arrange(np.arange(y.size, dtype=y.dtype).reshape(y.shape))
        found = [y, gradient(dy, arrange(x), kind, *windows, **options)]
        if kind == "max":
            encoded = options | {"index_encoding": encoding}
            found += pool(arrange(x), kind, *windows, return_indices=True, **encoded)
            saved = {"indices": found[-1], "input_shape": shape}
            found.append(gradient(dy, arrange(x), kind, *windows, **saved, **encoded))
        return found

    order = rng.sample(range(x.ndim), x.ndim)
    moved = laid_out(x, order)
    for found, expected in zip(
        results(lambda a: laid_out(a, order)), results(np.copy), strict=True
    ):
        np.testing.assert_array_equal(found, expected)
        assert order_of(found, moved) == order_of(moved, found)


@pytest.mark.parametrize("order", list(itertools.permutations(range(4)))[::3], ids=str)
def test_no_order_is_copied(order):
    x = laid_out(np.random.default_rng(0).random((3, 5, 60, 40), np.float32), order)
    y = poolir.pool2d(x, "max", (2, 4))
    tracemalloc.start()
    poolir.pool2d(x, "max", (2, 4), out=y)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < y.nbytes / 2
    np.testing.assert_array_equal(y, x.reshape(3, 5, 30, 2, 10, 4).max(axis=(3, 5)))
