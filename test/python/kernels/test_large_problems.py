"""Huge windows, pads, rows and tensors within the limits, on a thread with a small stack."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import poolir
import pytest
from geometry import LAYOUTS, shape_of
from rows import assert_close, assert_exact, pool_row

STACK_BYTES = 256 * 1024


def pool_on_a_small_stack(x, *arguments, **keywords):
    poolir.pool2d(x, *arguments, **keywords)  # Compiles, on an ordinary stack.
    before = threading.stack_size(STACK_BYTES)
    try:
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(poolir.pool2d, x, *arguments, **keywords).result()
    finally:
        threading.stack_size(before)


def ramp(layout, plane):
    """Planes whose elements are their own row-major positions, and the count of planes."""
    shape = shape_of(layout, 1, 1, plane, 1)
    x = np.arange(np.prod(plane), dtype=np.float32).reshape(shape)
    return (x, 1) if layout == "channels_first" else (np.repeat(x, 3, -1), 3)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_window_of_a_million_taps(layout):
    x, planes = ramp(layout, (1002, 1020))
    corners = np.repeat(np.add.outer(1020 * np.arange(3), np.arange(21)), planes)
    last = 999 * 1020 + 999
    assert_exact(pool_on_a_small_stack(x, "max", 1000, 1, layout=layout), corners + last)
    assert_close(pool_on_a_small_stack(x, "avg", 1000, 1, layout=layout), corners + last / 2)


@pytest.mark.parametrize("layout", ["channels_first", "channels_last"])
def test_a_row_of_ten_million_elements(layout):
    x, planes = ramp(layout, (1, 10**7))
    y = pool_on_a_small_stack(x, "max", (1, 5), (1, 2), layout=layout)
    assert np.array_equal(y.ravel(), np.repeat(np.arange(4, 10**7, 2, np.float32), planes))


def test_pads_strides_and_dilations_at_their_limit():
    limit = 2**24
    assert_exact(pool_row([1, 2], "max", 2, limit, (limit, limit)), [-np.inf, 2, -np.inf])
    assert_exact(pool_row([1, 2], "max", 3, 1, (limit, limit), dilation=limit), [1, 2])
    assert_close(pool_row([1, 2], "avg", limit, 1, (0, limit - 1)), [1.5, 2])


def test_a_tensor_of_more_than_two_billion_elements(pytestconfig):
    if not pytestconfig.getoption("full"):
        pytest.skip("reads 2 GB; needs --full")
    x = np.zeros((1, 9, 2**14, 2**14), np.int8)
    x[0, :, -2, -3] = range(1, 10)
    y, indices = poolir.pool2d(x, "max", 64, return_indices=True, index_encoding="tensor")
    assert np.count_nonzero(y) == 9
    assert_exact(y[0, :, -1, -1], range(1, 10))
    assert_exact(indices[0, :, -1, -1], [plane * 2**28 - 2**14 - 3 for plane in range(1, 10)])


@pytest.mark.parametrize("dynamic", [False, True])
@pytest.mark.parametrize("size, outputs", [(104_851, 104_837), (3_000_017, 1_900_009), (9, 70_001)])
def test_long_adaptive_rows_place_each_window_exactly(size, outputs, dynamic):
    x, y = (f"memref<1x1x1x{'?' if dynamic else each}xi32>" for each in (size, outputs))
    ramp_row, windows = np.arange(size, dtype=np.int32).reshape(1, 1, 1, -1), np.arange(outputs)
    ends = {"min": windows * size // outputs, "max": -(-(windows + 1) * size // outputs) - 1}
    for kind, expected in ends.items():
        op = f"pool.adaptive_pool2d {kind} channels_first ins(%x : {x}) outs(%y : {y})"
        found = np.empty((1, 1, 1, outputs), np.int32)
        poolir.compile(f"func.func @f(%x: {x}, %y: {y}) {{ {op} return }}")["f"](ramp_row, found)
        np.testing.assert_array_equal(found.ravel(), expected)


@pytest.mark.parametrize("dynamic", [False, True])
@pytest.mark.parametrize("size, outputs", [(104_851, 104_837), (3_000_017, 1_900_009), (9, 70_001)])
def test_long_adaptive_rows_divide_each_gradient_by_its_own_size(size, outputs, dynamic):
    dx_type, dy_type = (f"memref<1x1x1x{'?' if dynamic else each}xf32>" for each in (size, outputs))
    windows = np.arange(outputs)
    begins, ends = windows * size // outputs, -(-(windows + 1) * size // outputs)
    dy, dx = np.float32(ends - begins).reshape(1, 1, 1, -1), np.empty((1, 1, 1, size), np.float32)
    text = f"""func.func @f(%dy: {dy_type}, %dx: {dx_type}) {{
      pool.adaptive_pool2d_grad avg channels_first ins(%dy : {dy_type}) outs(%dx : {dx_type})
      return
    }}"""
    poolir.compile(text)["f"](dy, dx)
    changes = np.bincount(begins, minlength=size + 1) - np.bincount(ends, minlength=size + 1)
    np.testing.assert_allclose(dx.ravel(), changes.cumsum()[:-1], rtol=1e-6)


@pytest.mark.parametrize("channels", [1, 2, 4])
def test_one_adaptive_function_serves_fewer_windows_than_columns_and_more(channels):
    array = f"memref<1x2x?x{channels}xf32>"
    text = f"""func.func @f(%x: {array}, %y: {array}) {{
      pool.adaptive_pool2d avg channels_last divisor = 1 ins(%x : {array}) outs(%y : {array})
      return
    }}"""
    function, source = poolir.compile(text)["f"], np.random.default_rng(0)
    for size in (1, 3, 16, 37, 200):
        x = np.float32(source.integers(-999, 1000, (1, 2, size, channels)))
        sums = np.insert(x.cumsum(2), 0, 0, 2)
        for outputs in (2, 15, 16, 17, 36, 37, 38, 100, 199, 200, 201):
            windows, y = np.arange(outputs), np.empty((1, 2, outputs, channels), np.float32)
            function(x, y)
            begins, ends = windows * size // outputs, -(-(windows + 1) * size // outputs)
            np.testing.assert_array_equal(y, sums[:, :, ends] - sums[:, :, begins])
