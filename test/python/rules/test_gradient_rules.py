"""The B rules of docs/spec.md, on values worked out by hand."""

import numpy as np
import poolir
import pytest
from edge_cases import array_of, cases_with
from numpy import inf, nan
from rows import along_width, assert_close, assert_exact, row


def test_B1_elements_that_no_window_covers_get_zero():
    dx, geometry = row([nan] * 6), along_width(2, 3)
    poolir.pool2d_grad(row([2, 4]), None, "avg", input_shape=dx.shape, out=dx, **geometry)
    assert_close(dx, [1, 1, 0, 2, 2, 0])


def test_B1_adaptive_windows():
    dx = poolir.adaptive_pool2d_grad(row([2, 4]), row([0, 0, 0]), "avg", (1, 2))
    assert_close(dx, [1, 3, 2])


@pytest.mark.parametrize("encoding", [None, "plane", "tensor", "window"])
def test_B2_max_gradient_goes_to_the_tap_of_I1(encoding):
    x, dy, geometry = (
        row([3, 3, nan, nan, -inf, -inf]),
        row([9, 1, 2, 3]),
        along_width(2, 2, (2, 0)),
    )
    if encoding:
        geometry["index_encoding"] = encoding
        _, indices = poolir.pool2d(x, "max", return_indices=True, **geometry)
        dx = poolir.pool2d_grad(dy, None, "max", indices=indices, input_shape=x.shape, **geometry)
    else:
        dx = poolir.pool2d_grad(dy, x, "max", **geometry)
    assert_exact(dx, [1, 0, 0, 2, 3, 0])


@pytest.mark.parametrize(("p", "expected"), [(2, [3, -4, 0, 0, 0, 5]), (1, [5, -5, 0, 0, 0, 5])])
def test_B2_lp_gradient_is_zero_at_a_zero_result_or_tap(p, expected):
    dx = poolir.pool2d_grad(row([5, 5, 5]), row([3, -4, 0, 0, 0, 7]), "lp", (1, 2), p=p)
    assert_close(dx, expected)


@pytest.mark.parametrize(
    ("kind", "expected"), [("max", [0, 0, 18, 0, 0]), ("avg", [1, 3, 6, 5, 3])]
)
def test_B3_overlapping_windows_add_up(kind, expected):
    dx = poolir.pool2d_grad(row([3, 6, 9]), row([0, 1, 9, 1, 0]), kind, **along_width(3))
    assert_close(dx, expected)


@pytest.mark.parametrize("case", cases_with("dx"))
def test_edge_case(case):
    dx = poolir.pool2d_grad(array_of(case, "dy"), array_of(case, "x"), **case["arguments"])
    np.testing.assert_allclose(dx, array_of(case, "dx"), rtol=1e-6, strict=True)


@pytest.mark.parametrize("size", range(1, 8))
@pytest.mark.parametrize("outputs", range(1, 6))
def test_B3_uneven_adaptive_windows_add_up_along_a_row(size, outputs):
    dy = np.arange(1, outputs + 1, dtype=np.float32)
    expected = np.zeros(size)
    for number, share in enumerate(dy):
        begin, end = number * size // outputs, -(-(number + 1) * size // outputs)
        expected[begin:end] += share / (end - begin)
    x = np.zeros((1, 1, 1, size), np.float32)
    dx = poolir.adaptive_pool2d_grad(dy.reshape(1, 1, 1, -1), x, "avg", (1, outputs))
    np.testing.assert_allclose(dx.ravel(), expected, rtol=1e-6)
