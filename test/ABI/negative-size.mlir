// RUN: not pool-compile %s --emit=llvm 2>&1 | FileCheck %s

// CHECK: error: expected a result with no negative size, found 'memref<?x-2x1x2xf32>'
func.func @window_exceeds_input(%x: tensor<?x2x1x2xf32>) -> tensor<?x?x1x2xf32> {
  %y = tosa.max_pool2d %x {kernel = array<i64: 5, 1>, stride = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>}
    : (tensor<?x2x1x2xf32>) -> tensor<?x?x1x2xf32>
  return %y : tensor<?x?x1x2xf32>
}
