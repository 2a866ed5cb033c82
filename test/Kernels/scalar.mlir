// RUN: pool-opt %s --convert-pool-to-affine=strategy=scalar | FileCheck %s --implicit-check-not=vector --implicit-check-not=alloc --implicit-check-not=pool. --implicit-check-not=scf.

// The scalar option gives one loop for each dimension, around the loops over taps.

// CHECK-LABEL: @average(
// CHECK: affine.for %[[N:.*]] = 0 to 2
// CHECK: affine.for %[[H:.*]] = 0 to 3
// CHECK: affine.for %[[W:.*]] = 0 to 4
// CHECK: affine.for %[[C:.*]] = 0 to 5
// CHECK: affine.for %[[I:.*]] = max {{.*}}(%[[H]]) to
// CHECK: affine.for %[[J:.*]] = max {{.*}}(%[[W]]) to
// CHECK: affine.load %arg0[%[[N]], %[[I]] + %[[H]] * 2 - 1, %[[J]] + %[[W]] * 2 - 1, %[[C]]]
// CHECK: arith.addf
// CHECK: affine.store %{{.*}}, %arg1[%[[N]], %[[H]], %[[W]], %[[C]]]
func.func @average(%x: memref<2x6x8x5xf32>, %y: memref<2x3x4x5xf32>) {
  pool.pool2d avg channels_last kernel = [3, 3] strides = [2, 2] pad_begin = [1, 1] pad_end = [1, 1]
    ins(%x : memref<2x6x8x5xf32>) outs(%y : memref<2x3x4x5xf32>)
  return
}
