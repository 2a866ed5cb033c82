// RUN: pool-opt %s --allow-unregistered-dialect --convert-stablehlo-to-pool=remarks \
// RUN:   --verify-diagnostics | FileCheck %s --implicit-check-not=\"stablehlo.

!s = tensor<f32>
!x = tensor<2x7x4xf32>
!y = tensor<2x4x4xf32>

// CHECK-LABEL: @average_by_a_pooling_of_ones
// CHECK: pool.pool2d avg channels_last kernel = [1, 3] strides = [1, 2] pad_begin = [0, 1] pad_end = [0, 1] ins
// CHECK-NOT: pool.pool2d
func.func @average_by_a_pooling_of_ones(%x: !x) -> !y {
  %zero = "stablehlo.constant"() {value = dense<0.0> : !s} : () -> !s
  %ones = "stablehlo.constant"() {value = dense<1.0> : !x} : () -> !x
  %counts = "stablehlo.reduce_window"(%ones, %zero) <{window_dimensions = array<i64: 1, 3, 1>, window_strides = array<i64: 1, 2, 1>,
    padding = dense<[[0, 0], [1, 1], [0, 0]]> : tensor<3x2xi64>}> ({
  ^bb0(%a: !s, %b: !s):
    %r = "stablehlo.add"(%a, %b) : (!s, !s) -> !s
    "stablehlo.return"(%r) : (!s) -> ()
  }) : (!x, !s) -> !y
  %sum = "stablehlo.reduce_window"(%x, %zero) <{window_dimensions = array<i64: 1, 3, 1>, window_strides = array<i64: 1, 2, 1>,
    padding = dense<[[0, 0], [1, 1], [0, 0]]> : tensor<3x2xi64>}> ({
  ^bb0(%a: !s, %b: !s):
    %r = "stablehlo.add"(%a, %b) : (!s, !s) -> !s
    "stablehlo.return"(%r) : (!s) -> ()
  }) : (!x, !s) -> !y
  %y = "stablehlo.divide"(%sum, %counts) : (!y, !y) -> !y
  return %y : !y
}

// CHECK-LABEL: @gradient_of_an_average
// CHECK: pool.pool2d_grad avg channels_last kernel = [1, 3] strides = [1, 2] pad_begin = [0, 1] pad_end = [0, 1] divisor = 3 ins
func.func @gradient_of_an_average(%dy: !y) -> !x {
  %zero = "stablehlo.constant"() {value = dense<0.0> : !s} : () -> !s
  %taps = "stablehlo.constant"() {value = dense<3.0> : !y} : () -> !y
  %shares = "stablehlo.divide"(%dy, %taps) : (!y, !y) -> !y
  %spread = "stablehlo.pad"(%shares, %zero) <{edge_padding_low = array<i64: 0, 1, 0>,
    edge_padding_high = array<i64: 0, 1, 0>, interior_padding = array<i64: 0, 1, 0>}> : (!y, !s) -> tensor<2x9x4xf32>
  %dx = "stablehlo.reduce_window"(%spread, %zero) <{window_dimensions = array<i64: 1, 3, 1>}> ({
  ^bb0(%a: !s, %b: !s):
    %r = "stablehlo.add"(%a, %b) : (!s, !s) -> !s
    "stablehlo.return"(%r) : (!s) -> ()
  }) : (tensor<2x9x4xf32>, !s) -> !x
  return %dx : !x
}

// CHECK-LABEL: @gradient_of_a_padded_min
// CHECK: pool.pool2d_grad min channels_last kernel = [1, 3] strides = [1, 2] pad_begin = [0, 1] pad_end = [0, 1] ins
func.func @gradient_of_a_padded_min(%x: !x, %dy: !y) -> !x {
  %zero = "stablehlo.constant"() {value = dense<0.0> : !s} : () -> !s
  %highest = "stablehlo.constant"() {value = dense<0x7F800000> : !s} : () -> !s
  %p = "stablehlo.pad"(%x, %highest) <{edge_padding_low = array<i64: 0, 1, 0>,
    edge_padding_high = array<i64: 0, 1, 0>, interior_padding = array<i64: 0, 0, 0>}> : (!x, !s) -> tensor<2x9x4xf32>
  %dp = "stablehlo.select_and_scatter"(%p, %dy, %zero) <{window_dimensions = array<i64: 1, 3, 1>, window_strides = array<i64: 1, 2, 1>}> ({
  ^bb0(%a: !s, %b: !s):
    %r = "stablehlo.compare"(%a, %b) {comparison_direction = #stablehlo<comparison_direction LE>} : (!s, !s) -> tensor<i1>
    "stablehlo.return"(%r) : (tensor<i1>) -> ()
  }, {
  ^bb0(%a: !s, %b: !s):
    %r = "stablehlo.add"(%a, %b) : (!s, !s) -> !s
    "stablehlo.return"(%r) : (!s) -> ()
  }) : (tensor<2x9x4xf32>, !y, !s) -> tensor<2x9x4xf32>
  %dx = "stablehlo.slice"(%dp) <{start_indices = array<i64: 0, 1, 0>, limit_indices = array<i64: 2, 8, 4>,
    strides = array<i64: 1, 1, 1>}> : (tensor<2x9x4xf32>) -> !x
  return %dx : !x
}

// CHECK-LABEL: @unsigned_global_max_before_another_op
// CHECK: tensor.bitcast %arg0
// CHECK: pool.pool2d max channels_last kernel = [5, 6] strides = [1, 1] unsigned
// CHECK: "stablehlo.popcnt"
func.func @unsigned_global_max_before_another_op(%x: tensor<2x5x6x3xui8>) -> tensor<2x3xui8> {
  %zero = "stablehlo.constant"() {value = dense<0> : tensor<ui8>} : () -> tensor<ui8>
  %y = "stablehlo.reduce"(%x, %zero) <{dimensions = array<i64: 1, 2>}> ({
  ^bb0(%a: tensor<ui8>, %b: tensor<ui8>):
    %r = "stablehlo.maximum"(%a, %b) : (tensor<ui8>, tensor<ui8>) -> tensor<ui8>
    "stablehlo.return"(%r) : (tensor<ui8>) -> ()
  }) : (tensor<2x5x6x3xui8>, tensor<ui8>) -> tensor<2x3xui8>
  %z = "stablehlo.popcnt"(%y) : (tensor<2x3xui8>) -> tensor<2x3xui8>
  return %z : tensor<2x3xui8>
}
