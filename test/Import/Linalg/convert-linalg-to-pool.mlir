// RUN: pool-opt %s --convert-linalg-to-pool \
// RUN:   | FileCheck %s --implicit-check-not=linalg.pooling --implicit-check-not=linalg.fill \
// RUN:     --implicit-check-not=tensor.pad --implicit-check-not=arith.divf

!in = tensor<1x2x4x4xf32>
!padded = tensor<1x2x5x5xf32>
!out = tensor<1x2x2x2xf32>
!window = tensor<3x3xf32>
#same = affine_map<(n, c, h, w) -> (n, c, h, w)>

// CHECK-LABEL: @lowest_finite_value
// CHECK: %[[Y:.*]] = pool.pool2d max channels_first kernel = [3, 3] strides = [2, 2] pad_begin = [1, 0] pad_end = [0, 1] ins(%arg0
// CHECK: %[[LOWEST:.*]] = arith.constant -3.40282347E+38
// CHECK: linalg.generic {{.*}} outs(%[[Y]]
// CHECK: arith.maximumf %{{.*}}, %[[LOWEST]]
func.func @lowest_finite_value(%x: !in, %k: !window, %old: !out) -> !out {
  %lowest = arith.constant -3.40282347E+38 : f32
  %p = tensor.pad %x low[0, 0, 1, 0] high[0, 0, 0, 1] {
  ^bb0(%n: index, %c: index, %h: index, %w: index):
    tensor.yield %lowest : f32
  } : !in to !padded
  %init = linalg.fill ins(%lowest : f32) outs(%old : !out) -> !out
  %y = linalg.pooling_nchw_max {strides = dense<2> : vector<2xi64>} ins(%p, %k : !padded, !window) outs(%init : !out) -> !out
  return %y : !out
}

// CHECK-LABEL: @pad_that_can_win
// CHECK-NOT: tensor.pad
// CHECK: pool.pool2d max {{.*}} pad_begin = [1, 0] pad_end = [0, 1] pad_mode = constant pad_value = 0.0 ins(%arg0
// CHECK-NEXT: return
func.func @pad_that_can_win(%x: !in, %k: !window) -> !out {
  %zero = arith.constant 0.0 : f32
  %p = tensor.pad %x low[0, 0, 1, 0] high[0, 0, 0, 1] {
  ^bb0(%n: index, %c: index, %h: index, %w: index):
    tensor.yield %zero : f32
  } : !in to !padded
  %init = arith.constant dense<0xFF800000> : !out
  %y = linalg.pooling_nchw_max {strides = dense<2> : vector<2xi64>} ins(%p, %k : !padded, !window) outs(%init : !out) -> !out
  return %y : !out
}

// CHECK-LABEL: @division_in_a_generic
// CHECK: pool.pool2d avg {{.*}} divisor = 9
// CHECK-NEXT: return
func.func @division_in_a_generic(%x: !in, %k: !window, %old: !out) -> !out {
  %nine = arith.constant 9.0 : f32
  %init = arith.constant dense<0.0> : !out
  %sum = linalg.pooling_nchw_sum ins(%x, %k : !in, !window) outs(%init : !out) -> !out
  %y = linalg.generic {indexing_maps = [#same, #same], iterator_types = ["parallel", "parallel", "parallel", "parallel"]}
    ins(%sum : !out) outs(%old : !out) {
  ^bb0(%each: f32, %unused: f32):
    %mean = arith.divf %each, %nine : f32
    linalg.yield %mean : f32
  } -> !out
  return %y : !out
}

// CHECK-LABEL: @transposing_division
// CHECK: pool.pool2d avg {{.*}} divisor = 1 ins
// CHECK: arith.divf
func.func @transposing_division(%x: !in, %k: !window, %old: !out) -> !out {
  %nine = arith.constant 9.0 : f32
  %init = arith.constant dense<0.0> : !out
  %sum = linalg.pooling_nchw_sum ins(%x, %k : !in, !window) outs(%init : !out) -> !out
  %y = linalg.generic {indexing_maps = [affine_map<(n, c, h, w) -> (n, c, w, h)>, #same],
                       iterator_types = ["parallel", "parallel", "parallel", "parallel"]}
    ins(%sum : !out) outs(%old : !out) {
  ^bb0(%each: f32, %unused: f32):
    %mean = arith.divf %each, %nine : f32
    linalg.yield %mean : f32
  } -> !out
  return %y : !out
}

// CHECK-LABEL: @sum_with_another_user
// CHECK: pool.pool2d avg {{.*}} divisor = 1 ins
// CHECK: arith.divf
func.func @sum_with_another_user(%x: !in, %k: !window) -> (!out, !out) {
  %nine = arith.constant dense<9.0> : !out
  %init = arith.constant dense<0.0> : !out
  %sum = linalg.pooling_nchw_sum ins(%x, %k : !in, !window) outs(%init : !out) -> !out
  %y = arith.divf %sum, %nine : !out
  return %y, %sum : !out, !out
}

// CHECK-LABEL: @oversized_1d
// CHECK: tensor.extract_slice %arg0[0, 0, 0] [1, 5, 3]
// CHECK: tensor.expand_shape
// CHECK: pool.pool2d min channels_last kernel = [1, 2] strides = [1, 1] dilations = [1, 3] unsigned
// CHECK-NEXT: tensor.collapse_shape
// CHECK-NEXT: return
func.func @oversized_1d(%x: tensor<1x9x3xi8>, %k: tensor<2xi8>) -> tensor<1x2x3xi8> {
  %init = arith.constant dense<255> : tensor<1x2x3xi8>
  %y = linalg.pooling_nwc_min_unsigned {dilations = dense<3> : vector<1xi64>}
    ins(%x, %k : tensor<1x9x3xi8>, tensor<2xi8>) outs(%init : tensor<1x2x3xi8>) -> tensor<1x2x3xi8>
  return %y : tensor<1x2x3xi8>
}
