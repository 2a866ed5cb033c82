"""The arrays that the Python functions accept."""

import tracemalloc

import ml_dtypes
import numpy as np
import poolir
import pytest

X = np.random.default_rng(0).permutation(2 * 6 * 64 * 64).astype(np.float32).reshape(2, 6, 64, 64)


class Foreign:
    """An array that is known only through DLPack."""

    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


def halved(x):
    batch, channels, height, width = x.shape
    return x.reshape(batch, channels, height // 2, 2, width // 2, 2).max(axis=(3, 5))


def misaligned(x):
    return np.frombuffer(b"\0" + x.tobytes(), x.dtype, offset=1).reshape(x.shape)


@pytest.mark.parametrize(
    "x",
    [
        X[..., ::2],
        X[:, :, ::-1],
        X.transpose(0, 1, 3, 2),
        np.broadcast_to(X[:, :, :1], X.shape),
        X.astype(">f4"),
        misaligned(X),
        misaligned(X)[:, :, 2:, 2:],
        X[:0],
        X.astype(ml_dtypes.bfloat16),
        X.astype(np.uint16),
    ],
)
def test_any_array(x):
    y = poolir.pool2d(x, "max", 2)
    assert y.dtype.name == x.dtype.name
    np.testing.assert_array_equal(y, halved(x))


@pytest.mark.parametrize("wrap", [np.asarray, Foreign])
@pytest.mark.parametrize("x", [X, X[:, 1:4], X[:, :, 2:50, 6:]], ids=["dense", "channels", "crop"])
def test_no_copy(x, wrap):
    joined = np.zeros(X.shape, X.dtype)
    out = joined[tuple(map(slice, halved(x).shape))]
    given = wrap(out)
    assert poolir.pool2d(wrap(x), "max", 2, out=given) is given
    tracemalloc.start()
    poolir.pool2d(wrap(x), "max", 2, out=given)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < out.nbytes / 2
    np.testing.assert_array_equal(out, halved(x))
    assert np.count_nonzero(joined) == out.size


def test_out_with_any_strides():
    out = np.zeros_like(halved(X), order="F")
    poolir.pool2d(X, "max", 2, out=out)
    np.testing.assert_array_equal(out, halved(X))


def test_a_cached_call_still_checks_its_arguments():
    x, out = X.copy(), np.empty_like(X)
    poolir.pool2d(x, "max", 1, out=out)
    for kernel in (1.0, True):
        with pytest.raises(TypeError, match="kernel"):
            poolir.pool2d(x, "max", kernel, out=out)
    with pytest.raises(ValueError, match="out to be apart from x"):
        poolir.pool2d(x, "max", 1, out=x)
    out.flags.writeable = False
    with pytest.raises(ValueError, match="out to be writable"):
        poolir.pool2d(x, "max", 1, out=out)


def test_arguments_that_look_alike_are_told_apart():
    x = np.ones((1, 1, 1, 1), np.float32)
    for zero in (0.0, -0.0):
        y = poolir.pool2d(x, "max", 1, padding=1, empty_value=zero)
        assert np.signbit(y[0, 0, 0, 0]) == np.signbit(zero)
    for size in (2, 4):
        for kernel in (np.array([size, size]), np.int64(size), [size, size]):
            assert poolir.pool2d(X, "max", kernel).shape[-1] == 64 // size


@pytest.mark.parametrize("x", [None, [[1.0], []], "x", Foreign(X.astype(">f4"))])
def test_what_is_no_array(x):
    with pytest.raises(TypeError, match=r"\bx\b.*DLPack"):
        poolir.pool2d(x, "max", 2)


COPY = """
func.func @copy(%x: memref<2x6x64x64xf32>, %y: memref<2x6x64x64xf32>) {
  memref.copy %x, %y : memref<2x6x64x64xf32> to memref<2x6x64x64xf32>
  return
}
"""


@pytest.mark.parametrize(
    "call",
    [
        lambda a: poolir.pool2d(a, "max", 1, return_indices=True),
        lambda a: poolir.pool2d(X, "max", 1, out=a),
        lambda a: poolir.pool2d(X[0, 0], "max", 1, out=a[0, 0]),
        lambda a: poolir.pool2d_grad(X, a, "max", 1),
        lambda a: poolir.compile(COPY)["copy"](a, X.copy()),
        lambda a: poolir.compile(COPY)["copy"](X, a),
    ],
)
def test_a_mask_that_hides_something_is_refused(call):
    array = np.ma.masked_array(X.copy(), np.zeros(X.shape, bool))
    call(array)
    array[0, 0, 1, 1] = np.ma.masked
    with pytest.raises(TypeError, match="masked"):
        call(array)


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize("x_is_first", [False, True])
@pytest.mark.parametrize(
    "copy",
    [
        lambda x, y: poolir.pool2d(x, "max", 1, out=y),
        lambda x, y: poolir.compile(COPY)["copy"](x, y),
        lambda x, y: poolir.compile(COPY.replace("copy %x, %y", "copy %y, %x"))["copy"](y, x),
    ],
    ids=["function", "compiled", "written first"],
)
def test_arrays_may_touch_but_share_no_element(copy, x_is_first, step):
    memory = np.arange(2 * X.size, dtype=X.dtype)[::step]

    def pair(distance):
        starts = (0, distance) if x_is_first else (distance, 0)
        return [memory[start : start + X.size].reshape(X.shape) for start in starts]

    with pytest.raises(ValueError, match="overlap"):
        copy(*pair(X.size - 1))
    x, y = pair(X.size)
    expected = x.copy()
    copy(x, y)
    np.testing.assert_array_equal(y, expected)
