"""The forward results of edge_cases.json."""

import numpy as np
import poolir
import pytest
from edge_cases import array_of, cases_with


@pytest.mark.parametrize("case", cases_with("y"))
def test_values(case):
    y = poolir.pool2d(array_of(case, "x"), **case["arguments"])
    np.testing.assert_allclose(y, array_of(case, "y"), rtol=1e-6, strict=True)


@pytest.mark.parametrize("case", cases_with("indices"))
def test_indices(case):
    y, indices = poolir.pool2d(array_of(case, "x"), **case["arguments"], return_indices=True)
    np.testing.assert_array_equal(y, array_of(case, "y"), strict=True)
    np.testing.assert_array_equal(indices, array_of(case, "indices"), strict=True)
