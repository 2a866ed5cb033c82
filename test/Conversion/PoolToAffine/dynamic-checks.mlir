// RUN: pool-opt %s --convert-pool-to-affine="target=x86-64-v3" | FileCheck %s
// RUN: pool-opt %s --convert-pool-to-affine=strategy=scalar | FileCheck %s

// G7: dynamic sizes are checked before the first store.

// CHECK-LABEL: @sliding(
// CHECK-NOT: store
// CHECK: cf.assert {{.*}} "pool.pool2d expected spatial sizes from 1 to 2^30
// CHECK-NOT: store
// CHECK: cf.assert {{.*}} expected equal sizes in dimension 0
// CHECK-NOT: store
// CHECK: cf.assert {{.*}} its window gives on spatial axis 0
// CHECK-NOT: store
// CHECK: cf.assert {{.*}} its window gives on spatial axis 1
// CHECK-NOT: store
// CHECK: store
// CHECK-NOT: cf.assert
func.func @sliding(%x: memref<?x?x?x8xf32>, %y: memref<?x?x?x8xf32>) {
  pool.pool2d max channels_last kernel = [3, 3] strides = [2, 2] pad_begin = [1, 1] pad_end = [1, 1]
    ins(%x : memref<?x?x?x8xf32>) outs(%y : memref<?x?x?x8xf32>)
  return
}

// CHECK-LABEL: @indices(
// CHECK-NOT: store
// CHECK: cf.assert {{.*}} an input that i32 indices can address
// CHECK-NOT: store
// CHECK: cf.assert {{.*}} indices in the pooled shape
// CHECK: store
// CHECK-NOT: cf.assert
func.func @indices(%x: memref<?x4x4x8xf32>, %y: memref<?x2x2x8xf32>, %i: memref<?x2x2x8xi32>) {
  pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2] index_encoding = tensor
    ins(%x : memref<?x4x4x8xf32>) outs(%y, %i : memref<?x2x2x8xf32>, memref<?x2x2x8xi32>)
  return
}

// The verifier does not see the sizes behind a cast.
// CHECK-LABEL: @no_window_fits(
// CHECK-NOT: store
// CHECK: cf.assert {{.*}} its window gives on spatial axis 0
// CHECK-NOT: store
// CHECK: return
func.func @no_window_fits(%small: memref<1x8x31x8xf32>, %y: memref<1x?x31x8xf32>) {
  %x = memref.cast %small : memref<1x8x31x8xf32> to memref<1x?x31x8xf32>
  pool.pool2d max channels_last kernel = [45, 1] strides = [1, 1]
    ins(%x : memref<1x?x31x8xf32>) outs(%y : memref<1x?x31x8xf32>)
  return
}

// CHECK-LABEL: @no_columns(
// CHECK: cf.assert {{.*}} expected spatial sizes from 1 to 2^30
// CHECK-NOT: store
// CHECK: return
func.func @no_columns(%empty: memref<1x8x0x8xf32>, %dx: memref<1x8x?x8xf32>) {
  %dy = memref.cast %empty : memref<1x8x0x8xf32> to memref<1x8x?x8xf32>
  pool.adaptive_pool2d_grad avg channels_last ins(%dy : memref<1x8x?x8xf32>) outs(%dx : memref<1x8x?x8xf32>)
  return
}

// CHECK-LABEL: @output_size(
// CHECK-NOT: pool.
// CHECK: return
func.func @output_size(%n: index) -> index {
  %size = pool.output_size %n kernel = 3 stride = 2 rounding = ceil
  return %size : index
}
