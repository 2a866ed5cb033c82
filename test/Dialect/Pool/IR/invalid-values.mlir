// RUN: pool-opt %s --split-input-file --verify-diagnostics

// Element types and value clauses that the verifier refuses.

func.func @V5_i4(%x: tensor<1x4x4x2xi4>, %y: tensor<1x2x2x2xi4>) {
  // expected-error@+1 {{expected elements of f32, f64, f16, bf16, i1, i8, i16, i32 or i64, found 'i4'}}
  %r = pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2]
    ins(%x : tensor<1x4x4x2xi4>) outs(%y : tensor<1x2x2x2xi4>) -> tensor<1x2x2x2xi4>
  return
}

// -----

func.func @V5_unsigned_type(%x: tensor<1x4x4x2xui8>, %y: tensor<1x2x2x2xui8>) {
  // expected-error@+1 {{i32 or i64, found 'ui8'}}
  %r = pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2]
    ins(%x : tensor<1x4x4x2xui8>) outs(%y : tensor<1x2x2x2xui8>) -> tensor<1x2x2x2xui8>
  return
}

// -----

func.func @V5_mixed_types(%x: tensor<1x4x4x2xf32>, %y: tensor<1x2x2x2xf16>) {
  // expected-error@+1 {{expected the element type 'f32' throughout, found 'f16'}}
  %r = pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2]
    ins(%x : tensor<1x4x4x2xf32>) outs(%y : tensor<1x2x2x2xf16>) -> tensor<1x2x2x2xf16>
  return
}

// -----

func.func @V5_integer_gradient(%dy: tensor<1x2x2x2xi8>, %dx: tensor<1x4x4x2xi8>) {
  // expected-error@+1 {{expected elements of f32, f64, f16 or bf16, found 'i8'}}
  %r = pool.pool2d_grad avg channels_last kernel = [2, 2] strides = [2, 2]
    ins(%dy : tensor<1x2x2x2xi8>) outs(%dx : tensor<1x4x4x2xi8>) -> tensor<1x4x4x2xi8>
  return
}

// -----

func.func @V5_mixed_saved_input(%dy: tensor<1x2x2x2xf32>, %x: tensor<1x4x4x2xf64>, %dx: tensor<1x4x4x2xf32>) {
  // expected-error@+1 {{expected the element type 'f32' throughout, found 'f64'}}
  %r = pool.pool2d_grad max channels_last kernel = [2, 2] strides = [2, 2]
    ins(%dy : tensor<1x2x2x2xf32>) input(%x : tensor<1x4x4x2xf64>) outs(%dx : tensor<1x4x4x2xf32>) -> tensor<1x4x4x2xf32>
  return
}

// -----

func.func @V5_unsigned_float(%x: tensor<1x4x4x2xf32>, %y: tensor<1x2x2x2xf32>) {
  // expected-error@+1 {{expected 'unsigned' only on integers, found it on floats}}
  %r = pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2] unsigned
    ins(%x : tensor<1x4x4x2xf32>) outs(%y : tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xf32>
  return
}

// -----

func.func @V1_p_on_avg(%x: tensor<1x4x4x2xf32>, %y: tensor<1x2x2x2xf32>) {
  // expected-error@+1 {{expected 'p' only on lp, found it on avg}}
  %r = pool.pool2d avg channels_last kernel = [2, 2] strides = [2, 2] p = 2.0
    ins(%x : tensor<1x4x4x2xf32>) outs(%y : tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xf32>
  return
}

// -----

func.func @V1_zero_p(%x: tensor<1x4x4x2xf32>, %y: tensor<1x2x2x2xf32>) {
  // expected-error@+1 {{expected a finite 'p' above 0, found 0}}
  %r = pool.pool2d lp channels_last kernel = [2, 2] strides = [2, 2] p = 0
    ins(%x : tensor<1x4x4x2xf32>) outs(%y : tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xf32>
  return
}

// -----

func.func @V1_infinite_p(%x: tensor<1x4x4x2xf32>, %y: tensor<1x2x2x2xf32>) {
  // expected-error@+1 {{expected a finite 'p' above 0, found INF}}
  %r = pool.pool2d lp channels_last kernel = [2, 2] strides = [2, 2] p = inf
    ins(%x : tensor<1x4x4x2xf32>) outs(%y : tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xf32>
  return
}

// -----

func.func @V1_nan_p(%x: tensor<1x4x4x2xf32>, %y: tensor<1x2x2x2xf32>) {
  // expected-error@+1 {{expected a finite 'p' above 0, found nan}}
  %r = pool.pool2d lp channels_last kernel = [2, 2] strides = [2, 2] p = nan
    ins(%x : tensor<1x4x4x2xf32>) outs(%y : tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xf32>
  return
}

// -----

func.func @V1_integer_p(%x: tensor<1x4x4x2xi8>, %y: tensor<1x2x2x2xi8>) {
  // expected-error@+1 {{expected 'p' to be 2 on integers, found 3}}
  %r = pool.pool2d lp channels_last kernel = [2, 2] strides = [2, 2] p = 3
    ins(%x : tensor<1x4x4x2xi8>) outs(%y : tensor<1x2x2x2xi8>) -> tensor<1x2x2x2xi8>
  return
}

// -----

func.func @V2_divisor_on_max(%x: tensor<1x4x4x2xf32>, %y: tensor<1x2x2x2xf32>) {
  // expected-error@+1 {{expected 'divisor' only on avg and lp, found it on max}}
  %r = pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2] divisor = valid
    ins(%x : tensor<1x4x4x2xf32>) outs(%y : tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xf32>
  return
}

// -----

func.func @V2_zero_divisor(%x: tensor<1x4x4x2xf32>, %y: tensor<1x2x2x2xf32>) {
  // expected-error@+1 {{expected a non-zero 'divisor', found 0}}
  %r = pool.pool2d avg channels_last kernel = [2, 2] strides = [2, 2] divisor = 0
    ins(%x : tensor<1x4x4x2xf32>) outs(%y : tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xf32>
  return
}

// -----

func.func @V2_negative_lp_divisor(%x: tensor<1x4x4x2xf32>, %y: tensor<1x2x2x2xf32>) {
  // expected-error@+1 {{expected 'divisor' from 1 to 2147483647, found -1}}
  %r = pool.pool2d lp channels_last kernel = [2, 2] strides = [2, 2] divisor = -1
    ins(%x : tensor<1x4x4x2xf32>) outs(%y : tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xf32>
  return
}

// -----

func.func @V2_huge_divisor(%x: tensor<1x4x4x2xf32>, %y: tensor<1x2x2x2xf32>) {
  // expected-error@+1 {{expected 'divisor' from -2147483647 to 2147483647, found 2147483648}}
  %r = pool.pool2d avg channels_last kernel = [2, 2] strides = [2, 2] divisor = 2147483648
    ins(%x : tensor<1x4x4x2xf32>) outs(%y : tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xf32>
  return
}

// -----

func.func @V3_nan_on_integers(%x: tensor<1x4x4x2xi8>, %y: tensor<1x2x2x2xi8>) {
  // expected-error@+1 {{expected 'nan' only on floats, found it on integers}}
  %r = pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2] nan = ignore
    ins(%x : tensor<1x4x4x2xi8>) outs(%y : tensor<1x2x2x2xi8>) -> tensor<1x2x2x2xi8>
  return
}

// -----

func.func @V4_real_on_integers(%x: tensor<1x4x4x2xi8>, %y: tensor<1x2x2x2xi8>) {
  // expected-error@+1 {{expected an integer 'empty_value' on integers, found -INF}}
  %r = pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2] empty_value = -inf
    ins(%x : tensor<1x4x4x2xi8>) outs(%y : tensor<1x2x2x2xi8>) -> tensor<1x2x2x2xi8>
  return
}

// -----

func.func @V4_beyond_the_type(%x: tensor<1x4x4x2xi8>, %y: tensor<1x2x2x2xi8>) {
  // expected-error@+1 {{expected 'empty_value' from -128 to 127, found 128}}
  %r = pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2] empty_value = 128
    ins(%x : tensor<1x4x4x2xi8>) outs(%y : tensor<1x2x2x2xi8>) -> tensor<1x2x2x2xi8>
  return
}

// -----

func.func @V7_scale_on_floats(%x: tensor<1x4x4x2xf32>, %y: tensor<1x2x2x2xf32>) {
  // expected-error@+1 {{expected 'scale' only on integers, found it on floats}}
  %r = pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2] scale = [1, 0]
    ins(%x : tensor<1x4x4x2xf32>) outs(%y : tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xf32>
  return
}

// -----

func.func @V7_short_scale(%x: tensor<1x4x4x2xi8>, %y: tensor<1x2x2x2xi8>) {
  // expected-error@+1 {{expected 2 values in 'scale', found 1}}
  %r = pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2] scale = [3]
    ins(%x : tensor<1x4x4x2xi8>) outs(%y : tensor<1x2x2x2xi8>) -> tensor<1x2x2x2xi8>
  return
}

// -----

func.func @V7_zero_multiplier(%x: tensor<1x4x4x2xi8>, %y: tensor<1x2x2x2xi8>) {
  // expected-error@+1 {{expected 'scale multiplier' from 1 to 2147483647, found 0}}
  %r = pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2] scale = [0, 0]
    ins(%x : tensor<1x4x4x2xi8>) outs(%y : tensor<1x2x2x2xi8>) -> tensor<1x2x2x2xi8>
  return
}

// -----

func.func @V7_huge_shift(%x: tensor<1x4x4x2xi8>, %y: tensor<1x2x2x2xi8>) {
  // expected-error@+1 {{expected 'scale shift' from 0 to 62, found 63}}
  %r = pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2] scale = [1, 63]
    ins(%x : tensor<1x4x4x2xi8>) outs(%y : tensor<1x2x2x2xi8>) -> tensor<1x2x2x2xi8>
  return
}

// -----

func.func @V7_input_zero_point(%x: tensor<1x4x4x2xi8>, %y: tensor<1x2x2x2xi8>) {
  // expected-error@+1 {{expected 'input_zero_point' from 0 to 255, found -1}}
  %r = pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2] unsigned input_zero_point = -1
    ins(%x : tensor<1x4x4x2xi8>) outs(%y : tensor<1x2x2x2xi8>) -> tensor<1x2x2x2xi8>
  return
}

// -----

func.func @V7_output_zero_point(%x: tensor<1x4x4x2xi16>, %y: tensor<1x2x2x2xi16>) {
  // expected-error@+1 {{expected 'output_zero_point' from -32768 to 32767, found 32768}}
  %r = pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2] output_zero_point = 32768
    ins(%x : tensor<1x4x4x2xi16>) outs(%y : tensor<1x2x2x2xi16>) -> tensor<1x2x2x2xi16>
  return
}

// -----

func.func @V5_i64_average(%x: tensor<1x4x4x2xi64>, %y: tensor<1x2x2x2xi64>) {
  // expected-error@+1 {{expected 'i64' only on max and min, found it on avg}}
  %r = pool.pool2d avg channels_last kernel = [2, 2] strides = [2, 2]
    ins(%x : tensor<1x4x4x2xi64>) outs(%y : tensor<1x2x2x2xi64>) -> tensor<1x2x2x2xi64>
  return
}

// -----

func.func @V5_i1_average(%x: tensor<1x4x4x2xi1>, %y: tensor<1x2x2x2xi1>) {
  // expected-error@+1 {{expected 'i1' only on max and min, or a sum into a wider type, found it on avg}}
  %r = pool.pool2d avg channels_last kernel = [2, 2] strides = [2, 2]
    ins(%x : tensor<1x4x4x2xi1>) outs(%y : tensor<1x2x2x2xi1>) -> tensor<1x2x2x2xi1>
  return
}

// -----

func.func @V5_i64_scale(%x: tensor<1x4x4x2xi64>, %y: tensor<1x2x2x2xi64>) {
  // expected-error@+1 {{expected 'scale' only on i8, i16 and i32, found it on i64}}
  %r = pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2] scale = [3, 1]
    ins(%x : tensor<1x4x4x2xi64>) outs(%y : tensor<1x2x2x2xi64>) -> tensor<1x2x2x2xi64>
  return
}

// -----

func.func @V8_min_count_on_max(%x: tensor<1x4x4x2xf32>, %y: tensor<1x2x2x2xf32>) {
  // expected-error@+1 {{expected 'min_count' only on avg and lp, found it on max}}
  %r = pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2] nan = ignore min_count = 2
    ins(%x : tensor<1x4x4x2xf32>) outs(%y : tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xf32>
  return
}

// -----

func.func @V8_min_count_alone(%x: tensor<1x4x4x2xf32>, %y: tensor<1x2x2x2xf32>) {
  // expected-error@+1 {{expected 'min_count' only with 'nan = ignore', found it without}}
  %r = pool.pool2d avg channels_last kernel = [2, 2] strides = [2, 2] min_count = 2
    ins(%x : tensor<1x4x4x2xf32>) outs(%y : tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xf32>
  return
}

// -----

func.func @V8_min_count_range(%x: tensor<1x4x4x2xf32>, %y: tensor<1x2x2x2xf32>) {
  // expected-error@+1 {{expected 'min_count' from 0 to 1073741824, found -1}}
  %r = pool.pool2d avg channels_last kernel = [2, 2] strides = [2, 2] nan = ignore min_count = -1
    ins(%x : tensor<1x4x4x2xf32>) outs(%y : tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xf32>
  return
}

// -----

func.func @V8_gradient_without_input(%x: tensor<1x2x2x2xf32>, %y: tensor<1x4x4x2xf32>) {
  // expected-error@+1 {{expected 'input' for the gradient of avg with 'nan = ignore', found none}}
  %r = pool.pool2d_grad avg channels_last kernel = [2, 2] strides = [2, 2] nan = ignore
    ins(%x : tensor<1x2x2x2xf32>) outs(%y : tensor<1x4x4x2xf32>) -> tensor<1x4x4x2xf32>
  return
}

// -----

func.func @V9_average(%x: tensor<1x4x4x2xi8>, %y: tensor<1x2x2x2xi32>) {
  // expected-error@+1 {{found 'i32': only avg with 'divisor = 1' may widen}}
  %r = pool.pool2d avg channels_last kernel = [2, 2] strides = [2, 2]
    ins(%x : tensor<1x4x4x2xi8>) outs(%y : tensor<1x2x2x2xi32>) -> tensor<1x2x2x2xi32>
  return
}

// -----

func.func @V9_maximum(%x: tensor<1x4x4x2xi8>, %y: tensor<1x2x2x2xi32>) {
  // expected-error@+1 {{found 'i32': only avg with 'divisor = 1' may widen}}
  %r = pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2]
    ins(%x : tensor<1x4x4x2xi8>) outs(%y : tensor<1x2x2x2xi32>) -> tensor<1x2x2x2xi32>
  return
}

// -----

func.func @V9_narrower(%x: tensor<1x4x4x2xi32>, %y: tensor<1x2x2x2xi8>) {
  // expected-error@+1 {{expected the element type 'i32' throughout, found 'i8'}}
  %r = pool.pool2d avg channels_last kernel = [2, 2] strides = [2, 2] divisor = 1
    ins(%x : tensor<1x4x4x2xi32>) outs(%y : tensor<1x2x2x2xi8>) -> tensor<1x2x2x2xi8>
  return
}

// -----

func.func @V9_scale(%x: tensor<1x4x4x2xi8>, %y: tensor<1x2x2x2xi32>) {
  // expected-error@+1 {{expected 'scale' only on a result of the input's type, found it on a wider one}}
  %r = pool.pool2d avg channels_last kernel = [2, 2] strides = [2, 2] divisor = 1 scale = [3, 1]
    ins(%x : tensor<1x4x4x2xi8>) outs(%y : tensor<1x2x2x2xi32>) -> tensor<1x2x2x2xi32>
  return
}

// -----

func.func @G10_value_without_mode(%x: tensor<1x4x4x2xf32>, %y: tensor<1x2x2x2xf32>) {
  // expected-error@+1 {{expected 'pad_value' only with 'pad_mode = constant', found it without}}
  %r = pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2] pad_mode = edge pad_value = 1
    ins(%x : tensor<1x4x4x2xf32>) outs(%y : tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xf32>
  return
}

// -----

func.func @G10_real_value(%x: tensor<1x4x4x2xi8>, %y: tensor<1x2x2x2xi8>) {
  // expected-error@+1 {{expected an integer 'pad_value' on integers, found 5.000000e-01}}
  %r = pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2] pad_mode = constant pad_value = 0.5
    ins(%x : tensor<1x4x4x2xi8>) outs(%y : tensor<1x2x2x2xi8>) -> tensor<1x2x2x2xi8>
  return
}

// -----

func.func @G10_value_range(%x: tensor<1x4x4x2xi8>, %y: tensor<1x2x2x2xi8>) {
  // expected-error@+1 {{expected 'pad_value' from -128 to 127, found 128}}
  %r = pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2] pad_mode = constant pad_value = 128
    ins(%x : tensor<1x4x4x2xi8>) outs(%y : tensor<1x2x2x2xi8>) -> tensor<1x2x2x2xi8>
  return
}

// -----

func.func @G10_adaptive(%x: tensor<1x4x4x2xf32>, %y: tensor<1x2x2x2xf32>) {
  // expected-error@+1 {{expected 'pad_mode' only with 'kernel', found it without}}
  %r = pool.fused adaptive_pool2d max channels_last pad_mode = wrap
    ins(%x : tensor<1x4x4x2xf32>) outs(%y : tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xf32>
  return
}

// -----

func.func @B4_padded_plane(%x: tensor<1x2x2x2xf32>, %y: tensor<1x4x4x2xf32>) {
  // expected-error@+1 {{expected at most 1073741824 elements in a padded plane}}
  %r = pool.pool2d_grad avg channels_last kernel = [1, 1] strides = [40000, 40000]
    pad_begin = [40000, 40000] pad_mode = wrap
    ins(%x : tensor<1x2x2x2xf32>) outs(%y : tensor<1x4x4x2xf32>) -> tensor<1x4x4x2xf32>
  return
}
