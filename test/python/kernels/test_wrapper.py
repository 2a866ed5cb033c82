"""Functions whose results or operands are views."""

import ctypes
import platform

import numpy as np
import poolir
import pytest
from commands import pool_compile, run


def test_dynamic_result_through_a_reshape():
    function = poolir.compile("""
    func.func @f(%x: tensor<?x?x2x2xf32>) -> tensor<?x?xf32> {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %n = tensor.dim %x, %c0 : tensor<?x?x2x2xf32>
      %c = tensor.dim %x, %c1 : tensor<?x?x2x2xf32>
      %init = tensor.empty(%n, %c) : tensor<?x?x2x1xf32>
      %y = pool.adaptive_pool2d max channels_first
        ins(%x : tensor<?x?x2x2xf32>) outs(%init : tensor<?x?x2x1xf32>) -> tensor<?x?x2x1xf32>
      %flat = tensor.collapse_shape %y [[0], [1, 2, 3]] : tensor<?x?x2x1xf32> into tensor<?x?xf32>
      return %flat : tensor<?x?xf32>
    }""")["f"]
    x = np.arange(24, dtype=np.float32).reshape(2, 3, 2, 2)
    np.testing.assert_array_equal(function(x), x.max(-1).reshape(2, 6), strict=True)


def test_unpooling_one_channel_with_gaps_between_pixels():
    gapped = "memref<1x1x2x1xi64, strided<[4, 4, 2, 1]>>"
    function = poolir.compile(f"""
    func.func @f(%v: memref<1x1x2x1xf32>, %i: {gapped}, %x: memref<1x1x4x1xf32>) {{
      pool.unpool2d channels_last ins(%v, %i : memref<1x1x2x1xf32>, {gapped})
        outs(%x : memref<1x1x4x1xf32>)
      return
    }}""")["f"]
    indices = np.array([3, 9, 0, 9]).reshape(1, 1, 2, 2)[..., :1]
    x = np.full((1, 1, 4, 1), np.nan, np.float32)
    function(np.float32([5, 6]).reshape(1, 1, 2, 1), indices, x)
    np.testing.assert_array_equal(x.ravel(), [6, 0, 0, 5])


SIZE_FROM_DATA = """
func.func @ones(%size: tensor<i64>) -> tensor<?xf32> {
  %one = arith.constant 1.0 : f32
  %wide = tensor.extract %size[] : tensor<i64>
  %n = arith.index_cast %wide : i64 to index
  %init = tensor.empty(%n) : tensor<?xf32>
  %y = linalg.fill ins(%one : f32) outs(%init : tensor<?xf32>) -> tensor<?xf32>
  return %y : tensor<?xf32>
}"""


def test_a_size_that_shows_only_at_run_time_is_checked_before_the_store(tmp_path):
    code = pool_compile(SIZE_FROM_DATA, tmp_path / "ones.o", "host")
    run(f"{platform.machine()}-linux-gnu-gcc", "-shared", code, "-o", tmp_path / "ones.so")
    ones = ctypes.CDLL(tmp_path / "ones.so").ones
    y = np.zeros(5, np.float32)
    assert ones(np.array(4).ctypes, y.ctypes, ctypes.c_int64(3)) > 0
    assert not y.any()
    assert ones(np.array(3).ctypes, y.ctypes, ctypes.c_int64(3)) == 0
    assert y.tolist() == [1, 1, 1, 0, 0]
    with pytest.raises(ValueError, match="result sizes that follow from the arguments' sizes"):
        poolir.compile(SIZE_FROM_DATA)
