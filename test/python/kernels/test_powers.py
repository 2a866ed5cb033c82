"""The power of lp with a fractional p, over the whole range of each type (V1)."""

import numpy as np
import poolir
import pytest


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("p", [0.03, 0.5, 1.25, 2.9, 9, 37.7])
def test_V1_the_norm_of_one_tap_is_its_magnitude(dtype, p):
    """The power and the root each keep the stated bound, and the root divides the first error."""
    info = np.finfo(dtype)
    reach = (info.maxexp - 2) / max(p, 1)
    x = np.exp2(np.random.default_rng(0).uniform(-reach, reach, 20000)).astype(dtype)
    ulps = (4 + 2 * p) / p + 4 + 2 / p
    # The root's exponent, 1 / p, is rounded to an f64.
    allowed = ulps * info.eps + np.abs(np.log(x)) * np.finfo(np.float64).eps / 2
    assert (np.abs(poolir.pool1d(-x, "lp", 1, p=p) - x) <= allowed * x).all()


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("p", [0.7, 2.9])
def test_V1_sums_of_powers_agree_with_numpy(dtype, p):
    x = np.exp2(np.random.default_rng(0).uniform(-3, 3, 20000)).astype(dtype)
    exact = (x.astype(np.longdouble).reshape(-1, 2) ** p).sum(1) ** (1 / np.longdouble(p))
    y = poolir.pool1d(x, "lp", 2, p=p)
    np.testing.assert_allclose(y, exact.astype(dtype), rtol=16 * np.finfo(dtype).eps)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_V1_powers_overflow_and_underflow_as_the_formula_does(dtype):
    info = np.finfo(dtype)
    tiny = info.smallest_subnormal
    x = np.array([0, np.inf, np.nan, 1, info.max, tiny] * 8, dtype)
    expected = np.array([0, np.inf, np.nan, 1, np.inf, 0] * 8, dtype)
    np.testing.assert_array_equal(poolir.pool1d(x, "lp", 1, p=2.5), expected)
    subnormal = (np.arange(1, 49) * tiny).astype(dtype)
    np.testing.assert_array_equal(poolir.pool1d(subnormal, "lp", 1, p=0.5), subnormal)
