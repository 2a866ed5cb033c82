// RUN: pool-opt %s --canonicalize | FileCheck %s

// CHECK-LABEL: @identity_max(
// CHECK-NEXT: return %arg0
func.func @identity_max(%x: tensor<1x4x4x2xf32>, %y: tensor<1x4x4x2xf32>) -> tensor<1x4x4x2xf32> {
  %r = pool.pool2d max channels_last kernel = [1, 1] strides = [1, 1]
    ins(%x : tensor<1x4x4x2xf32>) outs(%y : tensor<1x4x4x2xf32>) -> tensor<1x4x4x2xf32>
  return %r : tensor<1x4x4x2xf32>
}

// CHECK-LABEL: @identity_avg(
// CHECK-NEXT: return %arg0
func.func @identity_avg(%x: tensor<1x4x4x2xf32>, %y: tensor<1x4x4x2xf32>) -> tensor<1x4x4x2xf32> {
  %r = pool.pool2d avg channels_last kernel = [1, 1] strides = [1, 1] divisor = padded
    ins(%x : tensor<1x4x4x2xf32>) outs(%y : tensor<1x4x4x2xf32>) -> tensor<1x4x4x2xf32>
  return %r : tensor<1x4x4x2xf32>
}

// CHECK-LABEL: @identity_adaptive(
// CHECK-NEXT: return %arg0
func.func @identity_adaptive(%x: tensor<1x4x4x2xf32>, %y: tensor<1x4x4x2xf32>) -> tensor<1x4x4x2xf32> {
  %r = pool.adaptive_pool2d avg channels_last
    ins(%x : tensor<1x4x4x2xf32>) outs(%y : tensor<1x4x4x2xf32>) -> tensor<1x4x4x2xf32>
  return %r : tensor<1x4x4x2xf32>
}

// CHECK-LABEL: @lp_takes_the_magnitude(
// CHECK-NEXT: pool.pool2d
func.func @lp_takes_the_magnitude(%x: tensor<1x4x4x2xf32>, %y: tensor<1x4x4x2xf32>) -> tensor<1x4x4x2xf32> {
  %r = pool.pool2d lp channels_last kernel = [1, 1] strides = [1, 1]
    ins(%x : tensor<1x4x4x2xf32>) outs(%y : tensor<1x4x4x2xf32>) -> tensor<1x4x4x2xf32>
  return %r : tensor<1x4x4x2xf32>
}

// CHECK-LABEL: @a_divisor_scales(
// CHECK-NEXT: pool.pool2d
func.func @a_divisor_scales(%x: tensor<1x4x4x2xf32>, %y: tensor<1x4x4x2xf32>) -> tensor<1x4x4x2xf32> {
  %r = pool.pool2d avg channels_last kernel = [1, 1] strides = [1, 1] divisor = 2
    ins(%x : tensor<1x4x4x2xf32>) outs(%y : tensor<1x4x4x2xf32>) -> tensor<1x4x4x2xf32>
  return %r : tensor<1x4x4x2xf32>
}

// CHECK-LABEL: @V7_requantizes(
// CHECK-NEXT: pool.pool2d
func.func @V7_requantizes(%x: tensor<1x4x4x2xi8>, %y: tensor<1x4x4x2xi8>) -> tensor<1x4x4x2xi8> {
  %r = pool.pool2d max channels_last kernel = [1, 1] strides = [1, 1] output_zero_point = 1
    ins(%x : tensor<1x4x4x2xi8>) outs(%y : tensor<1x4x4x2xi8>) -> tensor<1x4x4x2xi8>
  return %r : tensor<1x4x4x2xi8>
}

// CHECK-LABEL: @indices_are_wanted(
// CHECK-NEXT: pool.pool2d
func.func @indices_are_wanted(%x: tensor<1x4x4x2xf32>, %y: tensor<1x4x4x2xf32>, %i: tensor<1x4x4x2xi32>) -> (tensor<1x4x4x2xf32>, tensor<1x4x4x2xi32>) {
  %r:2 = pool.pool2d max channels_last kernel = [1, 1] strides = [1, 1]
    ins(%x : tensor<1x4x4x2xf32>) outs(%y, %i : tensor<1x4x4x2xf32>, tensor<1x4x4x2xi32>) -> tensor<1x4x4x2xf32>, tensor<1x4x4x2xi32>
  return %r#0, %r#1 : tensor<1x4x4x2xf32>, tensor<1x4x4x2xi32>
}

// CHECK-LABEL: @G7_dynamic_destination_is_checked(
// CHECK-NEXT: pool.pool2d
func.func @G7_dynamic_destination_is_checked(%x: tensor<1x4x4x2xf32>, %y: tensor<?x?x?x?xf32>) -> tensor<?x?x?x?xf32> {
  %r = pool.pool2d max channels_last kernel = [1, 1] strides = [1, 1]
    ins(%x : tensor<1x4x4x2xf32>) outs(%y : tensor<?x?x?x?xf32>) -> tensor<?x?x?x?xf32>
  return %r : tensor<?x?x?x?xf32>
}

// CHECK-LABEL: @G4_same_upper(
// CHECK: strides = [2, 2] pad_begin = [1, 0] pad_end = [1, 1] ins(
func.func @G4_same_upper(%x: tensor<1x5x4x2xf32>, %y: tensor<1x3x2x2xf32>) -> tensor<1x3x2x2xf32> {
  %r = pool.pool2d max channels_last kernel = [3, 3] strides = [2, 2] auto_pad = same_upper
    ins(%x : tensor<1x5x4x2xf32>) outs(%y : tensor<1x3x2x2xf32>) -> tensor<1x3x2x2xf32>
  return %r : tensor<1x3x2x2xf32>
}

// CHECK-LABEL: @G4_same_lower(
// CHECK: pad_begin = [1, 1] pad_end = [1, 0] divisor = padded {host.note} ins(
func.func @G4_same_lower(%x: tensor<1x5x4x2xf32>, %y: tensor<1x3x2x2xf32>) -> tensor<1x3x2x2xf32> {
  %r = pool.pool2d avg channels_last kernel = [3, 3] strides = [2, 2]
    auto_pad = same_lower divisor = padded {host.note}
    ins(%x : tensor<1x5x4x2xf32>) outs(%y : tensor<1x3x2x2xf32>) -> tensor<1x3x2x2xf32>
  return %r : tensor<1x3x2x2xf32>
}

// CHECK-LABEL: @G4_dynamic(
// CHECK: auto_pad = same_upper
func.func @G4_dynamic(%x: tensor<?x?x?x?xf32>, %y: tensor<?x?x?x?xf32>) -> tensor<?x?x?x?xf32> {
  %r = pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2] auto_pad = same_upper
    ins(%x : tensor<?x?x?x?xf32>) outs(%y : tensor<?x?x?x?xf32>) -> tensor<?x?x?x?xf32>
  return %r : tensor<?x?x?x?xf32>
}

// CHECK-LABEL: @G6_even(
// CHECK: pool.pool2d avg channels_last kernel = [2, 4] strides = [2, 4] ins(
func.func @G6_even(%x: tensor<1x4x4x2xf32>, %y: tensor<1x2x1x2xf32>) -> tensor<1x2x1x2xf32> {
  %r = pool.adaptive_pool2d avg channels_last
    ins(%x : tensor<1x4x4x2xf32>) outs(%y : tensor<1x2x1x2xf32>) -> tensor<1x2x1x2xf32>
  return %r : tensor<1x2x1x2xf32>
}

// CHECK-LABEL: @G6_even_gradient(
// CHECK: pool.pool2d_grad avg channels_last kernel = [2, 2] strides = [2, 2] ins(
func.func @G6_even_gradient(%x: tensor<1x2x2x2xf32>, %y: tensor<1x4x4x2xf32>) -> tensor<1x4x4x2xf32> {
  %r = pool.adaptive_pool2d_grad avg channels_last
    ins(%x : tensor<1x2x2x2xf32>) outs(%y : tensor<1x4x4x2xf32>) -> tensor<1x4x4x2xf32>
  return %r : tensor<1x4x4x2xf32>
}

// CHECK-LABEL: @G6_uneven(
// CHECK: pool.adaptive_pool2d
func.func @G6_uneven(%x: tensor<1x5x4x2xf32>, %y: tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xf32> {
  %r = pool.adaptive_pool2d avg channels_last
    ins(%x : tensor<1x5x4x2xf32>) outs(%y : tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xf32>
  return %r : tensor<1x2x2x2xf32>
}

// CHECK-LABEL: @G6_larger_output(
// CHECK: pool.adaptive_pool2d
func.func @G6_larger_output(%x: tensor<1x2x2x2xf32>, %y: tensor<1x4x4x2xf32>) -> tensor<1x4x4x2xf32> {
  %r = pool.adaptive_pool2d avg channels_last
    ins(%x : tensor<1x2x2x2xf32>) outs(%y : tensor<1x4x4x2xf32>) -> tensor<1x4x4x2xf32>
  return %r : tensor<1x4x4x2xf32>
}

// CHECK-LABEL: @G2_constant_sizes(
// CHECK-DAG: %[[TWO:.*]] = arith.constant 2 :
// CHECK-DAG: %[[THREE:.*]] = arith.constant 3 :
// CHECK-DAG: %[[ZERO:.*]] = arith.constant 0 :
// CHECK: return %[[TWO]], %[[THREE]], %[[ZERO]]
func.func @G2_constant_sizes() -> (index, index, index) {
  %n = arith.constant 4 : index
  %ceil = pool.output_size %n kernel = 2 stride = 2 pad_end = 1 rounding = ceil
  %keep = pool.output_size %n kernel = 2 stride = 2 pad_end = 1 rounding = ceil_keep
  %none = pool.output_size %n kernel = 9 stride = 1
  return %ceil, %keep, %none : index, index, index
}
