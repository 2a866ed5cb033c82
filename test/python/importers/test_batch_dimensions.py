"""A global pooling with several dynamic batch dimensions, as `vmap` makes them."""

import numpy as np
import poolir

TEXT = """
!x = tensor<?x?x2x3x4x?xf32>
!y = tensor<?x?x?xf32>
func.func @f(%x: !x, %zeros: !y, %other: !y) -> !y {
  %zero = arith.constant 0.0 : f32
  %start = linalg.fill ins(%zero : f32) outs(%zeros : !y) -> !y
  %sum = linalg.reduce { arith.addf } ins(%x : !x) outs(%start : !y) dimensions = [2, 3, 4]
  %y = linalg.transpose ins(%sum : !y) outs(%other : !y) permutation = [2, 1, 0]
  return %y : !y
}"""


def test_the_result_is_split_into_its_batches_again():
    x = np.random.default_rng(0).integers(-9, 9, (3, 5, 2, 3, 4, 7)).astype(np.float32)
    expected = x.sum((2, 3, 4))
    found = poolir.compile(TEXT)["f"](x, np.zeros_like(expected), expected.T.copy())
    np.testing.assert_array_equal(found, expected.T)
