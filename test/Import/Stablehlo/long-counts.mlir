// The work of reading a divisor does not grow with the window times the result.

// RUN: pool-opt %s --allow-unregistered-dialect --pool-import-network | FileCheck %s

!x = tensor<1x1000000x1xf32>
!s = tensor<f32>

// CHECK-LABEL: @counts_ones
// CHECK: pool.pool2d avg
// CHECK-NOT: stablehlo.divide
// CHECK: return
func.func @counts_ones(%x: !x) -> !x {
  %ones = "stablehlo.constant"() <{value = dense<1.0> : !x}> : () -> !x
  %sums = func.call @sums(%x) : (!x) -> !x
  %counts = func.call @sums(%ones) : (!x) -> !x
  %y = "stablehlo.divide"(%sums, %counts) : (!x, !x) -> !x
  return %y : !x
}

// These counts would have to be added tap by tap, so the division stays.
// CHECK-LABEL: @counts_twos_around_ones
// CHECK: stablehlo.divide
func.func @counts_twos_around_ones(%x: !x) -> !x {
  %ones = "stablehlo.constant"() <{value = dense<1.0> : tensor<1x999998x1xf32>}> : () -> tensor<1x999998x1xf32>
  %two = "stablehlo.constant"() <{value = dense<2.0> : !s}> : () -> !s
  %weights = "stablehlo.pad"(%ones, %two) <{edge_padding_low = array<i64: 0, 1, 0>, edge_padding_high = array<i64: 0, 1, 0>,
      interior_padding = array<i64: 0, 0, 0>}> : (tensor<1x999998x1xf32>, !s) -> !x
  %sums = func.call @sums(%x) : (!x) -> !x
  %counts = func.call @sums(%weights) : (!x) -> !x
  %y = "stablehlo.divide"(%sums, %counts) : (!x, !x) -> !x
  return %y : !x
}

func.func private @sums(%x: !x) -> !x {
  %zero = "stablehlo.constant"() <{value = dense<0.0> : !s}> : () -> !s
  %y = "stablehlo.reduce_window"(%x, %zero) <{window_dimensions = array<i64: 1, 20001, 1>,
      padding = dense<[[0, 0], [10000, 10000], [0, 0]]> : tensor<3x2xi64>}> ({
  ^bb0(%a: !s, %b: !s):
    %sum = "stablehlo.add"(%a, %b) : (!s, !s) -> !s
    "stablehlo.return"(%sum) : (!s) -> ()
  }) : (!x, !s) -> !x
  return %y : !x
}
