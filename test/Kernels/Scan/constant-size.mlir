// RUN: pool-opt %s --convert-pool-to-affine="target=x86-64-v3 strategy=scan" | FileCheck %s
// RUN: pool-opt %s --convert-pool-to-affine="target=x86-64-v3 strategy=scan" | grep -c vector.load \
// RUN:   | xargs test 100 -gt

// A scan of 1,001 x 1,001 taps writes none of them out, and never subtracts (V6).

// CHECK-LABEL: @wide(
// CHECK-NOT: arith.subf
// CHECK: return
func.func @wide(%x: memref<1x1x2000x2000xf32>, %y: memref<1x1x1000x1000xf32>) {
  pool.pool2d avg channels_first kernel = [1001, 1001] strides = [1, 1]
    ins(%x : memref<1x1x2000x2000xf32>) outs(%y : memref<1x1x1000x1000xf32>)
  return
}
