"""Shorthand for tests whose values are worked out by hand along one row."""

import numpy as np
import poolir


def row(values, dtype=np.float32):
    """A channels-first tensor of one plane with one row."""
    return np.array(values, dtype).reshape(1, 1, 1, -1)


def along_width(kernel, stride=1, pads=(0, 0), dilation=1):
    """The API's geometry keywords for a window one row high."""
    padding = pads if isinstance(pads, str) else ((0, 0), pads)
    window = {"kernel": (1, kernel), "strides": (1, stride)}
    return window | {"padding": padding, "dilations": (1, dilation)}


def pool_row(values, kind, kernel, stride=1, pads=(0, 0), dilation=1, dtype=np.float32, **keywords):
    geometry = along_width(kernel, stride, pads, dilation)
    return poolir.pool2d(row(values, dtype), kind, **geometry, **keywords)


def assert_exact(actual, expected):
    np.testing.assert_array_equal(actual.astype(np.float64).ravel(), np.ravel(expected))


def assert_close(actual, expected):
    np.testing.assert_allclose(actual.astype(np.float64).ravel(), np.ravel(expected), rtol=1e-5)
