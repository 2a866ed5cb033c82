// A max pool and its gradient, in the generic form that JAX prints.
!s = tensor<f32>
!x = tensor<1x8x8x16xf32>
!y = tensor<1x4x4x16xf32>

func.func private @zero() -> !s {
  %zero = "stablehlo.constant"() {value = dense<0.0> : !s} : () -> !s
  return %zero : !s
}

func.func @f(%x: !x, %dy: !y) -> (!y, !x) {
  %lowest = "stablehlo.constant"() {value = dense<0xFF800000> : !s} : () -> !s
  %y = "stablehlo.reduce_window"(%x, %lowest) <{
    window_dimensions = array<i64: 1, 3, 3, 1>, window_strides = array<i64: 1, 2, 2, 1>,
    padding = dense<[[0, 0], [0, 1], [0, 1], [0, 0]]> : tensor<4x2xi64>}> ({
  ^bb0(%a: !s, %b: !s):
    %r = "stablehlo.maximum"(%a, %b) : (!s, !s) -> !s
    "stablehlo.return"(%r) : (!s) -> ()
  }) : (!x, !s) -> !y
  %zero = call @zero() : () -> !s
  %dx = "stablehlo.select_and_scatter"(%x, %dy, %zero) <{
    window_dimensions = array<i64: 1, 3, 3, 1>, window_strides = array<i64: 1, 2, 2, 1>,
    padding = dense<[[0, 0], [0, 1], [0, 1], [0, 0]]> : tensor<4x2xi64>}> ({
  ^bb0(%a: !s, %b: !s):
    %r = "stablehlo.compare"(%a, %b) {comparison_direction = #stablehlo<comparison_direction GE>} : (!s, !s) -> tensor<i1>
    "stablehlo.return"(%r) : (tensor<i1>) -> ()
  }, {
  ^bb0(%a: !s, %b: !s):
    %r = "stablehlo.add"(%a, %b) : (!s, !s) -> !s
    "stablehlo.return"(%r) : (!s) -> ()
  }) : (!x, !y, !s) -> !x
  return %y, %dx : !y, !x
}
