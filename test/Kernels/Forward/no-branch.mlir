// RUN: pool-opt %s --convert-pool-to-affine="target=x86-64-v3 strategy=direct" | FileCheck %s --implicit-check-not=scf.if --implicit-check-not=affine.if --implicit-check-not="{{[^s]cf[.]}}" --implicit-check-not=masked
// RUN: pool-opt %s --convert-pool-to-affine="target=x86-64-v3 strategy=buffered" | FileCheck %s --implicit-check-not=scf.if --implicit-check-not=affine.if --implicit-check-not="{{[^s]cf[.]}}" --implicit-check-not=masked

// Borders are loops of their own, so static sizes need no branch, mask or check.

// CHECK-LABEL: @padded_max(
// CHECK: affine.parallel
// CHECK: vector.load {{.*}} vector<8xf32>
// CHECK: vector.store
func.func @padded_max(%x: memref<1x56x56x64xf32>, %y: memref<1x28x28x64xf32>) {
  pool.pool2d max channels_last kernel = [3, 3] strides = [2, 2] pad_begin = [1, 1] pad_end = [1, 1]
    ins(%x : memref<1x56x56x64xf32>) outs(%y : memref<1x28x28x64xf32>)
  return
}

// CHECK-LABEL: @padded_average(
// CHECK: affine.parallel
// CHECK: vector.load {{.*}} vector<8xf32>
// CHECK: vector.store
func.func @padded_average(%x: memref<1x56x56x64xf32>, %y: memref<1x28x28x64xf32>) {
  pool.pool2d avg channels_last kernel = [3, 3] strides = [2, 2] pad_begin = [1, 1] pad_end = [1, 1]
    ins(%x : memref<1x56x56x64xf32>) outs(%y : memref<1x28x28x64xf32>)
  return
}

// CHECK-LABEL: @channel_tail(
// CHECK: affine.parallel
// CHECK: vector.load {{.*}} vector<8xf32>
// CHECK: vector.store
func.func @channel_tail(%x: memref<1x56x56x19xf32>, %y: memref<1x28x28x19xf32>) {
  pool.pool2d max channels_last kernel = [3, 3] strides = [2, 2] pad_begin = [1, 1] pad_end = [1, 1]
    ins(%x : memref<1x56x56x19xf32>) outs(%y : memref<1x28x28x19xf32>)
  return
}

// CHECK-LABEL: @planes(
// CHECK: affine.parallel
// CHECK: vector.load {{.*}} vector<8xf32>
// CHECK: vector.store
func.func @planes(%x: memref<1x64x56x56xf32>, %y: memref<1x64x28x28xf32>) {
  pool.pool2d max channels_first kernel = [2, 2] strides = [2, 2]
    ins(%x : memref<1x64x56x56xf32>) outs(%y : memref<1x64x28x28xf32>)
  return
}
