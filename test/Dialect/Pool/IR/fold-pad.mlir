// RUN: pool-opt %s --canonicalize | FileCheck %s

// Pads that change no value move into the op.

// CHECK-LABEL: @minus_infinity_before_max(
// CHECK-NEXT: pad_begin = [1, 1] pad_end = [1, 1] ins(%arg0 :
func.func @minus_infinity_before_max(%x: tensor<1x4x4x2xf32>, %y: tensor<1x3x3x2xf32>) -> tensor<1x3x3x2xf32> {
  %v = arith.constant 0xFF800000 : f32
  %p = tensor.pad %x low[0, 1, 1, 0] high[0, 1, 1, 0] {
  ^bb0(%n: index, %h: index, %w: index, %c: index):
    tensor.yield %v : f32
  } : tensor<1x4x4x2xf32> to tensor<1x6x6x2xf32>
  %r = pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2]
    ins(%p : tensor<1x6x6x2xf32>) outs(%y : tensor<1x3x3x2xf32>) -> tensor<1x3x3x2xf32>
  return %r : tensor<1x3x3x2xf32>
}

// CHECK-LABEL: @highest_before_unsigned_min(
// CHECK-NEXT: pad_begin = [1, 1] pad_end = [1, 1] unsigned ins(%arg0 :
func.func @highest_before_unsigned_min(%x: tensor<1x4x4x2xi8>, %y: tensor<1x3x3x2xi8>) -> tensor<1x3x3x2xi8> {
  %v = arith.constant 255 : i8
  %p = tensor.pad %x low[0, 1, 1, 0] high[0, 1, 1, 0] {
  ^bb0(%n: index, %h: index, %w: index, %c: index):
    tensor.yield %v : i8
  } : tensor<1x4x4x2xi8> to tensor<1x6x6x2xi8>
  %r = pool.pool2d min channels_last kernel = [2, 2] strides = [2, 2] unsigned
    ins(%p : tensor<1x6x6x2xi8>) outs(%y : tensor<1x3x3x2xi8>) -> tensor<1x3x3x2xi8>
  return %r : tensor<1x3x3x2xi8>
}

// CHECK-LABEL: @zero_before_a_padded_average(
// CHECK-NEXT: pad_begin = [1, 1] pad_end = [1, 1] divisor = padded ins(%arg0 :
func.func @zero_before_a_padded_average(%x: tensor<1x4x4x2xf32>, %y: tensor<1x3x3x2xf32>) -> tensor<1x3x3x2xf32> {
  %v = arith.constant 0.0 : f32
  %p = tensor.pad %x low[0, 1, 1, 0] high[0, 1, 1, 0] {
  ^bb0(%n: index, %h: index, %w: index, %c: index):
    tensor.yield %v : f32
  } : tensor<1x4x4x2xf32> to tensor<1x6x6x2xf32>
  %r = pool.pool2d avg channels_last kernel = [2, 2] strides = [2, 2] divisor = padded
    ins(%p : tensor<1x6x6x2xf32>) outs(%y : tensor<1x3x3x2xf32>) -> tensor<1x3x3x2xf32>
  return %r : tensor<1x3x3x2xf32>
}

// CHECK-LABEL: @zero_before_lp(
// CHECK-NEXT: pad_begin = [1, 1] pad_end = [1, 1] ins(%arg0 :
func.func @zero_before_lp(%x: tensor<1x4x4x2xf32>, %y: tensor<1x3x3x2xf32>) -> tensor<1x3x3x2xf32> {
  %v = arith.constant 0.0 : f32
  %p = tensor.pad %x low[0, 1, 1, 0] high[0, 1, 1, 0] {
  ^bb0(%n: index, %h: index, %w: index, %c: index):
    tensor.yield %v : f32
  } : tensor<1x4x4x2xf32> to tensor<1x6x6x2xf32>
  %r = pool.pool2d lp channels_last kernel = [2, 2] strides = [2, 2]
    ins(%p : tensor<1x6x6x2xf32>) outs(%y : tensor<1x3x3x2xf32>) -> tensor<1x3x3x2xf32>
  return %r : tensor<1x3x3x2xf32>
}

// CHECK-LABEL: @zero_point_before_a_sum(
// CHECK-NEXT: pad_begin = [1, 1] pad_end = [1, 1] divisor = 1 input_zero_point = -5 ins(%arg0 :
func.func @zero_point_before_a_sum(%x: tensor<1x4x4x2xi8>, %y: tensor<1x3x3x2xi8>) -> tensor<1x3x3x2xi8> {
  %v = arith.constant -5 : i8
  %p = tensor.pad %x low[0, 1, 1, 0] high[0, 1, 1, 0] {
  ^bb0(%n: index, %h: index, %w: index, %c: index):
    tensor.yield %v : i8
  } : tensor<1x4x4x2xi8> to tensor<1x6x6x2xi8>
  %r = pool.pool2d avg channels_last kernel = [2, 2] strides = [2, 2] divisor = 1 input_zero_point = -5
    ins(%p : tensor<1x6x6x2xi8>) outs(%y : tensor<1x3x3x2xi8>) -> tensor<1x3x3x2xi8>
  return %r : tensor<1x3x3x2xi8>
}

// CHECK-LABEL: @pads_add_up(
// CHECK-NEXT: pad_begin = [3, 1] pad_end = [1, 1] ins(%arg0 :
func.func @pads_add_up(%x: tensor<1x4x4x2xf32>, %y: tensor<1x4x3x2xf32>) -> tensor<1x4x3x2xf32> {
  %v = arith.constant 0xFF800000 : f32
  %p = tensor.pad %x low[0, 1, 1, 0] high[0, 1, 1, 0] {
  ^bb0(%n: index, %h: index, %w: index, %c: index):
    tensor.yield %v : f32
  } : tensor<1x4x4x2xf32> to tensor<1x6x6x2xf32>
  %r = pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2] pad_begin = [2, 0]
    ins(%p : tensor<1x6x6x2xf32>) outs(%y : tensor<1x4x3x2xf32>) -> tensor<1x4x3x2xf32>
  return %r : tensor<1x4x3x2xf32>
}
