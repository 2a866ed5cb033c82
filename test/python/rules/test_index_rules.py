"""The I rules of docs/spec.md, on values worked out by hand."""

import numpy as np
import poolir
import pytest
from numpy import inf, nan
from rows import assert_exact, pool_row, row


def test_I1_the_first_of_equal_taps_in_row_major_order_wins():
    x = np.array([[[[0, 1], [1, 0]]]], np.float32)
    assert_exact(poolir.pool2d(x, "max", 2, return_indices=True)[1], [1])
    assert_exact(poolir.pool2d(-x, "min", 2, return_indices=True)[1], [1])


@pytest.mark.parametrize(
    ("mode", "expected"), [("propagate", [-1, 2, 5, 6, 9]), ("ignore", [-1, 1, 3, 6, 10])]
)
def test_I1_nan_infinity_and_empty_windows(mode, expected):
    x = [nan, 1, nan, nan, nan, nan, -inf, -inf, -inf, nan, -inf, -inf]
    assert_exact(pool_row(x, "max", 3, 3, (3, 0), nan=mode, return_indices=True)[1], expected)


@pytest.mark.parametrize(
    ("encoding", "dtype", "expected"),
    [
        ("plane", np.int64, [0, 0, 2, 1]),
        ("tensor", np.int64, [0, 1, 4, 3]),
        ("window", np.uint8, [1, 1, 1, 0]),
    ],
)
def test_I2_encodings(encoding, dtype, expected):
    x = np.array([[[[1, 1], [2, 9], [3, 3]]]], np.float32)
    keywords = {"layout": "channels_last", "index_encoding": encoding, "return_indices": True}
    _, indices = poolir.pool2d(x, "max", (1, 2), padding=((0, 0), (1, 0)), **keywords)
    assert indices.dtype == dtype
    assert_exact(indices, expected)


@pytest.mark.parametrize(("taps", "dtype", "empty"), [(255, np.uint8, 255), (256, np.int32, -1)])
def test_I2_window_indices_are_bytes_up_to_255_taps(taps, dtype, empty):
    keywords = {"index_encoding": "window", "return_indices": True}
    _, indices = pool_row(range(taps), "max", taps, taps, (taps, 0), **keywords)
    assert indices.dtype == dtype
    assert_exact(indices, [empty, taps - 1])


def test_I3_the_last_duplicate_wins_and_the_rest_is_zero():
    out = row([9] * 4)
    poolir.unpool2d(row([5, 6, 7]), row([3, 1, 3], np.int64), (1, 4), out=out)
    assert_exact(out, [0, 6, 0, 7])


def test_I3_an_index_out_of_range_is_not_followed():
    indices = np.array([4, 2**32 + 1, 2, -1, -(2**63), 0]).reshape(1, 2, 1, 3)
    values = np.arange(1, 7, dtype=np.float32).reshape(indices.shape)
    assert_exact(poolir.unpool2d(values, indices, (1, 4)), [0, 0, 3, 0, 6, 0, 0, 0])


def test_I3_a_window_index_that_names_padding_is_not_followed():
    window = {"index_encoding": "window", "kernel": (1, 2), "padding": (0, 1)}
    x = poolir.unpool2d(row([5, 6, 7]), row([0, 1, 2], np.uint8), (1, 4), **window)
    assert_exact(x, [0, 0, 6, 0])
