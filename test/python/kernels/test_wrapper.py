"""Functions whose results or operands are views."""

import numpy as np
import poolir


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
