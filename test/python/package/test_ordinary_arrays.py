"""Named axes, sums, things that pass for arrays, and masks, beside NumPy's own windows."""

import itertools

import numpy as np
import poolir
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_allclose, assert_array_equal

POOLS = {1: poolir.pool1d, 2: poolir.pool2d, 3: poolir.pool3d}
RNG = np.random.default_rng(0)


def reduced(function, x, kernel, axes):
    windows = sliding_window_view(x, kernel, axes)
    return function(windows, axis=tuple(range(x.ndim, windows.ndim)))


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("axes", [(0,), (-2,), (3, 4), (2, 1), (0, 3), (1, 2, 3), (4, 0, 2)])
def test_any_axes_are_pooled(axes, order):
    x, kernel = np.asarray(RNG.random((5, 4, 6, 5, 7)), order=order), (2, 3, 4)[: len(axes)]
    y = POOLS[len(axes)](x, "max", kernel, 1, axes=axes)
    assert_array_equal(y, reduced(np.max, x, kernel, axes))
    assert poolir.output_shape(x.shape, kernel, 1, axes=axes) == y.shape


@pytest.mark.parametrize("axes", [(1, 2), (2, 0), (0, 3)])
def test_indices_and_gradients_follow_the_axes(axes):
    x = RNG.random((4, 6, 4, 2))
    y, indices = poolir.pool2d(x, "max", 2, axes=axes, return_indices=True)
    winners = np.where(x == y.repeat(2, axes[0]).repeat(2, axes[1]), x, 0)
    sizes = [x.shape[axis] for axis in axes]
    assert_array_equal(poolir.unpool2d(y, indices, sizes, axes=axes), winners)
    assert_array_equal(poolir.pool2d_grad(y, x, "max", 2, axes=axes), winners)


@pytest.mark.parametrize(
    ("layout", "axes"), [("channels_first", (1, 2)), ("channels_last", (0, 1))]
)
def test_one_more_axis_is_the_channels(layout, axes):
    x = RNG.random((5, 6, 7))
    assert_allclose(poolir.pool2d(x, "avg", 3, 1, layout=layout), reduced(np.mean, x, (3, 3), axes))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"axes": (0, 4)}, "out of range"),
        ({"axes": (1, -3)}, "unique"),
        ({"axes": 1}, "expected 2 axes"),
        ({"axes": (1, 2), "layout": "channels_last"}, "axes or a layout"),
        ({"axes": (0, 2), "return_indices": True, "index_encoding": "tensor"}, "neighbouring"),
    ],
)
def test_bad_axes_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        poolir.pool2d(np.zeros((4, 4, 4, 4)), "max", 2, **options)


@pytest.mark.parametrize("dtype", [bool, "i1", "u2", "i4", "u4", "i8", "u8"])
def test_sums_widen_as_numpys_do(dtype):
    x = RNG.integers(0, 2**64, (9, 11), np.uint64).astype(dtype)
    x = x if x.dtype != bool else RNG.random(x.shape) < 0.5
    y = poolir.pool2d(x, "sum", 3, 1, 1, pad_mode="constant", pad_value=1)
    expected = reduced(np.sum, np.pad(x, 1, constant_values=1), (3, 3), (0, 1))
    assert_array_equal(y, expected, strict=True)


@pytest.mark.parametrize(
    ("given", "wider"), [("u2", "u4"), ("u1", "i2"), ("f2", "f8"), ("i4", "f8")]
)
def test_a_sum_takes_a_wider_out(given, wider):
    x, out = np.full((4, 4), 255 if given == "u1" else 60000, given), np.empty((2, 2), wider)
    assert poolir.pool2d(x, "sum", 2, out=out) is out
    assert (out == 4 * int(x[0, 0])).all()


def test_a_sum_of_floats_has_a_gradient_and_skips_gaps():
    x = np.array([1.0, 2, np.nan, np.nan])
    assert poolir.pool1d(x, "sum", 2, 1, nan="ignore").tolist() == [3, 2, 0]
    assert poolir.pool1d_grad(np.ones(3), x, "sum", 2, 1).tolist() == [1, 2, 2, 1]


class Column:
    def __array__(self, dtype=None, copy=None):
        return np.array([3.0, 1, 4])


@pytest.mark.parametrize("x", [[3, 1, 4], (3.0, 1, 4), Column(), memoryview(bytes([3, 1, 4]))])
def test_what_numpy_reads_is_an_input_and_never_an_out(x):
    assert poolir.pool1d(x, "max", 2, 1).tolist() == [3, 4]
    with pytest.raises(TypeError, match="expected out to be a NumPy or DLPack array"):
        poolir.pool1d(np.zeros(3), "max", 1, out=x)


@pytest.mark.parametrize(
    ("kind", "dtype"), [*itertools.product(("max", "min", "avg", "sum"), ("f4", "i1", "i8"))]
)
def test_a_mask_is_missing_data(kind, dtype):
    data, mask = RNG.integers(-99, 99, (12, 13)).astype(dtype), RNG.random((12, 13)) < 0.7
    if dtype == "f4":
        data[3, 3], data[8, 8], mask[3, 3], mask[8, 8] = np.nan, np.nan, True, False
    windows = np.ma.masked_array(
        *(sliding_window_view(a, (2, 2)).reshape(11, 12, 4) for a in (data, mask))
    )
    counts = windows.count(-1)
    if kind == "avg":
        expected = windows.filled(0).sum(-1) / np.maximum(counts, 1)
    else:
        expected = getattr(windows, kind)(-1).data
    for least in (None, 2):
        y = poolir.pool2d(np.ma.masked_array(data, mask), kind, 2, 1, min_count=least)
        assert_array_equal(y.mask, counts < (least or 1))
        assert_allclose(y.compressed(), expected[~y.mask], 1e-6)
