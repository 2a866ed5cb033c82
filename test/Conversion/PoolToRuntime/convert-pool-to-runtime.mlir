// RUN: pool-opt %s --split-input-file --convert-pool-to-runtime | FileCheck %s

// CHECK: func.func private @poolrt_backward_f32(
// CHECK-LABEL: @dense_f32(
// CHECK: call @poolrt_backward_f32(
// CHECK-NOT: pool.
func.func @dense_f32(%dy: memref<1x1x1x8xf32>, %dx: memref<1x4x4x8xf32>) {
  pool.adaptive_pool2d_grad avg channels_last
    ins(%dy : memref<1x1x1x8xf32>) outs(%dx : memref<1x4x4x8xf32>)
  return
}

// CHECK-LABEL: @other_types_stay(
// CHECK-NEXT: pool.adaptive_pool2d_grad
func.func @other_types_stay(%dy: memref<1x1x1x8xf64>, %dx: memref<1x4x4x8xf64>) {
  pool.adaptive_pool2d_grad avg channels_last
    ins(%dy : memref<1x1x1x8xf64>) outs(%dx : memref<1x4x4x8xf64>)
  return
}

// -----

// The op stays if the helper's name means something else.
// CHECK-LABEL: func.func @poolrt_backward_f32(
// CHECK-NEXT: pool.adaptive_pool2d_grad
func.func @poolrt_backward_f32(%dy: memref<1x1x1x8xf32>, %dx: memref<1x4x4x8xf32>) {
  pool.adaptive_pool2d_grad avg channels_last
    ins(%dy : memref<1x1x1x8xf32>) outs(%dx : memref<1x4x4x8xf32>)
  return
}
