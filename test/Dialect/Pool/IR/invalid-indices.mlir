// RUN: pool-opt %s --split-input-file --verify-diagnostics

// Indices and saved operands that the verifier refuses.

func.func @I1_on_avg(%x: tensor<1x4x4x2xf32>, %y: tensor<1x2x2x2xf32>, %i: tensor<1x2x2x2xi64>) {
  // expected-error@+1 {{expected indices only on max and min, found them on avg}}
  %r:2 = pool.pool2d avg channels_last kernel = [2, 2] strides = [2, 2]
    ins(%x : tensor<1x4x4x2xf32>) outs(%y, %i : tensor<1x2x2x2xf32>, tensor<1x2x2x2xi64>) -> tensor<1x2x2x2xf32>, tensor<1x2x2x2xi64>
  return
}

// -----

func.func @I1_shape(%x: tensor<1x4x4x2xf32>, %y: tensor<1x2x2x2xf32>, %i: tensor<1x4x4x2xi64>) {
  // expected-error@+1 {{expected indices of shape 1x2x2x2, found 1x4x4x2}}
  %r:2 = pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2]
    ins(%x : tensor<1x4x4x2xf32>) outs(%y, %i : tensor<1x2x2x2xf32>, tensor<1x4x4x2xi64>) -> tensor<1x2x2x2xf32>, tensor<1x4x4x2xi64>
  return
}

// -----

func.func @I1_shape_of_the_values(%x: tensor<1x?x4x2xf32>, %y: tensor<1x2x2x2xf32>, %i: tensor<1x3x2x2xi64>) {
  // expected-error@+1 {{expected indices of shape 1x2x2x2, found 1x3x2x2}}
  %r:2 = pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2]
    ins(%x : tensor<1x?x4x2xf32>) outs(%y, %i : tensor<1x2x2x2xf32>, tensor<1x3x2x2xi64>) -> tensor<1x2x2x2xf32>, tensor<1x3x2x2xi64>
  return
}

// -----

func.func @I2_encoding_without_indices(%x: tensor<1x4x4x2xf32>, %y: tensor<1x2x2x2xf32>) {
  // expected-error@+1 {{expected 'index_encoding' only with indices, found it without}}
  %r = pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2] index_encoding = plane
    ins(%x : tensor<1x4x4x2xf32>) outs(%y : tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xf32>
  return
}

// -----

func.func @I2_narrow_plane_indices(%x: tensor<1x4x4x2xf32>, %y: tensor<1x2x2x2xf32>, %i: tensor<1x2x2x2xi8>) {
  // expected-error@+1 {{expected i32 or i64 indices, found 'i8'}}
  %r:2 = pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2]
    ins(%x : tensor<1x4x4x2xf32>) outs(%y, %i : tensor<1x2x2x2xf32>, tensor<1x2x2x2xi8>) -> tensor<1x2x2x2xf32>, tensor<1x2x2x2xi8>
  return
}

// -----

func.func @I2_wide_window_indices(%x: tensor<1x4x4x2xf32>, %y: tensor<1x2x2x2xf32>, %i: tensor<1x2x2x2xi32>) {
  // expected-error@+1 {{expected i8 window indices for 4 taps, found 'i32'}}
  %r:2 = pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2] index_encoding = window
    ins(%x : tensor<1x4x4x2xf32>) outs(%y, %i : tensor<1x2x2x2xf32>, tensor<1x2x2x2xi32>) -> tensor<1x2x2x2xf32>, tensor<1x2x2x2xi32>
  return
}

// -----

func.func @I2_narrow_window_indices(%x: tensor<1x32x32x2xf32>, %y: tensor<1x2x2x2xf32>, %i: tensor<1x2x2x2xi8>) {
  // expected-error@+1 {{expected i32 window indices for 256 taps, found 'i8'}}
  %r:2 = pool.pool2d max channels_last kernel = [16, 16] strides = [16, 16] index_encoding = window
    ins(%x : tensor<1x32x32x2xf32>) outs(%y, %i : tensor<1x2x2x2xf32>, tensor<1x2x2x2xi8>) -> tensor<1x2x2x2xf32>, tensor<1x2x2x2xi8>
  return
}

// -----

func.func @I2_narrow_tensor_indices(%x: tensor<67108864x4x4x2xf32>, %y: tensor<?x2x2x2xf32>, %i: tensor<?x2x2x2xi32>) {
  // expected-error@+1 {{expected i64 tensor indices for}}
  %r:2 = pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2] index_encoding = tensor
    ins(%x : tensor<67108864x4x4x2xf32>) outs(%y, %i : tensor<?x2x2x2xf32>, tensor<?x2x2x2xi32>) -> tensor<?x2x2x2xf32>, tensor<?x2x2x2xi32>
  return
}

// -----

func.func @I2_huge_plane(%x: tensor<1x65536x65536x2xf32>, %y: tensor<1x?x?x2xf32>, %i: tensor<1x?x?x2xi64>) {
  // expected-error@+1 {{expected at most 1073741824 elements in a plane}}
  %r:2 = pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2]
    ins(%x : tensor<1x65536x65536x2xf32>) outs(%y, %i : tensor<1x?x?x2xf32>, tensor<1x?x?x2xi64>) -> tensor<1x?x?x2xf32>, tensor<1x?x?x2xi64>
  return
}

// -----

func.func @I3_real_indices(%v: tensor<1x2x2x2xf32>, %i: tensor<1x2x2x2xf32>, %y: tensor<1x4x4x2xf32>) {
  // expected-error@+1 {{expected i32 or i64 indices, found 'f32'}}
  %r = pool.unpool2d channels_last
    ins(%v, %i : tensor<1x2x2x2xf32>, tensor<1x2x2x2xf32>) outs(%y : tensor<1x4x4x2xf32>) -> tensor<1x4x4x2xf32>
  return
}

// -----

func.func @B2_max_with_nothing_saved(%dy: tensor<1x2x2x2xf32>, %dx: tensor<1x4x4x2xf32>) {
  // expected-error@+1 {{expected 'input' or 'indices' for the gradient of max, found none}}
  %r = pool.pool2d_grad max channels_last kernel = [2, 2] strides = [2, 2]
    ins(%dy : tensor<1x2x2x2xf32>) outs(%dx : tensor<1x4x4x2xf32>) -> tensor<1x4x4x2xf32>
  return
}

// -----

func.func @B2_lp_without_input(%dy: tensor<1x2x2x2xf32>, %dx: tensor<1x4x4x2xf32>) {
  // expected-error@+1 {{expected 'input' for the gradient of lp, found none}}
  %r = pool.pool2d_grad lp channels_last kernel = [2, 2] strides = [2, 2]
    ins(%dy : tensor<1x2x2x2xf32>) outs(%dx : tensor<1x4x4x2xf32>) -> tensor<1x4x4x2xf32>
  return
}

// -----

func.func @B2_lp_with_indices(%dy: tensor<1x2x2x2xf32>, %x: tensor<1x4x4x2xf32>, %i: tensor<1x2x2x2xi64>, %dx: tensor<1x4x4x2xf32>) {
  // expected-error@+1 {{expected indices only on max and min, found them on lp}}
  %r = pool.pool2d_grad lp channels_last kernel = [2, 2] strides = [2, 2]
    ins(%dy : tensor<1x2x2x2xf32>) input(%x : tensor<1x4x4x2xf32>) indices(%i : tensor<1x2x2x2xi64>) outs(%dx : tensor<1x4x4x2xf32>) -> tensor<1x4x4x2xf32>
  return
}
