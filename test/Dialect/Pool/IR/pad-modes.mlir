// RUN: pool-opt %s --canonicalize | FileCheck %s
// RUN: pool-opt %s --emit-bytecode | pool-opt --canonicalize | FileCheck %s

// A pad_mode goes where no result depends on it, and stays elsewhere.

!x = tensor<1x8x8x2xf32>
!i = tensor<1x8x8x2xi32>

// CHECK-LABEL: @mirrored_max(
// CHECK: pad_end = [0, 1] ins(
func.func @mirrored_max(%x: !x, %y: !x) -> !x {
  %r = pool.pool2d max channels_last kernel = [1, 3] strides = [1, 1]
    pad_begin = [0, 1] pad_end = [0, 1] pad_mode = reflect
    ins(%x : !x) outs(%y : !x) -> !x
  return %r : !x
}

// CHECK-LABEL: @edge_min(
// CHECK: pad_begin = [0, 2] ins(
func.func @edge_min(%x: !x, %y: !x) -> !x {
  %r = pool.pool2d min channels_last kernel = [1, 3] strides = [1, 1]
    pad_begin = [0, 2] pad_end = [0, 0] pad_mode = edge
    ins(%x : !x) outs(%y : !x) -> !x
  return %r : !x
}

// CHECK-LABEL: @zeros(
// CHECK: divisor = padded ins(
func.func @zeros(%x: !x, %y: !x) -> !x {
  %r = pool.pool2d avg channels_last kernel = [1, 3] strides = [1, 1]
    pad_begin = [0, 1] pad_end = [0, 1] pad_mode = constant
    ins(%x : !x) outs(%y : !x) -> !x
  return %r : !x
}

// CHECK-LABEL: @constant_gradient(
// CHECK: divisor = padded ins(
func.func @constant_gradient(%x: !x, %y: !x) -> !x {
  %r = pool.pool2d_grad avg channels_last kernel = [1, 3] strides = [1, 1]
    pad_begin = [0, 1] pad_end = [0, 1] pad_mode = constant pad_value = 2
    ins(%x : !x) outs(%y : !x) -> !x
  return %r : !x
}

// CHECK-LABEL: @beyond_the_window(
// CHECK: pad_mode = symmetric ins(
func.func @beyond_the_window(%x: !x, %y: !x) -> !x {
  %r = pool.pool2d max channels_last kernel = [1, 3] strides = [1, 1]
    pad_begin = [0, 2] pad_end = [0, 0] pad_mode = symmetric
    ins(%x : !x) outs(%y : !x) -> !x
  return %r : !x
}

// CHECK-LABEL: @wrapped_max(
// CHECK: pad_mode = wrap ins(
func.func @wrapped_max(%x: !x, %y: !x) -> !x {
  %r = pool.pool2d max channels_last kernel = [1, 3] strides = [1, 1]
    pad_begin = [0, 1] pad_end = [0, 1] pad_mode = wrap
    ins(%x : !x) outs(%y : !x) -> !x
  return %r : !x
}

// CHECK-LABEL: @ties(
// CHECK: pad_mode = reflect ins(
func.func @ties(%x: !x, %y: !x, %i: !i) -> (!x, !i) {
  %r, %s = pool.pool2d max channels_last kernel = [1, 3] strides = [1, 1]
    pad_begin = [0, 1] pad_end = [0, 1] pad_mode = reflect
    ins(%x : !x) outs(%y, %i : !x, !i) -> !x, !i
  return %r, %s : !x, !i
}

// CHECK-LABEL: @other_constant(
// CHECK: pad_mode = constant pad_value = 0.5 ins(
func.func @other_constant(%x: !x, %y: !x) -> !x {
  %r = pool.pool2d avg channels_last kernel = [1, 3] strides = [1, 1]
    pad_begin = [0, 1] pad_end = [0, 1] pad_mode = constant pad_value = 0.5
    ins(%x : !x) outs(%y : !x) -> !x
  return %r : !x
}

// CHECK-LABEL: @counted_zeros(
// CHECK: pad_mode = constant nan = ignore min_count = 2 ins(
func.func @counted_zeros(%x: !x, %y: !x) -> !x {
  %r = pool.pool2d avg channels_last kernel = [1, 3] strides = [1, 1]
    pad_begin = [0, 1] pad_end = [0, 1] pad_mode = constant nan = ignore min_count = 2
    ins(%x : !x) outs(%y : !x) -> !x
  return %r : !x
}
