"""Vectors of three channels keep their values when code generation pads them."""

import numpy as np
import oracle
import poolir
import pytest
from geometry import Pooling, output_shape


@pytest.mark.parametrize("height", [2, 7])
def test_a_choice_between_two_vectors(height):
    """A dilated row that does not exist is replaced by zeros, at run time."""
    text = """!t = memref<?x?x?x3xi16>
    func.func @f(%x: !t, %y: !t) {
      pool.pool2d avg channels_last kernel = [2, 2] strides = [1, 1] dilations = [3, 1]
        pad_begin = [1, 0] pad_end = [2, 1] ins(%x : !t) outs(%y : !t)
      return
    }"""
    padding = (1, 2), (0, 1)
    pooling = Pooling("avg", "channels_last", (2, 2), (1, 1), dilations=(3, 1), padding=padding)
    x = np.random.default_rng(height).integers(-999, 999, (1, height, 150, 3), np.int16)
    y = np.empty(output_shape(pooling, x.shape), x.dtype)
    poolir.compile(text)["f"](x, y)
    oracle.pool(pooling, x).check(y)
