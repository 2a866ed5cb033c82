"""Windows of many vectors, which the sweeps' small images cannot hold."""

import itertools
import math

import api
import ml_dtypes
import numpy as np
import oracle
import poolir
import pytest
from cases import pooling_head
from geometry import Pooling
from operands import element_type
from random_problems import FLOATS, INTEGERS, numpy_generator


def run(head, strategy, x, *results):
    """Run the op that begins with `head`."""
    names = [f"%y{number}" for number in range(len(results))]
    x_type, *types = (
        f"memref<{'x'.join(map(str, each.shape))}x{element_type(each.dtype)}>"
        for each in (x, *results)
    )
    arguments = ", ".join(f"{name}: {each}" for name, each in zip(names, types, strict=True))
    text = f"""func.func @f(%x: {x_type}, {arguments}) {{
      {head} ins(%x : {x_type}) outs({", ".join(names)} : {", ".join(types)})
      return
    }}"""
    poolir.compile(text, options=f"strategy={strategy}")["f"](x, *results)


@pytest.mark.repeat(24, 600)
def test_random_wide_windows_agree_with_numpy(rng):
    channels, size = rng.choice((1, 1, 2, 3, 5, 24)), (rng.randint(30, 40), rng.randint(300, 400))
    kernel = rng.choice((1, 3, 25, 25)), rng.randint(40, 200)
    strides = 1, rng.choice((1, 3, 11, kernel[1] // 3, kernel[1] + 1))
    dtype = rng.choice((np.float32, np.float64))
    x = numpy_generator(rng).integers(0, 2000, (1, *size, channels)).astype(dtype)
    views = np.lib.stride_tricks.sliding_window_view(x[0], kernel, (0, 1))[:, :: strides[1]]
    arguments = {"kernel": kernel, "strides": strides, "layout": "channels_last"}
    print(size, channels, dtype, arguments)

    means = poolir.pool2d(x, "avg", **arguments)
    maxima, taps = poolir.pool2d(
        x, "max", **arguments, return_indices=True, index_encoding="window"
    )
    for row in (0, rng.randrange(len(views)), -1):
        windows = views[row].reshape(*views.shape[1:3], -1)
        np.testing.assert_allclose(means[0, row], windows.mean(-1, np.float64), rtol=1e-5)
        np.testing.assert_array_equal(maxima[0, row], windows.max(-1))
        np.testing.assert_array_equal(taps[0, row], windows.argmax(-1))


@pytest.mark.parametrize("strategy", ["scan", "buffered"])
@pytest.mark.repeat(16, 500)
def test_a_window_of_any_length_takes_each_tap_once(rng, strategy):
    kernel, stride = rng.randint(3, rng.choice((34, 150))), rng.randint(1, 4)
    dilation, channels = rng.choice((1, 1, 2, 3)), rng.choice((1, 1, 2, 3, 12))
    span, dtype = (kernel - 1) * dilation + 1, rng.choice((np.float32, np.float64, np.int32))
    shape = 1, 3, span + rng.randint(0, 150), channels
    x = numpy_generator(rng).integers(-999, 1000, shape).astype(dtype)
    taps = np.lib.stride_tricks.sliding_window_view(x, span, 2)[:, :, ::stride, :, ::dilation]
    for kind, expected in {"avg": taps.sum(-1), "min": taps.min(-1)}.items():
        y = np.empty(expected.shape, dtype)
        op = f"""pool.pool2d {kind} channels_last kernel = [1, {kernel}] strides = [1, {stride}]
          dilations = [1, {dilation}] {"divisor = 1" * (kind == "avg")}"""
        print(op, shape, dtype)
        run(op, strategy, x, y)
        np.testing.assert_array_equal(y, expected)


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16, np.int16])
@pytest.mark.parametrize("size", [2**15 - 2, 2**15 + 40, 2**16 + 40])
def test_I1_ties_hold_whether_or_not_a_position_fits_beside_its_value(size, dtype):
    x = np.random.default_rng(0).integers(-2, 1, (1, 1, 1, size)).astype(dtype)
    views = np.lib.stride_tricks.sliding_window_view(x.astype(int), 9, 3)
    y, found = np.empty(views.shape[:-1], dtype), np.empty(views.shape[:-1], np.int64)
    run("pool.pool2d min channels_first kernel = [1, 9] strides = [1, 1]", "scan", x, y, found)
    np.testing.assert_array_equal(found, views.argmin(-1) + np.arange(size - 8))
    np.testing.assert_array_equal(y.astype(int), views.min(-1))


@pytest.mark.parametrize("size", [(1, 600_000), (600_000, 1)])
@pytest.mark.parametrize("channels", [1, 16])
def test_a_long_sum_of_equal_taps_does_not_drift(size, channels):
    size = tuple(max(each // channels, 1) for each in size)
    x = np.full((1, *size, channels), 0.1, np.float32)
    kernel = [(each + 1) // 2 for each in size]
    y = poolir.pool2d(x, "avg", kernel, 1, layout="channels_last")
    np.testing.assert_allclose(y, np.float32(0.1), rtol=1e-5)


def awkward_values(dtype):
    """The ends of the type's range, and all that has a rule of its own."""
    if np.issubdtype(dtype, np.integer):
        limits = np.iinfo(dtype)
        return np.array([limits.min, limits.min + 1, 0, 1, limits.max - 1, limits.max], dtype)
    limits = ml_dtypes.finfo(dtype)
    magnitudes = np.array([0, limits.smallest_subnormal, 1, limits.max, np.inf, np.nan], dtype)
    return np.concatenate([magnitudes, -magnitudes])


@pytest.mark.parametrize("strategy", ["scan", "buffered", "window"])
@pytest.mark.parametrize(
    "dtype", dict.fromkeys(FLOATS + INTEGERS), ids=lambda dtype: np.dtype(dtype).name
)
@pytest.mark.parametrize("nan", ["propagate", "ignore"])
@pytest.mark.repeat(1, 6)
def test_awkward_values_win_and_tie_by_the_rules(rng, dtype, strategy, nan):
    values, source = awkward_values(dtype), numpy_generator(rng)
    # Each plane has one pair of values, so that all pairs meet, and tie with themselves.
    pairs = np.array(list(itertools.combinations_with_replacement(values, 2)), dtype)
    choices = (source.random((len(pairs), 4 * 40)) < 0.05).astype(int)
    choices[source.random(len(pairs)) < 0.5] ^= 1
    x = np.take_along_axis(pairs, choices, 1).reshape(1, len(pairs), 4, 40)
    pooling = Pooling(
        rng.choice(("max", "min")),
        kernel=(2, 19),
        strides=(1, rng.choice((1, 2))),
        padding=((1, 0), (9, 5)),
        nan=None if np.issubdtype(dtype, np.integer) else nan,
    )

    expected = oracle.indices(pooling, x)
    y, found = np.empty(expected.shape, dtype), np.empty_like(expected)
    run(pooling_head(rng, pooling, x.dtype), strategy, x, y, found)
    np.testing.assert_array_equal(found, expected)
    winners = np.take_along_axis(x.reshape(len(pairs), -1), found.reshape(len(pairs), -1), 1)
    y, winners = (each.reshape(len(pairs), -1).astype(np.float64) for each in (y, winners))
    np.testing.assert_array_equal(y, winners)
    is_alone = (pairs[:, 0] != pairs[:, 1]) | (np.signbit(pairs[:, 0]) == np.signbit(pairs[:, 1]))
    has_sign = is_alone[:, None] & ~np.isnan(y)
    np.testing.assert_array_equal(np.signbit(y[has_sign]), np.signbit(winners[has_sign]))


@pytest.mark.parametrize("size, kernel", [((1, 3001), (1, 700)), ((45, 61), (25, 29))])
@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.float16])
def test_a_winner_of_many_windows_gets_all_their_gradients(size, kernel, dtype):
    source = np.random.default_rng(0)
    x = source.normal(size=(1, 2, *size)).astype(dtype)
    pooling = Pooling("max", kernel=kernel, strides=(1, 1))
    winners = oracle.indices(pooling, x)
    dy = source.integers(-2, 3, winners.shape).astype(dtype)
    expected = [
        np.bincount(at.ravel(), shares.ravel(), math.prod(size)).reshape(size)
        for at, shares in zip(winners[0], dy[0], strict=True)
    ]
    np.testing.assert_array_equal(api.gradient(pooling, dy, x)[0], expected)


@pytest.mark.repeat(16, 400)
def test_windows_far_longer_than_the_series(rng):
    size, stride, dilation = rng.randint(1, 40), rng.randint(1, 3), rng.choice((1, 1, 2))
    kernel = rng.randint(3 * size, 300)
    span = (kernel - 1) * dilation + 1
    begin = rng.choice((span - 1, 0, span // 2, rng.randint(0, span)))
    pads = ((0, 0), (begin, max(span - begin - rng.randint(0, size), 0)))
    kind = rng.choice(("max", "avg"))
    divisor = rng.choice(("valid", "padded", "kernel", 3)) if kind == "avg" else None
    windows = ((1, kernel), (1, stride), (1, dilation))
    pooling = Pooling(kind, "channels_first", *windows, padding=pads, divisor=divisor)
    x = numpy_generator(rng).integers(0, 9, (1, 2, 1, size)).astype(np.float32)
    y = api.pool(pooling, x)
    oracle.pool(pooling, x).check(y)
    dy = np.ones_like(y)
    oracle.gradient(pooling, dy, x).check(api.gradient(pooling, dy, x))
