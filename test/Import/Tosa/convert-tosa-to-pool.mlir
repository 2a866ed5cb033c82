// RUN: pool-opt %s --convert-tosa-to-pool | FileCheck %s --implicit-check-not=_pool2d

// CHECK-LABEL: @pads_by_axis
// CHECK: pool.pool2d max channels_last kernel = [3, 4] strides = [2, 1] pad_begin = [1, 2] pad_end = [0, 3] ins
func.func @pads_by_axis(%x: tensor<1x8x8x4xf32>) -> tensor<1x4x10x4xf32> {
  %y = tosa.max_pool2d %x {kernel = array<i64: 3, 4>, stride = array<i64: 2, 1>, pad = array<i64: 1, 0, 2, 3>}
    : (tensor<1x8x8x4xf32>) -> tensor<1x4x10x4xf32>
  return %y : tensor<1x4x10x4xf32>
}

// CHECK-LABEL: @nan_mode_applies_to_floats
// CHECK: pool.pool2d max {{.*}} nan = ignore ins
// CHECK: pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2] ins
func.func @nan_mode_applies_to_floats(%x: tensor<1x2x2x1xf16>, %q: tensor<1x2x2x1xi8>) {
  %y = tosa.max_pool2d %x {kernel = array<i64: 2, 2>, stride = array<i64: 2, 2>, pad = array<i64: 0, 0, 0, 0>, nan_mode = IGNORE}
    : (tensor<1x2x2x1xf16>) -> tensor<1x1x1x1xf16>
  %r = tosa.max_pool2d %q {kernel = array<i64: 2, 2>, stride = array<i64: 2, 2>, pad = array<i64: 0, 0, 0, 0>, nan_mode = IGNORE}
    : (tensor<1x2x2x1xi8>) -> tensor<1x1x1x1xi8>
  return
}

// CHECK-LABEL: @zero_points
// CHECK: pool.pool2d avg {{.*}} input_zero_point = -128 output_zero_point = 5
func.func @zero_points(%x: tensor<1x2x2x1xi8>) -> tensor<1x1x1x1xi8> {
  %from = "tosa.const"() {values = dense<-128> : tensor<1xi8>} : () -> tensor<1xi8>
  %to = "tosa.const"() {values = dense<5> : tensor<1xi8>} : () -> tensor<1xi8>
  %y = tosa.avg_pool2d %x, %from, %to {acc_type = i32, kernel = array<i64: 2, 2>, stride = array<i64: 2, 2>, pad = array<i64: 0, 0, 0, 0>}
    : (tensor<1x2x2x1xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x1x1x1xi8>
  return %y : tensor<1x1x1x1xi8>
}

// CHECK-LABEL: @dynamic_input_unranked_result
// CHECK: pool.output_size %{{.*}} kernel = 2 stride = 2
// CHECK: %[[Y:.*]] = pool.pool2d
// CHECK: tensor.cast %[[Y]] : tensor<?x?x4x3xf32> to tensor<*xf32>
func.func @dynamic_input_unranked_result(%x: tensor<?x?x8x3xf32>) -> tensor<*xf32> {
  %y = tosa.max_pool2d %x {kernel = array<i64: 2, 2>, stride = array<i64: 2, 2>, pad = array<i64: 0, 0, 0, 0>}
    : (tensor<?x?x8x3xf32>) -> tensor<*xf32>
  return %y : tensor<*xf32>
}

// CHECK-LABEL: @other_ops_are_not_even_folded
// CHECK: arith.addi
func.func @other_ops_are_not_even_folded() {
  %one = arith.constant 1 : i32
  %unused = arith.addi %one, %one : i32
  return
}
