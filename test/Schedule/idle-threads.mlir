// RUN: pool-opt %s --pool-schedule="target=x86-64-v3" --convert-pool-to-affine | FileCheck %s

// A plan that is a little faster on one thread loses to one that keeps four busy.

// A scan would take this plane in two tiles.
// CHECK-LABEL: @one_plane(
// CHECK: affine.parallel {{.*}} to ({{[4-9]|[1-9][0-9]}})
func.func @one_plane(%x: memref<1x1x400x400xf32>, %y: memref<1x1x370x370xf32>) {
  pool.pool2d max channels_first kernel = [31, 31] strides = [1, 1]
    ins(%x : memref<1x1x400x400xf32>) outs(%y : memref<1x1x370x370xf32>)
  return
}

// All four rows in one step would share the most loads.
// CHECK-LABEL: @four_rows(
// CHECK: affine.parallel {{.*}} to ({{[4-9]|[1-9][0-9]}})
func.func @four_rows(%x: memref<1x6x8000x8xf32>, %y: memref<1x4x7998x8xf32>) {
  pool.pool2d avg channels_last kernel = [3, 3] strides = [1, 1]
    ins(%x : memref<1x6x8000x8xf32>) outs(%y : memref<1x4x7998x8xf32>)
  return
}
