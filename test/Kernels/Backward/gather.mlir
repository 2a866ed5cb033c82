// RUN: pool-opt %s --convert-pool-to-affine=target=x86-64-v3 | FileCheck %s

// Each window's gradient and index are loaded, and every element of the result is stored once, with
// no zeroing ahead of it.
// CHECK-LABEL: @max_gradient
// CHECK: affine.parallel
// CHECK-NOT: vector.store
// CHECK: affine.for
// CHECK: vector.load {{.*}} vector<8xf32>
// CHECK: vector.load {{.*}} vector<8xi8>
// CHECK: arith.cmpi eq
// CHECK-COUNT-4: vector.store {{.*}} vector<8xf32>
// CHECK-NOT: pool.pool2d_grad
func.func @max_gradient(%dy: memref<1x8x8x64xf32>, %i: memref<1x8x8x64xi8>, %dx: memref<1x16x16x64xf32>) {
  pool.pool2d_grad max channels_last kernel = [2, 2] strides = [2, 2] index_encoding = window
    plan = #pool.plan<strategy = direct, lanes = channels, width = 8, rows = 2, version = 2>
    ins(%dy : memref<1x8x8x64xf32>) indices(%i : memref<1x8x8x64xi8>) outs(%dx : memref<1x16x16x64xf32>)
  return
}
