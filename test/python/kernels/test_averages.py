"""Averages of exact sums are correctly rounded (V6), and their gradients stay finite (B3)."""

import api
import ml_dtypes
import numpy as np
import oracle
import poolir
import pytest
from geometry import Pooling
from operands import Presentation
from plans import with_random_plan
from random_cases import exact_average_case, forward_case, large_sum_case, requantized_case
from sweeps import NEON, SVE, Sweep


def subnormal_ties_case(rng):
    """The rows have every count and the channels every small sum, so many quotients are ties."""
    dtype, taps = rng.choice((np.float32, np.float64)), rng.randint(14, 40)
    pooling = Pooling("avg", "channels_last", (taps, 1), (1, 1), padding=((taps - 1, 0), (0, 0)))
    x = np.zeros((1, taps, 1, 128), dtype)
    x[0, 0, 0] = np.arange(-64, 64) * np.finfo(dtype).smallest_subnormal
    return forward_case(rng, pooling, x, Presentation.random(rng))


SWEEPS = [
    Sweep("exact", exact_average_case, 24, 1000),
    Sweep("exact-plans", with_random_plan(exact_average_case, always=["native_fma"]), 12, 500),
    Sweep("exact-scalar", exact_average_case, 4, 100, options="strategy=scalar"),
    Sweep("exact-sse2", exact_average_case, 6, 200, "x86-64"),
    Sweep("exact-neon", exact_average_case, 6, 120, "aarch64", qemu_cpus=NEON),
    Sweep("exact-sve", exact_average_case, 6, 120, "aarch64-sve", qemu_cpus=SVE),
    Sweep("ties-neon", subnormal_ties_case, 4, 20, "aarch64", qemu_cpus=NEON),
    Sweep("ties-sve", subnormal_ties_case, 2, 20, "aarch64-sve", qemu_cpus=SVE),
    Sweep("requantized", requantized_case, 24, 600),
    Sweep("requantized-neon", requantized_case, 8, 120, "aarch64", qemu_cpus=NEON),
    Sweep("large-sums", large_sum_case, 8, 100),
]


def test_agrees_with_the_oracle(sweeper, sweep, number):
    sweeper.check(sweep, number)


@pytest.mark.parametrize("layout", ["channels_first", "channels_last"])
@pytest.mark.parametrize("kernel", [3, 7, 41])
def test_V6_the_average_of_ones_is_one(kernel, layout):
    x = np.ones((1, 45, 45, 45), np.float32)
    assert (poolir.pool2d(x, "avg", kernel, 1, kernel // 2, layout=layout) == 1).all()


@pytest.mark.parametrize("divisor", [6, 9, 82, 12289])
@pytest.mark.parametrize("dtype", [np.float32, np.float16])
def test_V6_every_small_sum_is_divided_exactly(dtype, divisor):
    """With two taps, a sum has more digits than an f16. Subnormal quotients can be ties."""
    counts = np.arange(1 << 16).reshape(1, 1, 1, -1)
    taps = np.concatenate([counts // 256 * 256.0, counts % 256], 2)
    least = float(ml_dtypes.finfo(dtype).smallest_subnormal)
    x = np.concatenate([taps * scale for scale in (0.25, -least)]).astype(dtype)
    y = poolir.pool2d(x, "avg", (1, 2), divisor=divisor, layout="channels_last")
    pooling = Pooling("avg", "channels_last", (1, 2), (1, 2), divisor=divisor)
    bounds = oracle.pool(pooling, x)
    assert (bounds.low == bounds.high).all()
    bounds.check(y)


@pytest.mark.parametrize("dtype", [np.float32, np.float64, ml_dtypes.bfloat16])
@pytest.mark.parametrize(
    "pooling",
    [
        Pooling("avg", "channels_first", (3, 3), (1, 1)),
        Pooling("avg", "channels_last", (5, 2), (1, 1), divisor=-12),
        Pooling("avg", "channels_first", (3, 3), (2, 2), divisor="kernel"),
        Pooling("avg", "channels_first", output_size=(20, 20), divisor=16),
    ],
)
def test_B3_a_gradient_is_finite_where_the_exact_one_is(pooling, dtype):
    x = np.zeros((2, 9, 9, 9), dtype)
    dy = np.full_like(api.pool(pooling, x), ml_dtypes.finfo(dtype).max * dtype(0.75))
    dx = api.gradient(pooling, dy, x)
    assert np.isfinite(dx).all()
    oracle.gradient(pooling, dy, x).check(dx)


@pytest.mark.parametrize("layout", ["channels_first", "channels_last"])
@pytest.mark.parametrize("dtype, kernel", [(np.uint8, 255), (np.uint8, 128), (np.int8, 200)])
def test_V7_every_count_of_a_window_divides_its_narrow_sums_exactly(dtype, kernel, layout):
    """The rows of the border have every count, and the columns every mean, with all remainders."""
    low = np.iinfo(dtype).min
    rises = np.random.default_rng(0).random((kernel, 1024)) < np.arange(1024) % 4 / 3
    x = (low + np.minimum(np.arange(1024) // 4 + rises, 255)).astype(dtype)
    shape = (1, 1, *x.shape) if layout == "channels_first" else (1, kernel, 1, 1024)
    y = poolir.pool2d(x.reshape(shape), "avg", (kernel, 1), 1, ((kernel - 1, 0), 0), layout=layout)
    sums, counts = x.cumsum(0, np.int64), np.arange(1, kernel + 1)[:, None]
    expected = np.sign(sums) * ((2 * np.abs(sums) + counts) // (2 * counts))
    np.testing.assert_array_equal(y.reshape(x.shape), expected)
