// RUN: pool-opt %s --canonicalize | FileCheck %s

// Pads that must not fold, because a value or a size would change.

// CHECK-LABEL: @G1_zero_before_max(
// CHECK: %[[P:.*]] = tensor.pad
// CHECK: pool.pool2d {{.*}} ins(%[[P]] :
func.func @G1_zero_before_max(%x: tensor<1x4x4x2xf32>, %y: tensor<1x3x3x2xf32>) -> tensor<1x3x3x2xf32> {
  %v = arith.constant 0.0 : f32
  %p = tensor.pad %x low[0, 1, 1, 0] high[0, 1, 1, 0] {
  ^bb0(%n: index, %h: index, %w: index, %c: index):
    tensor.yield %v : f32
  } : tensor<1x4x4x2xf32> to tensor<1x6x6x2xf32>
  %r = pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2]
    ins(%p : tensor<1x6x6x2xf32>) outs(%y : tensor<1x3x3x2xf32>) -> tensor<1x3x3x2xf32>
  return %r : tensor<1x3x3x2xf32>
}

// CHECK-LABEL: @V2_zero_before_a_valid_average(
// CHECK: %[[P:.*]] = tensor.pad
// CHECK: pool.pool2d {{.*}} ins(%[[P]] :
func.func @V2_zero_before_a_valid_average(%x: tensor<1x4x4x2xf32>, %y: tensor<1x3x3x2xf32>) -> tensor<1x3x3x2xf32> {
  %v = arith.constant 0.0 : f32
  %p = tensor.pad %x low[0, 1, 1, 0] high[0, 1, 1, 0] {
  ^bb0(%n: index, %h: index, %w: index, %c: index):
    tensor.yield %v : f32
  } : tensor<1x4x4x2xf32> to tensor<1x6x6x2xf32>
  %r = pool.pool2d avg channels_last kernel = [2, 2] strides = [2, 2]
    ins(%p : tensor<1x6x6x2xf32>) outs(%y : tensor<1x3x3x2xf32>) -> tensor<1x3x3x2xf32>
  return %r : tensor<1x3x3x2xf32>
}

// CHECK-LABEL: @one_before_a_sum(
// CHECK: %[[P:.*]] = tensor.pad
// CHECK: pool.pool2d {{.*}} ins(%[[P]] :
func.func @one_before_a_sum(%x: tensor<1x4x4x2xf32>, %y: tensor<1x3x3x2xf32>) -> tensor<1x3x3x2xf32> {
  %v = arith.constant 1.0 : f32
  %p = tensor.pad %x low[0, 1, 1, 0] high[0, 1, 1, 0] {
  ^bb0(%n: index, %h: index, %w: index, %c: index):
    tensor.yield %v : f32
  } : tensor<1x4x4x2xf32> to tensor<1x6x6x2xf32>
  %r = pool.pool2d avg channels_last kernel = [2, 2] strides = [2, 2] divisor = 1
    ins(%p : tensor<1x6x6x2xf32>) outs(%y : tensor<1x3x3x2xf32>) -> tensor<1x3x3x2xf32>
  return %r : tensor<1x3x3x2xf32>
}

// CHECK-LABEL: @V7_zero_that_is_not_the_zero_point(
// CHECK: %[[P:.*]] = tensor.pad
// CHECK: pool.pool2d {{.*}} ins(%[[P]] :
func.func @V7_zero_that_is_not_the_zero_point(%x: tensor<1x4x4x2xi8>, %y: tensor<1x3x3x2xi8>) -> tensor<1x3x3x2xi8> {
  %v = arith.constant 0 : i8
  %p = tensor.pad %x low[0, 1, 1, 0] high[0, 1, 1, 0] {
  ^bb0(%n: index, %h: index, %w: index, %c: index):
    tensor.yield %v : i8
  } : tensor<1x4x4x2xi8> to tensor<1x6x6x2xi8>
  %r = pool.pool2d avg channels_last kernel = [2, 2] strides = [2, 2] divisor = kernel input_zero_point = 3
    ins(%p : tensor<1x6x6x2xi8>) outs(%y : tensor<1x3x3x2xi8>) -> tensor<1x3x3x2xi8>
  return %r : tensor<1x3x3x2xi8>
}

// CHECK-LABEL: @V5_signed_lowest_before_unsigned_max(
// CHECK: %[[P:.*]] = tensor.pad
// CHECK: pool.pool2d {{.*}} ins(%[[P]] :
func.func @V5_signed_lowest_before_unsigned_max(%x: tensor<1x4x4x2xi8>, %y: tensor<1x3x3x2xi8>) -> tensor<1x3x3x2xi8> {
  %v = arith.constant -128 : i8
  %p = tensor.pad %x low[0, 1, 1, 0] high[0, 1, 1, 0] {
  ^bb0(%n: index, %h: index, %w: index, %c: index):
    tensor.yield %v : i8
  } : tensor<1x4x4x2xi8> to tensor<1x6x6x2xi8>
  %r = pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2] unsigned
    ins(%p : tensor<1x6x6x2xi8>) outs(%y : tensor<1x3x3x2xi8>) -> tensor<1x3x3x2xi8>
  return %r : tensor<1x3x3x2xi8>
}

// A window of stored pads is requantized; an empty one is not.
// CHECK-LABEL: @V7_requantized_max(
// CHECK: %[[P:.*]] = tensor.pad
// CHECK: pool.pool2d {{.*}} ins(%[[P]] :
func.func @V7_requantized_max(%x: tensor<1x4x4x2xi8>, %y: tensor<1x3x3x2xi8>) -> tensor<1x3x3x2xi8> {
  %v = arith.constant -128 : i8
  %p = tensor.pad %x low[0, 1, 1, 0] high[0, 1, 1, 0] {
  ^bb0(%n: index, %h: index, %w: index, %c: index):
    tensor.yield %v : i8
  } : tensor<1x4x4x2xi8> to tensor<1x6x6x2xi8>
  %r = pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2] output_zero_point = 7
    ins(%p : tensor<1x6x6x2xi8>) outs(%y : tensor<1x3x3x2xi8>) -> tensor<1x3x3x2xi8>
  return %r : tensor<1x3x3x2xi8>
}

// Beside nothing but NaNs, a stored -inf wins.
// CHECK-LABEL: @V3_ignored_nan(
// CHECK: %[[P:.*]] = tensor.pad
// CHECK: pool.pool2d {{.*}} ins(%[[P]] :
func.func @V3_ignored_nan(%x: tensor<1x4x4x2xf32>, %y: tensor<1x3x3x2xf32>) -> tensor<1x3x3x2xf32> {
  %v = arith.constant 0xFF800000 : f32
  %p = tensor.pad %x low[0, 1, 1, 0] high[0, 1, 1, 0] {
  ^bb0(%n: index, %h: index, %w: index, %c: index):
    tensor.yield %v : f32
  } : tensor<1x4x4x2xf32> to tensor<1x6x6x2xf32>
  %r = pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2] nan = ignore
    ins(%p : tensor<1x6x6x2xf32>) outs(%y : tensor<1x3x3x2xf32>) -> tensor<1x3x3x2xf32>
  return %r : tensor<1x3x3x2xf32>
}

// CHECK-LABEL: @V4_empty_value(
// CHECK: %[[P:.*]] = tensor.pad
// CHECK: pool.pool2d {{.*}} ins(%[[P]] :
func.func @V4_empty_value(%x: tensor<1x4x4x2xf32>, %y: tensor<1x3x3x2xf32>) -> tensor<1x3x3x2xf32> {
  %v = arith.constant 0xFF800000 : f32
  %p = tensor.pad %x low[0, 1, 1, 0] high[0, 1, 1, 0] {
  ^bb0(%n: index, %h: index, %w: index, %c: index):
    tensor.yield %v : f32
  } : tensor<1x4x4x2xf32> to tensor<1x6x6x2xf32>
  %r = pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2] empty_value = 0.0
    ins(%p : tensor<1x6x6x2xf32>) outs(%y : tensor<1x3x3x2xf32>) -> tensor<1x3x3x2xf32>
  return %r : tensor<1x3x3x2xf32>
}

// CHECK-LABEL: @I2_indices(
// CHECK: %[[P:.*]] = tensor.pad
// CHECK: pool.pool2d {{.*}} ins(%[[P]] :
func.func @I2_indices(%x: tensor<1x4x4x2xf32>, %y: tensor<1x3x3x2xf32>, %i: tensor<1x3x3x2xi64>) -> (tensor<1x3x3x2xf32>, tensor<1x3x3x2xi64>) {
  %v = arith.constant 0xFF800000 : f32
  %p = tensor.pad %x low[0, 1, 1, 0] high[0, 1, 1, 0] {
  ^bb0(%n: index, %h: index, %w: index, %c: index):
    tensor.yield %v : f32
  } : tensor<1x4x4x2xf32> to tensor<1x6x6x2xf32>
  %r:2 = pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2]
    ins(%p : tensor<1x6x6x2xf32>) outs(%y, %i : tensor<1x3x3x2xf32>, tensor<1x3x3x2xi64>) -> tensor<1x3x3x2xf32>, tensor<1x3x3x2xi64>
  return %r#0, %r#1 : tensor<1x3x3x2xf32>, tensor<1x3x3x2xi64>
}

// CHECK-LABEL: @G2_ceil_would_drop_a_window(
// CHECK: %[[P:.*]] = tensor.pad
// CHECK: pool.pool2d {{.*}} ins(%[[P]] :
func.func @G2_ceil_would_drop_a_window(%x: tensor<1x4x4x2xf32>, %y: tensor<1x3x3x2xf32>) -> tensor<1x3x3x2xf32> {
  %v = arith.constant 0xFF800000 : f32
  %p = tensor.pad %x low[0, 0, 0, 0] high[0, 2, 2, 0] {
  ^bb0(%n: index, %h: index, %w: index, %c: index):
    tensor.yield %v : f32
  } : tensor<1x4x4x2xf32> to tensor<1x6x6x2xf32>
  %r = pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2] rounding = ceil
    ins(%p : tensor<1x6x6x2xf32>) outs(%y : tensor<1x3x3x2xf32>) -> tensor<1x3x3x2xf32>
  return %r : tensor<1x3x3x2xf32>
}

// CHECK-LABEL: @G7_source_may_be_empty(
// CHECK: %[[P:.*]] = tensor.pad
// CHECK: pool.pool2d {{.*}} ins(%[[P]] :
func.func @G7_source_may_be_empty(%x: tensor<1x?x4x2xf32>, %y: tensor<1x3x3x2xf32>) -> tensor<1x3x3x2xf32> {
  %v = arith.constant 0xFF800000 : f32
  %p = tensor.pad %x low[0, 1, 1, 0] high[0, 1, 1, 0] {
  ^bb0(%n: index, %h: index, %w: index, %c: index):
    tensor.yield %v : f32
  } : tensor<1x?x4x2xf32> to tensor<1x?x6x2xf32>
  %r = pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2]
    ins(%p : tensor<1x?x6x2xf32>) outs(%y : tensor<1x3x3x2xf32>) -> tensor<1x3x3x2xf32>
  return %r : tensor<1x3x3x2xf32>
}

// CHECK-LABEL: @padded_channels(
// CHECK: %[[P:.*]] = tensor.pad
// CHECK: pool.pool2d {{.*}} ins(%[[P]] :
func.func @padded_channels(%x: tensor<1x4x4x2xf32>, %y: tensor<1x3x3x3xf32>) -> tensor<1x3x3x3xf32> {
  %v = arith.constant 0xFF800000 : f32
  %p = tensor.pad %x low[0, 1, 1, 0] high[0, 1, 1, 1] {
  ^bb0(%n: index, %h: index, %w: index, %c: index):
    tensor.yield %v : f32
  } : tensor<1x4x4x2xf32> to tensor<1x6x6x3xf32>
  %r = pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2]
    ins(%p : tensor<1x6x6x3xf32>) outs(%y : tensor<1x3x3x3xf32>) -> tensor<1x3x3x3xf32>
  return %r : tensor<1x3x3x3xf32>
}

// CHECK-LABEL: @unknown_value(
// CHECK: %[[P:.*]] = tensor.pad
// CHECK: pool.pool2d {{.*}} ins(%[[P]] :
func.func @unknown_value(%x: tensor<1x4x4x2xf32>, %y: tensor<1x3x3x2xf32>, %v: f32) -> tensor<1x3x3x2xf32> {
  %p = tensor.pad %x low[0, 1, 1, 0] high[0, 1, 1, 0] {
  ^bb0(%n: index, %h: index, %w: index, %c: index):
    tensor.yield %v : f32
  } : tensor<1x4x4x2xf32> to tensor<1x6x6x2xf32>
  %r = pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2]
    ins(%p : tensor<1x6x6x2xf32>) outs(%y : tensor<1x3x3x2xf32>) -> tensor<1x3x3x2xf32>
  return %r : tensor<1x3x3x2xf32>
}

// CHECK-LABEL: @nofold(
// CHECK: %[[P:.*]] = tensor.pad
// CHECK: pool.pool2d {{.*}} ins(%[[P]] :
func.func @nofold(%x: tensor<1x4x4x2xf32>, %y: tensor<1x3x3x2xf32>) -> tensor<1x3x3x2xf32> {
  %v = arith.constant 0xFF800000 : f32
  %p = tensor.pad %x nofold low[0, 1, 1, 0] high[0, 1, 1, 0] {
  ^bb0(%n: index, %h: index, %w: index, %c: index):
    tensor.yield %v : f32
  } : tensor<1x4x4x2xf32> to tensor<1x6x6x2xf32>
  %r = pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2]
    ins(%p : tensor<1x6x6x2xf32>) outs(%y : tensor<1x3x3x2xf32>) -> tensor<1x3x3x2xf32>
  return %r : tensor<1x3x3x2xf32>
}
