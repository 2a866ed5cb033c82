// RUN: pool-opt %s --split-input-file --verify-diagnostics

// Window clauses that the verifiers refuse.

func.func @G1_no_kernel(%x: tensor<1x4x4x2xf32>, %y: tensor<1x2x2x2xf32>) {
  // expected-error@+1 {{expected a 'kernel' clause, found none}}
  %r = pool.pool2d max channels_last strides = [2, 2]
    ins(%x : tensor<1x4x4x2xf32>) outs(%y : tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xf32>
  return
}

// -----

func.func @G1_no_strides(%x: tensor<1x4x4x2xf32>, %y: tensor<1x2x2x2xf32>) {
  // expected-error@+1 {{expected a 'strides' clause, found none}}
  %r = pool.pool2d max channels_last kernel = [2, 2]
    ins(%x : tensor<1x4x4x2xf32>) outs(%y : tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xf32>
  return
}

// -----

func.func @G1_short_kernel(%x: tensor<1x4x4x2xf32>, %y: tensor<1x2x2x2xf32>) {
  // expected-error@+1 {{expected 2 values in 'kernel', found 1}}
  %r = pool.pool2d max channels_last kernel = [2] strides = [2, 2]
    ins(%x : tensor<1x4x4x2xf32>) outs(%y : tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xf32>
  return
}

// -----

func.func @G1_kernel_of_another_rank(%x: tensor<1x4x4x2xf32>, %y: tensor<1x2x2x2xf32>) {
  // expected-error@+1 {{expected 3 values in 'kernel', found 2}}
  %r = pool.pool3d max channels_last kernel = [2, 2] strides = [2, 2]
    ins(%x : tensor<1x4x4x2xf32>) outs(%y : tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xf32>
  return
}

// -----

func.func @G5_long_pads(%x: tensor<1x4x4x2xf32>, %y: tensor<1x2x2x2xf32>) {
  // expected-error@+1 {{expected 2 values in 'pad_end', found 4}}
  %r = pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2] pad_end = [0, 0, 0, 0]
    ins(%x : tensor<1x4x4x2xf32>) outs(%y : tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xf32>
  return
}

// -----

func.func @G1_zero_kernel(%x: tensor<1x4x4x2xf32>, %y: tensor<1x2x2x2xf32>) {
  // expected-error@+1 {{expected 'kernel' from 1 to 16777216, found 0}}
  %r = pool.pool2d max channels_last kernel = [2, 0] strides = [2, 2]
    ins(%x : tensor<1x4x4x2xf32>) outs(%y : tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xf32>
  return
}

// -----

func.func @G1_zero_stride(%x: tensor<1x4x4x2xf32>, %y: tensor<1x2x2x2xf32>) {
  // expected-error@+1 {{expected 'strides' from 1 to 16777216, found 0}}
  %r = pool.pool2d max channels_last kernel = [2, 2] strides = [0, 2]
    ins(%x : tensor<1x4x4x2xf32>) outs(%y : tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xf32>
  return
}

// -----

func.func @G1_zero_dilation(%x: tensor<1x4x4x2xf32>, %y: tensor<1x2x2x2xf32>) {
  // expected-error@+1 {{expected 'dilations' from 1 to 16777216, found 0}}
  %r = pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2] dilations = [0, 0]
    ins(%x : tensor<1x4x4x2xf32>) outs(%y : tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xf32>
  return
}

// -----

func.func @G5_negative_pad_begin(%x: tensor<1x4x4x2xf32>, %y: tensor<1x2x2x2xf32>) {
  // expected-error@+1 {{expected 'pad_begin' from 0 to 16777216, found -1}}
  %r = pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2] pad_begin = [-1, 0]
    ins(%x : tensor<1x4x4x2xf32>) outs(%y : tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xf32>
  return
}

// -----

func.func @G5_huge_pad_end(%x: tensor<1x4x4x2xf32>, %y: tensor<1x2x2x2xf32>) {
  // expected-error@+1 {{expected 'pad_end' from 0 to 16777216, found 16777217}}
  %r = pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2] pad_end = [0, 16777217]
    ins(%x : tensor<1x4x4x2xf32>) outs(%y : tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xf32>
  return
}

// -----

func.func @G1_huge_span(%x: tensor<1x4x4x2xf32>, %y: tensor<1x2x2x2xf32>) {
  // expected-error@+1 {{expected a window that spans at most 1073741824, found 1073741825}}
  %r = pool.pool2d max channels_last kernel = [2, 65] strides = [2, 2] dilations = [1, 16777216]
    ins(%x : tensor<1x4x4x2xf32>) outs(%y : tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xf32>
  return
}

// -----

func.func @G1_too_many_taps(%x: tensor<1x4x4x2xf32>, %y: tensor<1x2x2x2xf32>) {
  // expected-error@+1 {{expected at most 1073741824 taps in 'kernel', found 4294967296}}
  %r = pool.pool2d max channels_last kernel = [65536, 65536] strides = [2, 2]
    ins(%x : tensor<1x4x4x2xf32>) outs(%y : tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xf32>
  return
}

// -----

func.func @G4_with_pads(%x: tensor<1x4x4x2xf32>, %y: tensor<1x2x2x2xf32>) {
  // expected-error@+1 {{expected 'pad_begin' only without 'auto_pad', found it with it}}
  %r = pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2] auto_pad = same_upper pad_begin = [0, 0]
    ins(%x : tensor<1x4x4x2xf32>) outs(%y : tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xf32>
  return
}

// -----

func.func @G4_with_rounding(%x: tensor<1x4x4x2xf32>, %y: tensor<1x2x2x2xf32>) {
  // expected-error@+1 {{expected 'rounding' only without 'auto_pad', found it with it}}
  %r = pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2] auto_pad = same_lower rounding = ceil
    ins(%x : tensor<1x4x4x2xf32>) outs(%y : tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xf32>
  return
}

// -----

func.func @G6_window_indices(%x: tensor<1x4x4x2xf32>, %y: tensor<1x2x2x2xf32>, %i: tensor<1x2x2x2xi8>) {
  // expected-error@+1 {{expected 'index_encoding' plane or tensor for adaptive windows, found window}}
  %r:2 = pool.adaptive_pool2d max channels_last index_encoding = window
    ins(%x : tensor<1x4x4x2xf32>) outs(%y, %i : tensor<1x2x2x2xf32>, tensor<1x2x2x2xi8>) -> tensor<1x2x2x2xf32>, tensor<1x2x2x2xi8>
  return
}

// -----

func.func @I3_window_indices_without_kernel(%v: tensor<1x2x2x2xf32>, %i: tensor<1x2x2x2xi8>, %y: tensor<1x4x4x2xf32>) {
  // expected-error@+1 {{expected a 'kernel' clause, found none}}
  %r = pool.unpool2d channels_last index_encoding = window
    ins(%v, %i : tensor<1x2x2x2xf32>, tensor<1x2x2x2xi8>) outs(%y : tensor<1x4x4x2xf32>) -> tensor<1x4x4x2xf32>
  return
}

// -----

func.func @I3_strides_without_kernel(%v: tensor<1x2x2x2xf32>, %i: tensor<1x2x2x2xi64>, %y: tensor<1x4x4x2xf32>) {
  // expected-error@+1 {{expected 'strides' only with 'kernel', found it without}}
  %r = pool.unpool2d channels_last strides = [2, 2]
    ins(%v, %i : tensor<1x2x2x2xf32>, tensor<1x2x2x2xi64>) outs(%y : tensor<1x4x4x2xf32>) -> tensor<1x4x4x2xf32>
  return
}

// -----

func.func @G2_size_without_stride(%n: index) {
  // expected-error@+1 {{requires attribute 'stride'}}
  %r = pool.output_size %n kernel = 2
  return
}

// -----

func.func @G2_size_with_zero_stride(%n: index) {
  // expected-error@+1 {{expected 'stride' from 1 to 16777216, found 0}}
  %r = pool.output_size %n kernel = 2 stride = 0
  return
}

// -----

func.func @G4_size_with_pads(%n: index) {
  // expected-error@+1 {{expected 'pad_end' only without 'auto_pad'}}
  %r = pool.output_size %n kernel = 2 stride = 1 pad_end = 1 auto_pad = same_upper
  return
}
