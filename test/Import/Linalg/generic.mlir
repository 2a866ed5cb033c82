// RUN: pool-opt %s --convert-linalg-to-pool=remarks --verify-diagnostics \
// RUN:   | FileCheck %s --implicit-check-not=linalg.fill --implicit-check-not=arith.divf

#window = affine_map<(w, c, j) -> (j)>
#result = affine_map<(w, c, j) -> (w, c)>
#row = {indexing_maps = [affine_map<(w, c, j) -> (w * 2 + j * 3, c)>, #window, #result],
        iterator_types = ["parallel", "parallel", "reduction"]}
!x = tensor<10x5xf32>
!y = tensor<4x5xf32>
!k = tensor<2xf32>

// CHECK-LABEL: @no_batch_and_a_start_from_a_table
// CHECK: tensor.expand_shape %arg0 {{.*}} into tensor<1x1x10x5xf32>
// CHECK: pool.pool2d min channels_last kernel = [1, 2] strides = [1, 2] dilations = [1, 3] ins
// CHECK-NEXT: tensor.collapse_shape
// CHECK-NEXT: return
func.func @no_batch_and_a_start_from_a_table(%x: !x, %k: !k) -> !y {
  %table = arith.constant dense<[0.0, 0x7F800000]> : tensor<2xf32>
  %one = arith.constant 1 : index
  %highest = tensor.extract %table[%one] : tensor<2xf32>
  %start = tensor.splat %highest : !y
  %y = linalg.generic #row ins(%x, %k : !x, !k) outs(%start : !y) {
  ^bb0(%tap: f32, %unused: f32, %least: f32):
    %next = arith.minimumf %tap, %least : f32
    linalg.yield %next : f32
  } -> !y
  return %y : !y
}

// A window of NaNs gives the start value, and not NaN.
// CHECK-LABEL: @comparison_that_skips_nan
// CHECK: pool.pool2d max {{.*}} nan = ignore
// CHECK: arith.maxnumf
func.func @comparison_that_skips_nan(%x: !x, %k: !k) -> !y {
  %start = arith.constant dense<0xFF800000> : !y
  %y = linalg.generic #row ins(%x, %k : !x, !k) outs(%start : !y) {
  ^bb0(%tap: f32, %unused: f32, %best: f32):
    %wins = arith.cmpf ogt, %tap, %best : f32
    %next = arith.select %wins, %tap, %best : f32
    linalg.yield %next : f32
  } -> !y
  return %y : !y
}

// CHECK-LABEL: @bodies_that_only_resemble
// CHECK-NOT: pool.
func.func @bodies_that_only_resemble(%x: !x, %k: !k) -> (!y, !y, !y) {
  %start = arith.constant dense<0.0> : !y
  // expected-remark @below {{the body is not one max, min or sum of the taps}}
  %forgets_nan = linalg.generic #row ins(%x, %k : !x, !k) outs(%start : !y) {
  ^bb0(%tap: f32, %unused: f32, %best: f32):
    %stays = arith.cmpf ogt, %best, %tap : f32
    %next = arith.select %stays, %best, %tap : f32
    linalg.yield %next : f32
  } -> !y
  // expected-remark @below {{the body is not one max, min or sum of the taps}}
  %weighted = linalg.generic #row ins(%x, %k : !x, !k) outs(%start : !y) {
  ^bb0(%tap: f32, %weight: f32, %sum: f32):
    %product = arith.mulf %tap, %weight : f32
    %next = arith.addf %sum, %product : f32
    linalg.yield %next : f32
  } -> !y
  // expected-remark @below {{the taps are changed before they are reduced}}
  %squares = linalg.generic #row ins(%x, %k : !x, !k) outs(%start : !y) {
  ^bb0(%tap: f32, %unused: f32, %sum: f32):
    %square = arith.mulf %tap, %tap : f32
    %next = arith.addf %sum, %square : f32
    linalg.yield %next : f32
  } -> !y
  return %forgets_nan, %weighted, %squares : !y, !y, !y
}

// CHECK-LABEL: @diagonal_window
// CHECK-NOT: pool.
func.func @diagonal_window(%x: tensor<5x6xf32>, %k: !k) -> !y {
  %start = arith.constant dense<0.0> : !y
  // expected-remark @below {{the input is not read in windows, one for each result}}
  %y = linalg.generic {indexing_maps = [affine_map<(w, c, j) -> (w + j, c + j)>, #window, #result],
                       iterator_types = ["parallel", "parallel", "reduction"]}
    ins(%x, %k : tensor<5x6xf32>, !k) outs(%start : !y) {
  ^bb0(%tap: f32, %unused: f32, %sum: f32):
    %next = arith.addf %sum, %tap : f32
    linalg.yield %next : f32
  } -> !y
  return %y : !y
}

// CHECK-LABEL: @mean_of_bf16_in_f32
// CHECK: pool.pool2d avg channels_first kernel = [6, 7] strides = [1, 1] ins(%arg0
// CHECK-NOT: arith.truncf
func.func @mean_of_bf16_in_f32(%x: tensor<2x3x6x7xbf16>) -> tensor<2x3xbf16> {
  %start = arith.constant dense<0.0> : tensor<2x3xf32>
  %sum = linalg.reduce ins(%x : tensor<2x3x6x7xbf16>) outs(%start : tensor<2x3xf32>) dimensions = [2, 3]
    (%tap: bf16, %so_far: f32) {
      %wide = arith.extf %tap : bf16 to f32
      %next = arith.addf %so_far, %wide : f32
      linalg.yield %next : f32
    }
  %count = arith.constant dense<42.0> : tensor<2x3xf32>
  %mean = arith.divf %sum, %count : tensor<2x3xf32>
  %y = arith.truncf %mean : tensor<2x3xf32> to tensor<2x3xbf16>
  return %y : tensor<2x3xbf16>
}

// CHECK-LABEL: @other_axes
// CHECK-NOT: pool.
func.func @other_axes(%x: tensor<2x3x4x5xf32>) -> (tensor<2x3x4xf32>, tensor<2xf32>) {
  %rows = arith.constant dense<0xFF800000> : tensor<2x3x4xf32>
  // expected-remark @below {{the reduced dimensions are not an image's spatial axes}}
  %y = linalg.reduce { arith.maximumf } ins(%x : tensor<2x3x4x5xf32>) outs(%rows : tensor<2x3x4xf32>) dimensions = [3]
  %samples = arith.constant dense<0.0> : tensor<2xf32>
  // expected-remark @below {{the reduced dimensions are not an image's spatial axes}}
  %z = linalg.reduce { arith.addf } ins(%x : tensor<2x3x4x5xf32>) outs(%samples : tensor<2xf32>) dimensions = [1, 2, 3]
  return %y, %z : tensor<2x3x4xf32>, tensor<2xf32>
}

// The same reduction is global pooling if its result is not spread out again.
// CHECK-LABEL: @layer_norm
// CHECK-NOT: pool.
func.func @layer_norm(%x: tensor<2x3x4xf32>) -> tensor<2x3x4xf32> {
  %start = arith.constant dense<0.0> : tensor<2xf32>
  %sum = linalg.reduce { arith.addf } ins(%x : tensor<2x3x4xf32>) outs(%start : tensor<2xf32>) dimensions = [1, 2]
  %spread = linalg.broadcast ins(%sum : tensor<2xf32>) outs(%x : tensor<2x3x4xf32>) dimensions = [1, 2]
  %y = arith.subf %x, %spread : tensor<2x3x4xf32>
  return %y : tensor<2x3x4xf32>
}
