"""A pytest plugin that puts poolir's filters in place of SciPy's, and keeps the tests of those."""

import inspect
import re

import pytest
import scipy.ndimage
from poolir import ndimage

OURS = re.compile(r"(uniform|m(ax|in)imum)_filter")
DIFFERENCES = {
    r"test_(m..imum_filter0[789]|minmax_nonseparable_axes|filter_weights_subset_axes_origins"
    r"|filter_invalid_footprint_ndim\[numpy-False)": "its footprint has gaps",
    "test_uniform_filter1d_roundoff_errors": "it expects a mean of integers to be truncated",
}


def pytest_collection_modifyitems(items):
    """SciPy's tests look up the capabilities of its own functions while they are collected."""
    for name in ndimage.__all__:
        setattr(scipy.ndimage, name, getattr(ndimage, name))
    kept = []
    for item in items:
        given = item.callspec.params if hasattr(item, "callspec") else {}
        functions = {key: value for key, value in given.items() if callable(value)}
        ours = {k: f.__name__ for k, f in functions.items() if f.__name__ in ndimage.__all__}
        given.update({key: getattr(ndimage, name) for key, name in ours.items()})
        body = inspect.getsource(item.function).partition("def ")[2]
        if ours or ("filter_func" not in given and OURS.search(body)):
            kept.append(item)
            for pattern, reason in DIFFERENCES.items():
                if re.match(pattern, item.name):
                    item.add_marker(pytest.mark.xfail(reason=reason, strict=True))
    items[:] = kept
