"""Random problems of every op, run as --convert-pool-to-linalg writes them, against the oracle."""

import numpy as np
import poolir
import pytest
from commands import BIN, run
from random_cases import exact_average_case, large_sum_case
from rewritten import any_case, rewritten
from sweeps import Sweep


def to_linalg(text):
    converted = run(BIN / "pool-opt", "--convert-pool-to-linalg", stdin=text)
    assert "= pool." not in converted
    assert "linalg." in converted
    assert "f64" in text or "f64" not in converted
    return converted


SWEEPS = [
    Sweep("linalg", lambda rng: rewritten(any_case(rng), to_linalg), 40, 1000),
    Sweep("linalg-sums", lambda rng: rewritten(large_sum_case(rng), to_linalg), 8, 100),
    Sweep("linalg-exact", lambda rng: rewritten(exact_average_case(rng), to_linalg), 16, 500),
]


def test_agrees_with_the_oracle(sweeper, sweep, number):
    sweeper.check(sweep, number)


def test_G9_a_destination_may_be_the_input():
    text = """func.func @f(%x: tensor<1x1x1x4xf32> {bufferization.writable = true})
        -> tensor<1x1x1x4xf32> {
      %y = pool.pool2d avg channels_first kernel = [1, 2] strides = [1, 1] pad_begin = [0, 1]
        divisor = 1 ins(%x : tensor<1x1x1x4xf32>) outs(%x : tensor<1x1x1x4xf32>)
        -> tensor<1x1x1x4xf32>
      return %y : tensor<1x1x1x4xf32>
    }"""
    y = poolir.compile(to_linalg(text))["f"](np.float32([[[[1, 2, 4, 8]]]]))
    assert y.ravel().tolist() == [1, 3, 6, 12]


def test_G7_dynamic_sizes_are_still_checked():
    text = """func.func @f(%x: memref<1x1x?x?xf32>, %y: memref<1x1x?x?xf32>) {
      pool.pool2d max channels_first kernel = [2, 2] strides = [2, 2]
        ins(%x : memref<1x1x?x?xf32>) outs(%y : memref<1x1x?x?xf32>)
      return
    }"""
    function = poolir.compile(to_linalg(text))["f"]
    with pytest.raises(ValueError, match="pooled size"):
        function(np.zeros((1, 1, 4, 4), np.float32), np.zeros((1, 1, 3, 2), np.float32))
