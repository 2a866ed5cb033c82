// RUN: pool-opt %s --allow-unregistered-dialect --convert-stablehlo-to-pool=remarks --verify-diagnostics -o %t
// RUN: pool-opt %s --allow-unregistered-dialect | diff - %t

!s = tensor<f32>
!x = tensor<2x7x4xf32>
!y = tensor<2x4x4xf32>

func.func @windows(%x: !x, %any: !s) {
  %one = "stablehlo.constant"() {value = dense<1.0> : !s} : () -> !s
  // expected-remark @below {{the sum does not start at zero}}
  %0 = "stablehlo.reduce_window"(%x, %one) <{window_dimensions = array<i64: 1, 3, 1>, window_strides = array<i64: 1, 2, 1>,
    padding = dense<[[0, 0], [1, 1], [0, 0]]> : tensor<3x2xi64>}> ({
  ^bb0(%a: !s, %b: !s):
    %r = "stablehlo.add"(%a, %b) : (!s, !s) -> !s
    "stablehlo.return"(%r) : (!s) -> ()
  }) : (!x, !s) -> !y
  // expected-remark @below {{the start value is not a constant}}
  %1 = "stablehlo.reduce_window"(%x, %any) <{window_dimensions = array<i64: 1, 3, 1>, window_strides = array<i64: 1, 2, 1>,
    padding = dense<[[0, 0], [1, 1], [0, 0]]> : tensor<3x2xi64>}> ({
  ^bb0(%a: !s, %b: !s):
    %r = "stablehlo.maximum"(%a, %b) : (!s, !s) -> !s
    "stablehlo.return"(%r) : (!s) -> ()
  }) : (!x, !s) -> !y
  // expected-remark @below {{the body is not one max, min or sum of the taps}}
  %2 = "stablehlo.reduce_window"(%x, %one) <{window_dimensions = array<i64: 1, 3, 1>, window_strides = array<i64: 1, 2, 1>,
    padding = dense<[[0, 0], [1, 1], [0, 0]]> : tensor<3x2xi64>}> ({
  ^bb0(%a: !s, %b: !s):
    %r = "stablehlo.multiply"(%a, %b) : (!s, !s) -> !s
    "stablehlo.return"(%r) : (!s) -> ()
  }) : (!x, !s) -> !y
  // expected-remark @below {{the input is dilated}}
  %3 = "stablehlo.reduce_window"(%x, %one) <{window_dimensions = array<i64: 1, 3, 1>, window_strides = array<i64: 1, 2, 1>,
    base_dilations = array<i64: 1, 2, 1>}> ({
  ^bb0(%a: !s, %b: !s):
    %r = "stablehlo.maximum"(%a, %b) : (!s, !s) -> !s
    "stablehlo.return"(%r) : (!s) -> ()
  }) : (!x, !s) -> tensor<2x6x4xf32>
  // expected-remark @below {{the result type does not follow from the input}}
  %4 = "stablehlo.reduce_window"(%x, %one) <{window_dimensions = array<i64: 1, 3, 1>, window_strides = array<i64: 1, 2, 1>}> ({
  ^bb0(%a: !s, %b: !s):
    %r = "stablehlo.maximum"(%a, %b) : (!s, !s) -> !s
    "stablehlo.return"(%r) : (!s) -> ()
  }) : (!x, !s) -> !y
  // expected-remark @below {{its operands or attributes are malformed}}
  %5 = "stablehlo.reduce_window"(%x, %one) <{window_dimensions = array<i64: 3>}> ({
  ^bb0(%a: !s, %b: !s):
    %r = "stablehlo.maximum"(%a, %b) : (!s, !s) -> !s
    "stablehlo.return"(%r) : (!s) -> ()
  }) : (!x, !s) -> !y
  return
}

func.func @wrapping_sum(%x: tensor<2x7x4xi8>) {
  %zero = "stablehlo.constant"() {value = dense<0> : tensor<i8>} : () -> tensor<i8>
  // expected-remark @below {{an integer sum wraps}}
  %y = "stablehlo.reduce_window"(%x, %zero) <{window_dimensions = array<i64: 1, 3, 1>, window_strides = array<i64: 1, 2, 1>,
    padding = dense<[[0, 0], [1, 1], [0, 0]]> : tensor<3x2xi64>}> ({
  ^bb0(%a: tensor<i8>, %b: tensor<i8>):
    %r = "stablehlo.add"(%a, %b) : (tensor<i8>, tensor<i8>) -> tensor<i8>
    "stablehlo.return"(%r) : (tensor<i8>) -> ()
  }) : (tensor<2x7x4xi8>, tensor<i8>) -> tensor<2x4x4xi8>
  return
}

func.func @gradients(%x: !x, %dy: !y) {
  %zero = "stablehlo.constant"() {value = dense<0.0> : !s} : () -> !s
  %one = "stablehlo.constant"() {value = dense<1.0> : !s} : () -> !s
  // expected-remark @below {{the selection takes the last of equal taps}}
  %0 = "stablehlo.select_and_scatter"(%x, %dy, %zero) <{window_dimensions = array<i64: 1, 3, 1>, window_strides = array<i64: 1, 2, 1>,
    padding = dense<[[0, 0], [1, 1], [0, 0]]> : tensor<3x2xi64>}> ({
  ^bb0(%a: !s, %b: !s):
    %r = "stablehlo.compare"(%a, %b) {comparison_direction = #stablehlo<comparison_direction GT>} : (!s, !s) -> tensor<i1>
    "stablehlo.return"(%r) : (tensor<i1>) -> ()
  }, {
  ^bb0(%a: !s, %b: !s):
    %r = "stablehlo.add"(%a, %b) : (!s, !s) -> !s
    "stablehlo.return"(%r) : (!s) -> ()
  }) : (!x, !y, !s) -> !x
  // expected-remark @below {{the selection is not of the largest or the smallest tap}}
  %1 = "stablehlo.select_and_scatter"(%x, %dy, %zero) <{window_dimensions = array<i64: 1, 3, 1>, window_strides = array<i64: 1, 2, 1>,
    padding = dense<[[0, 0], [1, 1], [0, 0]]> : tensor<3x2xi64>}> ({
  ^bb0(%a: !s, %b: !s):
    %r = "stablehlo.compare"(%a, %b) {comparison_direction = #stablehlo<comparison_direction GE>,
      compare_type = #stablehlo<comparison_type TOTALORDER>} : (!s, !s) -> tensor<i1>
    "stablehlo.return"(%r) : (tensor<i1>) -> ()
  }, {
  ^bb0(%a: !s, %b: !s):
    %r = "stablehlo.add"(%a, %b) : (!s, !s) -> !s
    "stablehlo.return"(%r) : (!s) -> ()
  }) : (!x, !y, !s) -> !x
  // expected-remark @below {{the scatter does not add}}
  %2 = "stablehlo.select_and_scatter"(%x, %dy, %zero) <{window_dimensions = array<i64: 1, 3, 1>, window_strides = array<i64: 1, 2, 1>,
    padding = dense<[[0, 0], [1, 1], [0, 0]]> : tensor<3x2xi64>}> ({
  ^bb0(%a: !s, %b: !s):
    %r = "stablehlo.compare"(%a, %b) {comparison_direction = #stablehlo<comparison_direction GE>} : (!s, !s) -> tensor<i1>
    "stablehlo.return"(%r) : (tensor<i1>) -> ()
  }, {
  ^bb0(%a: !s, %b: !s):
    %r = "stablehlo.maximum"(%a, %b) : (!s, !s) -> !s
    "stablehlo.return"(%r) : (!s) -> ()
  }) : (!x, !y, !s) -> !x
  // expected-remark @below {{the sum does not start at zero}}
  %3 = "stablehlo.select_and_scatter"(%x, %dy, %one) <{window_dimensions = array<i64: 1, 3, 1>, window_strides = array<i64: 1, 2, 1>,
    padding = dense<[[0, 0], [1, 1], [0, 0]]> : tensor<3x2xi64>}> ({
  ^bb0(%a: !s, %b: !s):
    %r = "stablehlo.compare"(%a, %b) {comparison_direction = #stablehlo<comparison_direction GE>} : (!s, !s) -> tensor<i1>
    "stablehlo.return"(%r) : (tensor<i1>) -> ()
  }, {
  ^bb0(%a: !s, %b: !s):
    %r = "stablehlo.add"(%a, %b) : (!s, !s) -> !s
    "stablehlo.return"(%r) : (!s) -> ()
  }) : (!x, !y, !s) -> !x
  return
}

func.func @dynamic_gradient(%dy: !y) {
  %zero = "stablehlo.constant"() {value = dense<0.0> : !s} : () -> !s
  // expected-remark @below {{a spatial size of the gradient is dynamic}}
  %0 = "stablehlo.reduce_window"(%dy, %zero) <{window_dimensions = array<i64: 1, 3, 1>, base_dilations = array<i64: 1, 2, 1>,
    padding = dense<[[0, 0], [1, 1], [0, 0]]> : tensor<3x2xi64>}> ({
  ^bb0(%a: !s, %b: !s):
    %r = "stablehlo.add"(%a, %b) : (!s, !s) -> !s
    "stablehlo.return"(%r) : (!s) -> ()
  }) : (!y, !s) -> tensor<2x?x4xf32>
  return
}

func.func @too_many_elements(%x: tensor<16x2x1073741823xf32>) {
  %zero = "stablehlo.constant"() {value = dense<0.0> : !s} : () -> !s
  // expected-remark @below {{the input or the output is empty or too large}}
  %0 = "stablehlo.reduce_window"(%x, %zero) <{window_dimensions = array<i64: 1, 2, 1>,
    padding = dense<[[0, 0], [0, 65536], [0, 0]]> : tensor<3x2xi64>}> ({
  ^bb0(%a: !s, %b: !s):
    %r = "stablehlo.add"(%a, %b) : (!s, !s) -> !s
    "stablehlo.return"(%r) : (!s) -> ()
  }) : (tensor<16x2x1073741823xf32>, !s) -> tensor<16x65537x?xf32>
  return
}
