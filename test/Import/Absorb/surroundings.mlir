// RUN: pool-opt %s --convert-tosa-to-pool=remarks --verify-diagnostics \
// RUN:   | FileCheck %s --implicit-check-not=tosa.pad --implicit-check-not=transpose \
// RUN:     --implicit-check-not=tosa.slice

!nchw = tensor<1x3x6x6xf32>
!nhwc = tensor<1x6x6x3xf32>
!padded = tensor<1x8x8x3xf32>
!one = tensor<1xf32>

// The explicit pad counts, and TOSA's own is overhang.
// CHECK-LABEL: @ceil_mode_between_transpositions
// CHECK: pool.pool2d avg channels_first kernel = [3, 3] strides = [2, 2] pad_begin = [1, 1] pad_end = [1, 1] rounding = ceil divisor = padded ins(%arg0
// CHECK-NEXT: return
func.func @ceil_mode_between_transpositions(%x: !nchw) -> tensor<1x3x4x4xf32> {
  %zero = "tosa.const"() {values = dense<0.0> : !one} : () -> !one
  %pads = tosa.const_shape {values = dense<[0, 0, 1, 1, 1, 1, 0, 0]> : tensor<8xindex>} : () -> !tosa.shape<8>
  %a = tosa.transpose %x {perms = array<i32: 0, 2, 3, 1>} : (!nchw) -> !nhwc
  %b = tosa.pad %a, %pads, %zero : (!nhwc, !tosa.shape<8>, !one) -> !padded
  %c = tosa.avg_pool2d %b, %zero, %zero {acc_type = f32, kernel = array<i64: 3, 3>, stride = array<i64: 2, 2>, pad = array<i64: 0, 1, 0, 1>}
    : (!padded, !one, !one) -> tensor<1x4x4x3xf32>
  %y = tosa.transpose %c {perms = array<i32: 0, 3, 1, 2>} : (tensor<1x4x4x3xf32>) -> tensor<1x3x4x4xf32>
  return %y : tensor<1x3x4x4xf32>
}

// CHECK-LABEL: @zeros_before_an_average_and_a_max
// CHECK-NOT: tosa.pad
// CHECK: pool.pool2d avg {{.*}} pad_begin = [1, 1] pad_end = [1, 1] divisor = kernel ins(%arg0
// CHECK: pool.pool2d max channels_last kernel = [3, 3] strides = [1, 1] {{.*}} pad_mode = constant pad_value = 0.0 ins(%arg0
func.func @zeros_before_an_average_and_a_max(%x: !nhwc) -> (!nhwc, !nhwc) {
  %zero = "tosa.const"() {values = dense<0.0> : !one} : () -> !one
  %pads = tosa.const_shape {values = dense<[0, 0, 1, 1, 1, 1, 0, 0]> : tensor<8xindex>} : () -> !tosa.shape<8>
  %p = tosa.pad %x, %pads, %zero : (!nhwc, !tosa.shape<8>, !one) -> !padded
  %y = tosa.avg_pool2d %p, %zero, %zero {acc_type = f32, kernel = array<i64: 3, 3>, stride = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>}
    : (!padded, !one, !one) -> !nhwc
  %z = tosa.max_pool2d %p {kernel = array<i64: 3, 3>, stride = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>} : (!padded) -> !nhwc
  return %y, %z : !nhwc, !nhwc
}

// CHECK-LABEL: @zeros_before_a_padded_max
// CHECK: %[[P:.*]] = tosa.pad
// CHECK: pool.pool2d max {{.*}} pad_end = [1, 1] ins(%[[P]]
func.func @zeros_before_a_padded_max(%x: !nhwc) -> !padded {
  %zero = "tosa.const"() {values = dense<0.0> : !one} : () -> !one
  %pads = tosa.const_shape {values = dense<[0, 0, 1, 1, 1, 1, 0, 0]> : tensor<8xindex>} : () -> !tosa.shape<8>
  // expected-remark @below {{the pad stays beside the pool op: its value can change a window's result}}
  %p = tosa.pad %x, %pads, %zero : (!nhwc, !tosa.shape<8>, !one) -> !padded
  %y = tosa.max_pool2d %p {kernel = array<i64: 3, 3>, stride = array<i64: 1, 1>, pad = array<i64: 1, 1, 1, 1>} : (!padded) -> !padded
  return %y : !padded
}

// CHECK-LABEL: @transpositions_around_two_poolings
// CHECK: %[[A:.*]] = pool.pool2d max channels_first {{.*}} ins(%arg0
// CHECK: pool.pool2d max channels_first {{.*}} ins(%[[A]]
func.func @transpositions_around_two_poolings(%x: !nchw) -> !nchw {
  %a = tosa.transpose %x {perms = array<i32: 0, 2, 3, 1>} : (!nchw) -> !nhwc
  %b = tosa.max_pool2d %a {kernel = array<i64: 3, 3>, stride = array<i64: 1, 1>, pad = array<i64: 1, 1, 1, 1>} : (!nhwc) -> !nhwc
  %c = tosa.max_pool2d %b {kernel = array<i64: 3, 3>, stride = array<i64: 1, 1>, pad = array<i64: 1, 1, 1, 1>} : (!nhwc) -> !nhwc
  %y = tosa.transpose %c {perms = array<i32: 0, 3, 1, 2>} : (!nhwc) -> !nchw
  return %y : !nchw
}

// CHECK-LABEL: @one_transposition
// CHECK: %[[A:.*]] = tosa.transpose
// CHECK: pool.pool2d max channels_last {{.*}} ins(%[[A]]
func.func @one_transposition(%x: !nchw) -> !nhwc {
  // expected-remark @below {{the transposition stays beside the pool op}}
  %a = tosa.transpose %x {perms = array<i32: 0, 2, 3, 1>} : (!nchw) -> !nhwc
  %y = tosa.max_pool2d %a {kernel = array<i64: 3, 3>, stride = array<i64: 1, 1>, pad = array<i64: 1, 1, 1, 1>} : (!nhwc) -> !nhwc
  return %y : !nhwc
}

// The first windows do not reach the cut, and the second would read past it.
// CHECK-LABEL: @slices
// CHECK: %[[S:.*]] = tosa.slice
// CHECK: pool.pool2d max {{.*}} ins(%arg0
// CHECK: pool.pool2d max {{.*}} ins(%[[S]]
func.func @slices(%x: tensor<1x7x7x3xf32>) -> (tensor<1x3x3x3xf32>, tensor<1x3x3x3xf32>) {
  %start = tosa.const_shape {values = dense<0> : tensor<4xindex>} : () -> !tosa.shape<4>
  %size = tosa.const_shape {values = dense<[1, 6, 6, 3]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %a = tosa.slice %x, %start, %size : (tensor<1x7x7x3xf32>, !tosa.shape<4>, !tosa.shape<4>) -> !nhwc
  %y = tosa.max_pool2d %a {kernel = array<i64: 2, 2>, stride = array<i64: 2, 2>, pad = array<i64: 0, 0, 0, 0>} : (!nhwc) -> tensor<1x3x3x3xf32>
  %z = tosa.max_pool2d %a {kernel = array<i64: 3, 3>, stride = array<i64: 2, 2>, pad = array<i64: 0, 1, 0, 1>} : (!nhwc) -> tensor<1x3x3x3xf32>
  return %y, %z : tensor<1x3x3x3xf32>, tensor<1x3x3x3xf32>
}

// CHECK-LABEL: @mean_by_a_reciprocal
// CHECK: pool.pool2d avg channels_first kernel = [6, 6] {{.*}}ins(%arg0
// CHECK-NEXT: return
func.func @mean_by_a_reciprocal(%x: !nchw) -> tensor<1x3x1x1xf32> {
  %shift = "tosa.const"() {values = dense<0> : tensor<1xi8>} : () -> tensor<1xi8>
  %share = "tosa.const"() {values = dense<0.027777778> : tensor<1x1x1x1xf32>} : () -> tensor<1x1x1x1xf32>
  %a = tosa.reduce_sum %x {axis = 3 : i32} : (!nchw) -> tensor<1x3x6x1xf32>
  %b = tosa.reduce_sum %a {axis = 2 : i32} : (tensor<1x3x6x1xf32>) -> tensor<1x3x1x1xf32>
  %y = tosa.mul %b, %share, %shift : (tensor<1x3x1x1xf32>, tensor<1x1x1x1xf32>, tensor<1xi8>) -> tensor<1x3x1x1xf32>
  return %y : tensor<1x3x1x1xf32>
}

// CHECK-LABEL: @chain_of_two_kinds
// CHECK-NOT: pool.
func.func @chain_of_two_kinds(%x: !nchw) -> tensor<1x3x1x1xf32> {
  // expected-remark @below {{not an image's spatial axes}}
  %a = tosa.reduce_sum %x {axis = 3 : i32} : (!nchw) -> tensor<1x3x6x1xf32>
  // expected-remark @below {{not an image's spatial axes}}
  %y = tosa.reduce_max %a {axis = 2 : i32} : (tensor<1x3x6x1xf32>) -> tensor<1x3x1x1xf32>
  return %y : tensor<1x3x1x1xf32>
}
