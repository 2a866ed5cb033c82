"""The V rules of docs/spec.md, on values worked out by hand."""

import numpy as np
import poolir
import pytest
from geometry import LAYOUTS, shape_of
from machines import BASELINE
from ml_dtypes import bfloat16
from numpy import inf, nan
from random_problems import FLOATS, INTEGERS
from rows import assert_close, assert_exact, pool_row


@pytest.mark.parametrize(
    ("kind", "keywords", "expected"),
    [
        ("max", {}, 3),
        ("min", {}, -4),
        ("avg", {}, -0.5),
        ("lp", {}, 5),
        ("lp", {"p": 1}, 7),
        ("lp", {"p": 3}, 91 ** (1 / 3)),
        ("lp", {"divisor": "valid"}, 12.5**0.5),
    ],
)
def test_V1_kinds(kind, keywords, expected):
    assert_close(pool_row([3, -4], kind, 2, **keywords), [expected])


def test_V1_integer_lp_is_taken_around_the_zero_point():
    zero_points = {"input_zero_point": 100, "output_zero_point": 10}
    assert_exact(pool_row([103, 96], "lp", 2, dtype=np.uint8, **zero_points), [15])


@pytest.mark.parametrize(
    ("divisor", "expected"), [("valid", 12), ("padded", 6), ("kernel", 4), (-3, -4)]
)
def test_V2_divisors_count_taps_on_the_dilated_grid(divisor, expected):
    # The taps are at -1, 1 and 3: padding, valid and overhang.
    y = pool_row([5, 12], "avg", 3, 3, (1, 0), dilation=2, rounding="ceil", divisor=divisor)
    assert_close(y, [expected])


@pytest.mark.parametrize(("kind", "sign"), [("max", 1), ("min", -1)])
def test_V3_nan_propagates_or_is_ignored(kind, sign):
    x = sign * np.array([1, nan, nan, 2, nan, nan, -inf, -inf, nan, -inf])
    assert_exact(sign * pool_row(x, kind, 2, 2), [nan, nan, nan, -inf, nan])
    assert_exact(sign * pool_row(x, kind, 2, 2, nan="ignore"), [1, 2, nan, -inf, -inf])


@pytest.mark.parametrize(
    ("kind", "dtype", "keywords", "expected"),
    [
        ("max", np.float32, {}, -inf),
        ("min", np.float32, {}, inf),
        ("avg", np.float32, {}, 0),
        ("max", np.int8, {}, -128),
        ("min", np.uint16, {}, 65535),
        ("lp", np.uint8, {"output_zero_point": 7}, 7),
        ("avg", np.float32, {"empty_value": 1.5, "divisor": "kernel"}, 1.5),
        ("max", np.int8, {"empty_value": -3, "scale": (5, 0), "output_zero_point": 7}, -3),
    ],
)
def test_V4_a_window_that_dilation_empties(kind, dtype, keywords, expected):
    y = pool_row([1], kind, 2, pads=(1, 1), dilation=2, dtype=dtype, **keywords)
    assert_exact(y, [expected])


@pytest.mark.parametrize("dtype", dict.fromkeys(FLOATS + INTEGERS))
def test_V5_the_output_has_the_input_type(dtype):
    y = pool_row([2, 4, 8], "avg", 2, dtype=dtype)
    assert y.dtype == dtype
    assert_exact(y, [3, 6])


@pytest.mark.parametrize("dtype", [np.float16, bfloat16])
def test_V5_half_floats_accumulate_in_f32(dtype):
    # In their own precision, 4096 + 1 is 4096.
    y = pool_row([4096, *[1] * 64, -4096], "avg", 66, dtype=dtype, divisor=1)
    assert_exact(y, [64])


@pytest.mark.parametrize("target", ["host", BASELINE])
@pytest.mark.parametrize(("dtype", "element"), [(np.float16, "f16"), (bfloat16, "bf16")])
def test_V5_half_floats_round_ties_to_even(dtype, element, target):
    # The mean of two neighbouring values is a tie, and the even one of them has even bits.
    bits = np.arange(0x100, 0x7B01, dtype=np.uint16)
    x, y = (f"memref<1x1x1x{size}x{element}>" for size in (bits.size, bits.size - 1))
    op = "pool.pool2d avg channels_first kernel = [1, 2] strides = [1, 1]"
    text = f"func.func @f(%x: {x}, %y: {y}) {{ {op} ins(%x : {x}) outs(%y : {y}) return }}"
    means = np.zeros_like(bits[1:])
    poolir.compile(text, target=target)["f"](
        *(array.view(dtype).reshape(1, 1, 1, -1) for array in (bits, means))
    )
    assert_exact(means, bits[1:] // 2 * 2)


@pytest.mark.parametrize("dtype", INTEGERS)
def test_V5_integer_sums_do_not_overflow(dtype):
    extremes = [np.iinfo(dtype).min, np.iinfo(dtype).max]
    x = np.broadcast_to(np.array(extremes, dtype).reshape(1, 2, 1, 1), (1, 2, 300, 300)).copy()
    assert_exact(poolir.pool2d(x, "avg", 300), extremes)


def test_V6_a_result_depends_on_its_own_taps_only():
    x = np.ones(200)
    x[[20, 60, 100]] = nan, 1e30, inf
    expected = [x[start : start + 13].mean() for start in range(188)]
    assert_close(pool_row(x, "avg", 13), expected)


@pytest.mark.parametrize("plane", [(4096, 4096), (1, 1 << 24), (1 << 24, 1)])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_V6_bound_holds_over_16_million_equal_elements(layout, plane):
    x = np.full(shape_of(layout, 1, 1 if layout == "blocked" else 4, plane, 4), 0.1, np.float32)
    assert_close(poolir.adaptive_pool2d(x, "avg", (1, 1), layout=layout), [0.1] * 4)


def test_V6_thread_count_changes_no_bit():
    x = np.random.default_rng(0).normal(size=(1, 8, 300, 300)).astype(np.float32)
    before, results = poolir.get_num_threads(), set()
    try:
        for threads in (1, 2, 3):
            poolir.set_num_threads(threads)
            results.add(poolir.pool2d(x, "avg", 13, 1, padding=6).tobytes())
    finally:
        poolir.set_num_threads(before)
    assert len(results) == 1


@pytest.mark.parametrize(
    ("int_rounding", "expected"),
    [
        ("half_away", [1, 2, 3, -1, -2, -3]),
        ("half_even", [0, 2, 2, 0, -2, -2]),
        ("toward_zero", [0, 1, 2, 0, -1, -2]),
    ],
)
@pytest.mark.parametrize("scale", [None, (2**8, 8), (2**30, 30)])
@pytest.mark.parametrize("dtype", [np.int8, np.int16, np.int32])
def test_V7_integer_ties(dtype, scale, int_rounding, expected):
    # Every scale is 1, but wider products take other ways to divide.
    x = [0, 1, 1, 2, 2, 3, 0, -1, -1, -2, -2, -3]
    y = pool_row(x, "avg", 2, 2, dtype=dtype, scale=scale, int_rounding=int_rounding)
    assert_exact(y, expected)


@pytest.mark.parametrize("int_rounding", ["half_away", "toward_zero"])
@pytest.mark.parametrize("zero_point", [0, 255])
def test_V7_divides_every_sum_of_bytes_by_every_small_count(zero_point, int_rounding):
    # A channel's first `count` taps add up to `total`, and cut windows hold 1 to 15 taps.
    taps = np.arange(15)
    series = [(total + taps) // count for count in taps + 1 for total in range(255 * count + 1)]
    x = np.minimum(series, 255).T
    points = {"input_zero_point": zero_point, "output_zero_point": zero_point}
    y = poolir.pool2d(
        np.ascontiguousarray(x, np.uint8)[None, None], "avg", (1, 15), strides=1, padding=(0, 14),
        layout="channels_last", divisor="valid", int_rounding=int_rounding, **points,
    )  # fmt: skip
    sums, counts = np.cumsum(x - zero_point, axis=0), taps[:, None] + 1
    half = counts // 2 if int_rounding == "half_away" else 0
    assert_exact(y[0, 0, :15], np.sign(sums) * ((abs(sums) + half) // counts) + zero_point)


def test_V7_rounds_once_around_the_zero_point_then_saturates():
    # The centred averages 0.5, -0.5, 127 and -128, times 5/2, are 1.25, -1.25, 317.5 and -320.
    x = [128, 129, 127, 128, 255, 255, 0, 0]
    quantization = {"input_zero_point": 128, "output_zero_point": 10, "scale": (5, 1)}
    assert_exact(pool_row(x, "avg", 2, 2, dtype=np.uint8, **quantization), [11, 9, 255, 0])
    assert_exact(pool_row(x, "max", 2, 2, dtype=np.uint8, **quantization), [13, 10, 255, 0])


def test_V7_is_exact_beyond_64_bits():
    # 8(2^31 - 1) * (2^31 - 1) / (8 * 2^31) is 2^31 - 2 + 2^-31: the product takes 65 bits.
    top = 2**31 - 1
    y = pool_row([top] * 8, "avg", 8, dtype=np.int32, scale=(top, 31), int_rounding="toward_zero")
    assert_exact(y, [top - 1])


@pytest.mark.parametrize("p", [3, 5, 6, 7])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_V1_a_root_is_accurate_from_the_least_sum_to_the_greatest(p, dtype):
    limits = np.finfo(dtype)
    least, most = np.log2(limits.smallest_subnormal) + 1, limits.maxexp - 0.001
    x = np.exp2(np.linspace(least, most, 20_000, dtype=float) / p).astype(dtype)
    y = poolir.pool1d(x, "lp", 1, p=p)
    # A subnormal power is itself rounded, by up to a third.
    is_normal = np.log2(x) * p > limits.minexp
    np.testing.assert_allclose(y[is_normal], x[is_normal], rtol=2 * limits.eps)
    np.testing.assert_allclose(y, x, rtol=0.34 / p)


@pytest.mark.parametrize("p", [3, 5, 7])
@pytest.mark.parametrize("dtype", [np.float16, bfloat16])
def test_V1_a_16_bit_value_is_the_root_of_its_own_power(p, dtype):
    x = np.arange(1 << 15, dtype=np.uint16).view(dtype)
    y = poolir.pool1d(x, "lp", 1, p=p)
    with np.errstate(divide="ignore", invalid="ignore"):
        x, y = x.astype(float), y.astype(float)
        is_kept = (abs(np.log2(x) * p) < 126) | (x == 0) | ~np.isfinite(x)
    np.testing.assert_array_equal(y[is_kept], x[is_kept])


@pytest.mark.parametrize("dtype", [np.float16, bfloat16])
def test_V5_rounding_an_average_keeps_every_16_bit_value_and_nan(dtype):
    x = np.arange(1 << 16, dtype=np.uint16).view(dtype)
    with np.errstate(invalid="ignore"):
        y = poolir.pool1d(np.stack([x, np.zeros_like(x)], 1).ravel(), "avg", 2, divisor=1)
        np.testing.assert_array_equal(y.astype(float), x.astype(float))


@pytest.mark.parametrize(
    ("keywords", "expected"),
    [
        ({}, [1, 1, 2, 3, 3, nan]),
        ({"min_count": 2}, [nan, nan, 2, nan, nan, nan]),
        ({"divisor": "padded"}, [1 / 3, 0.5, 2, 3, 3, nan]),
        ({"divisor": 1}, [1, 1, 4, 3, 3, nan]),
        ({"divisor": 1, "min_count": 0}, [1, 1, 4, 3, 3, 0]),
    ],
)
def test_V8_nans_leave_the_sum_and_the_count(keywords, expected):
    y = pool_row([1, nan, 3, nan, nan, nan], "avg", 3, pads=(2, 0), nan="ignore", **keywords)
    assert_close(y, expected)


def test_V8_a_skipped_tap_and_a_scarce_window_have_no_gradient():
    x, dy = np.float32([1, nan, 3, 5, nan]), np.float32([2, 4, 8])
    assert_exact(poolir.pool1d_grad(dy, x, "avg", 3, 1, nan="ignore"), [1, 0, 7, 6, 0])
    assert_exact(poolir.pool1d_grad(dy, x, "avg", 3, 1, nan="ignore", min_count=3), [0] * 5)
    with pytest.raises(ValueError, match="expected x for the gradient of avg with nan="):
        poolir.pool1d_grad(dy, None, "avg", 3, 1, nan="ignore", input_shape=x.shape)


def test_V5_maxima_of_64_bits_and_of_booleans():
    wide = np.array([2**64 - 2, 2**63, 5, 2**63 + 1], np.uint64)
    assert poolir.pool1d(wide, "max", 2).tolist() == [2**64 - 2, 2**63 + 1]
    assert poolir.pool1d(wide.view(np.int64), "max", 2).tolist() == [-2, 5]
    last = poolir.pool1d(wide, "max", 5, padding=(0, 1), pad_mode="constant", pad_value=2**64 - 1)
    assert last.tolist() == [2**64 - 1]
    mask = np.uint8([0, 255, 2, 1, 0, 0]).view(bool)
    assert poolir.pool1d(mask, "min", 2).view(np.uint8).tolist() == [0, 1, 0]


@pytest.mark.parametrize(
    ("dtype", "value", "wider", "expected"),
    [
        (np.uint16, 30000, np.uint32, 9_000_000),
        (np.uint8, 255, np.int32, 76500),
        (np.uint8, 255, np.uint16, 65535),
        (np.int8, -128, np.int16, -32768),
        (np.int32, -(2**31), np.int64, -300 * 2**31),
        (bool, True, np.int64, 300),
    ],
)
def test_V9_a_sum_saturates_only_at_the_wider_type(dtype, value, wider, expected):
    y = poolir.pool1d(np.full(300, value, dtype), "avg", 300, divisor=1, out=np.zeros(1, wider))
    assert y.tolist() == [expected]
