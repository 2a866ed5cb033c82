// RUN: pool-opt %s --split-input-file --verify-diagnostics

// Operand shapes that the verifier refuses.

func.func @G8_rank(%x: tensor<4x4x2xf32>, %y: tensor<1x2x2x2xf32>) {
  // expected-error@+1 {{expected rank 4 for the layout channels_last, found rank 3}}
  %r = pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2]
    ins(%x : tensor<4x4x2xf32>) outs(%y : tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xf32>
  return
}

// -----

func.func @G8_blocked_rank(%x: tensor<1x4x4x2xf32>, %y: tensor<1x2x2x2xf32>) {
  // expected-error@+1 {{expected rank 5 for the layout blocked, found rank 4}}
  %r = pool.pool2d max blocked kernel = [2, 2] strides = [2, 2]
    ins(%x : tensor<1x4x4x2xf32>) outs(%y : tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xf32>
  return
}

// -----

func.func @G8_unranked(%x: tensor<*xf32>, %y: tensor<1x2x2x2xf32>) {
  // expected-error@+1 {{operand #0 must be ranked tensor or memref}}
  %r = pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2]
    ins(%x : tensor<*xf32>) outs(%y : tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xf32>
  return
}

// -----

func.func @G8_tensor_and_memref(%x: tensor<1x4x4x2xf32>, %y: memref<1x2x2x2xf32>) {
  // expected-error@+1 {{expected all tensors or all memrefs}}
  pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2]
    ins(%x : tensor<1x4x4x2xf32>) outs(%y : memref<1x2x2x2xf32>)
  return
}

// -----

func.func @G8_not_strided(%x: memref<1x4x4x2xf32, affine_map<(n, h, w, c) -> (n, h mod 2, w, c)>>, %y: memref<1x2x2x2xf32>) {
  // expected-error@+1 {{expected a strided memref}}
  pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2]
    ins(%x : memref<1x4x4x2xf32, affine_map<(n, h, w, c) -> (n, h mod 2, w, c)>>) outs(%y : memref<1x2x2x2xf32>)
  return
}

// -----

func.func @G7_too_many_elements(%x: tensor<4294967296x4x4x4294967296xf32>, %y: tensor<1x2x2x2xf32>) {
  // expected-error@+1 {{expected at most 281474976710656 elements}}
  %r = pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2]
    ins(%x : tensor<4294967296x4x4x4294967296xf32>) outs(%y : tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xf32>
  return
}

// -----

func.func @G9_in_place(%x: memref<1x4x4x2xf32>) {
  // expected-error@+1 {{expected a destination apart from the other operands, found the same memref twice}}
  pool.pool2d max channels_last kernel = [1, 1] strides = [1, 1]
    ins(%x : memref<1x4x4x2xf32>) outs(%x : memref<1x4x4x2xf32>)
  return
}

// -----

func.func @result_of_another_type(%x: tensor<1x4x4x2xf32>, %y: tensor<1x2x2x2xf32>) {
  // expected-error@+1 {{expected the result types ('tensor<1x2x2x2xf32>'), found ('tensor<1x4x4x2xf32>')}}
  %r = pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2]
    ins(%x : tensor<1x4x4x2xf32>) outs(%y : tensor<1x2x2x2xf32>) -> tensor<1x4x4x2xf32>
  return
}

// -----

func.func @result_on_memrefs(%x: memref<1x4x4x2xf32>, %y: memref<1x2x2x2xf32>) {
  // expected-error@+1 {{expected the result types (), found ('tensor<1x2x2x2xf32>')}}
  %r = pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2]
    ins(%x : memref<1x4x4x2xf32>) outs(%y : memref<1x2x2x2xf32>) -> tensor<1x2x2x2xf32>
  return
}

// -----

func.func @G7_empty_input(%x: tensor<1x0x4x2xf32>, %y: tensor<1x2x2x2xf32>) {
  // expected-error@+1 {{expected spatial sizes from 1 to 1073741824, found 0}}
  %r = pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2]
    ins(%x : tensor<1x0x4x2xf32>) outs(%y : tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xf32>
  return
}

// -----

func.func @G7_huge_input(%x: tensor<1x1073741825x4x2xf32>, %y: tensor<1x2x2x2xf32>) {
  // expected-error@+1 {{expected spatial sizes from 1 to 1073741824, found 1073741825}}
  %r = pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2]
    ins(%x : tensor<1x1073741825x4x2xf32>) outs(%y : tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xf32>
  return
}

// -----

func.func @G6_empty_output(%x: tensor<1x4x4x2xf32>, %y: tensor<1x2x0x2xf32>) {
  // expected-error@+1 {{expected spatial sizes from 1 to 1073741824, found 0}}
  %r = pool.adaptive_pool2d max channels_last
    ins(%x : tensor<1x4x4x2xf32>) outs(%y : tensor<1x2x0x2xf32>) -> tensor<1x2x0x2xf32>
  return
}

// -----

func.func @G7_no_window_fits(%x: tensor<1x4x4x2xf32>, %y: tensor<1x2x2x2xf32>) {
  // expected-error@+1 {{found a span of 5 for a size of 4 on spatial axis 1}}
  %r = pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2] dilations = [1, 4]
    ins(%x : tensor<1x4x4x2xf32>) outs(%y : tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xf32>
  return
}

// -----

func.func @G7_destination(%x: tensor<1x4x4x2xf32>, %y: tensor<1x3x2x2xf32>) {
  // expected-error@+1 {{expected a destination of shape 1x2x2x2, found 1x3x2x2}}
  %r = pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2]
    ins(%x : tensor<1x4x4x2xf32>) outs(%y : tensor<1x3x2x2xf32>) -> tensor<1x3x2x2xf32>
  return
}

// -----

func.func @G7_channels(%x: tensor<?x?x4x2xf32>, %y: tensor<1x2x2x3xf32>) {
  // expected-error@+1 {{expected a destination of shape ?x?x2x2, found 1x2x2x3}}
  %r = pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2]
    ins(%x : tensor<?x?x4x2xf32>) outs(%y : tensor<1x2x2x3xf32>) -> tensor<1x2x2x3xf32>
  return
}

// -----

func.func @G2_ceil_drops_the_last_window(%x: tensor<1x4x4x2xf32>, %y: tensor<1x3x2x2xf32>) {
  // expected-error@+1 {{expected a destination of shape 1x2x2x2, found 1x3x2x2}}
  %r = pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2] pad_end = [1, 0] rounding = ceil
    ins(%x : tensor<1x4x4x2xf32>) outs(%y : tensor<1x3x2x2xf32>) -> tensor<1x3x2x2xf32>
  return
}

// -----

func.func @G2_ceil_keep_keeps_it(%x: tensor<1x4x4x2xf32>, %y: tensor<1x2x2x2xf32>) {
  // expected-error@+1 {{expected a destination of shape 1x3x2x2, found 1x2x2x2}}
  %r = pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2] pad_end = [1, 0] rounding = ceil_keep
    ins(%x : tensor<1x4x4x2xf32>) outs(%y : tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xf32>
  return
}

// -----

func.func @G4_size(%x: tensor<1x5x4x2xf32>, %y: tensor<1x2x2x2xf32>) {
  // expected-error@+1 {{expected a destination of shape 1x3x2x2, found 1x2x2x2}}
  %r = pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2] auto_pad = same_upper
    ins(%x : tensor<1x5x4x2xf32>) outs(%y : tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xf32>
  return
}

// -----

func.func @G6_batch(%x: tensor<1x4x4x2xf32>, %y: tensor<2x2x2x2xf32>) {
  // expected-error@+1 {{expected a destination of shape 1x2x2x2, found 2x2x2x2}}
  %r = pool.adaptive_pool2d max channels_last
    ins(%x : tensor<1x4x4x2xf32>) outs(%y : tensor<2x2x2x2xf32>) -> tensor<2x2x2x2xf32>
  return
}

// -----

func.func @G6_huge_plane(%x: tensor<1x65536x65536x2xf32>, %y: tensor<1x2x2x2xf32>) {
  // expected-error@+1 {{expected at most 1073741824 elements in a plane with indices or adaptive windows, found 4294967296}}
  %r = pool.adaptive_pool2d max channels_last
    ins(%x : tensor<1x65536x65536x2xf32>) outs(%y : tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xf32>
  return
}

// -----

func.func @B1_output_gradient(%dy: tensor<1x4x4x2xf32>, %dx: tensor<1x4x4x2xf32>) {
  // expected-error@+1 {{expected pooled values of shape 1x2x2x2, found 1x4x4x2}}
  %r = pool.pool2d_grad avg channels_last kernel = [2, 2] strides = [2, 2]
    ins(%dy : tensor<1x4x4x2xf32>) outs(%dx : tensor<1x4x4x2xf32>) -> tensor<1x4x4x2xf32>
  return
}

// -----

func.func @B2_saved_input(%dy: tensor<1x2x2x2xf32>, %x: tensor<1x2x2x2xf32>, %dx: tensor<1x4x4x2xf32>) {
  // expected-error@+1 {{expected a forward input of shape 1x4x4x2, found 1x2x2x2}}
  %r = pool.pool2d_grad max channels_last kernel = [2, 2] strides = [2, 2]
    ins(%dy : tensor<1x2x2x2xf32>) input(%x : tensor<1x2x2x2xf32>) outs(%dx : tensor<1x4x4x2xf32>) -> tensor<1x4x4x2xf32>
  return
}

// -----

func.func @I3_values(%v: tensor<1x2x2x2xf32>, %i: tensor<1x2x2x2xi64>, %y: tensor<1x4x4x2xf32>) {
  // expected-error@+1 {{expected pooled values of shape 1x4x4x2, found 1x2x2x2}}
  %r = pool.unpool2d channels_last kernel = [1, 1] strides = [1, 1]
    ins(%v, %i : tensor<1x2x2x2xf32>, tensor<1x2x2x2xi64>) outs(%y : tensor<1x4x4x2xf32>) -> tensor<1x4x4x2xf32>
  return
}
