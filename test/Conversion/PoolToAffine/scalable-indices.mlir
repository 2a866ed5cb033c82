// RUN: pool-opt %s --convert-pool-to-affine="target=aarch64-sve" | FileCheck %s

// A scalable vector that is longer than a register cannot be cut into pieces.

// CHECK-LABEL: @f(
// CHECK: arith.select {{.*}} vector<[8]xf32>
func.func @f(%x: memref<1x4x4x?xf32>, %y: memref<1x2x2x?xf32>, %i: memref<1x2x2x?xi32>) {
  pool.pool2d min channels_last kernel = [2, 2] strides = [2, 2]
    plan = #pool.plan<strategy = direct, lanes = channels, width = 4, unroll = 2, scalable = true, version = 2>
    ins(%x : memref<1x4x4x?xf32>) outs(%y, %i : memref<1x2x2x?xf32>, memref<1x2x2x?xi32>)
  return
}
