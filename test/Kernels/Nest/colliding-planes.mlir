// RUN: pool-opt %s --convert-pool-to-affine | FileCheck %s

// Transposed planes that compete for the same sets of the cache are read two whole lines at a time.
// Others are read in the pieces that the transposition takes.

#plan = #pool.plan<strategy = window, lanes = channels, width = 16, unrolled_steps = 1, planes = 16, version = 2>

// CHECK-LABEL: @colliding(
// CHECK-COUNT-16: vector.load {{.*}} : memref<16384xf32>, vector<32xf32>
func.func @colliding(%x: memref<1x16x32x32xf32>, %y: memref<1x16x7x7xf32>) {
  pool.adaptive_pool2d avg channels_first plan = #plan
    ins(%x : memref<1x16x32x32xf32>) outs(%y : memref<1x16x7x7xf32>)
  return
}

// CHECK-LABEL: @apart(
// CHECK-NOT: vector<32xf32>
func.func @apart(%x: memref<1x16x32x33xf32>, %y: memref<1x16x7x7xf32>) {
  pool.adaptive_pool2d avg channels_first plan = #plan
    ins(%x : memref<1x16x32x33xf32>) outs(%y : memref<1x16x7x7xf32>)
  return
}

// CHECK-LABEL: @dynamic(
// CHECK: scf.if
// CHECK: vector.load {{.*}} vector<32xf32>
// CHECK: } else {
// CHECK: vector.load {{.*}} vector<4xf32>
func.func @dynamic(%x: memref<1x16x?x?xf32>, %y: memref<1x16x7x7xf32>) {
  pool.adaptive_pool2d avg channels_first plan = #plan
    ins(%x : memref<1x16x?x?xf32>) outs(%y : memref<1x16x7x7xf32>)
  return
}
