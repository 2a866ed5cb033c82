// RUN: pool-opt %s --split-input-file --verify-diagnostics

// What the parsers refuse.

func.func @V1_unknown_kind(%x: tensor<1x4x4x2xf32>, %y: tensor<1x2x2x2xf32>) {
  // expected-error@+1 {{expected 'kind' to be one of max, min, avg, lp, found mean}}
  %r = pool.pool2d mean channels_last kernel = [2, 2] strides = [2, 2]
    ins(%x : tensor<1x4x4x2xf32>) outs(%y : tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xf32>
  return
}

// -----

func.func @G8_unknown_layout(%x: tensor<1x4x4x2xf32>, %y: tensor<1x2x2x2xf32>) {
  // expected-error@+1 {{expected 'layout' to be one of channels_last, channels_first, blocked, found nhwc}}
  %r = pool.pool2d max nhwc kernel = [2, 2] strides = [2, 2]
    ins(%x : tensor<1x4x4x2xf32>) outs(%y : tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xf32>
  return
}

// -----

func.func @G2_unknown_rounding(%x: tensor<1x4x4x2xf32>, %y: tensor<1x2x2x2xf32>) {
  // expected-error@+1 {{expected 'rounding' to be one of floor, ceil, ceil_keep, found up}}
  %r = pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2] rounding = up
    ins(%x : tensor<1x4x4x2xf32>) outs(%y : tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xf32>
  return
}

// -----

func.func @G2_rounding_as_a_number(%x: tensor<1x4x4x2xf32>, %y: tensor<1x2x2x2xf32>) {
  // expected-error@+1 {{expected 'rounding' to be one of floor, ceil, ceil_keep, found no keyword}}
  %r = pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2] rounding = 1
    ins(%x : tensor<1x4x4x2xf32>) outs(%y : tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xf32>
  return
}

// -----

func.func @G4_unknown_auto_pad(%x: tensor<1x4x4x2xf32>, %y: tensor<1x2x2x2xf32>) {
  // expected-error@+1 {{expected 'auto_pad' to be one of same_upper, same_lower, found same}}
  %r = pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2] auto_pad = same
    ins(%x : tensor<1x4x4x2xf32>) outs(%y : tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xf32>
  return
}

// -----

func.func @V2_unknown_divisor(%x: tensor<1x4x4x2xf32>, %y: tensor<1x2x2x2xf32>) {
  // expected-error@+1 {{expected 'divisor' to be one of valid, padded, kernel, found all}}
  %r = pool.pool2d avg channels_last kernel = [2, 2] strides = [2, 2] divisor = all
    ins(%x : tensor<1x4x4x2xf32>) outs(%y : tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xf32>
  return
}

// -----

func.func @V3_unknown_nan(%x: tensor<1x4x4x2xf32>, %y: tensor<1x2x2x2xf32>) {
  // expected-error@+1 {{expected 'nan' to be one of propagate, ignore, found skip}}
  %r = pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2] nan = skip
    ins(%x : tensor<1x4x4x2xf32>) outs(%y : tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xf32>
  return
}

// -----

func.func @V4_word_for_a_number(%x: tensor<1x4x4x2xf32>, %y: tensor<1x2x2x2xf32>) {
  // expected-error@+1 {{expected a number for 'empty_value', found lowest}}
  %r = pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2] empty_value = lowest
    ins(%x : tensor<1x4x4x2xf32>) outs(%y : tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xf32>
  return
}

// -----

func.func @V7_real_zero_point(%x: tensor<1x4x4x2xi8>, %y: tensor<1x2x2x2xi8>) {
  // expected-error@+1 {{expected an integer for 'input_zero_point', found 1.5}}
  %r = pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2] input_zero_point = 1.5
    ins(%x : tensor<1x4x4x2xi8>) outs(%y : tensor<1x2x2x2xi8>) -> tensor<1x2x2x2xi8>
  return
}

// -----

func.func @V7_unknown_int_rounding(%x: tensor<1x4x4x2xi8>, %y: tensor<1x2x2x2xi8>) {
  // expected-error@+1 {{expected 'int_rounding' to be one of half_away, half_even, toward_zero, double_round, found up}}
  %r = pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2] int_rounding = up
    ins(%x : tensor<1x4x4x2xi8>) outs(%y : tensor<1x2x2x2xi8>) -> tensor<1x2x2x2xi8>
  return
}

// -----

func.func @I2_unknown_encoding(%x: tensor<1x4x4x2xf32>, %y: tensor<1x2x2x2xf32>, %i: tensor<1x2x2x2xi64>) {
  // expected-error@+1 {{expected 'index_encoding' to be one of plane, tensor, window, found flat}}
  %r:2 = pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2] index_encoding = flat
    ins(%x : tensor<1x4x4x2xf32>) outs(%y, %i : tensor<1x2x2x2xf32>, tensor<1x2x2x2xi64>) -> tensor<1x2x2x2xf32>, tensor<1x2x2x2xi64>
  return
}

// -----

func.func @G1_number_for_a_list(%x: tensor<1x4x4x2xf32>, %y: tensor<1x2x2x2xf32>) {
  // expected-error@+1 {{expected '['}}
  %r = pool.pool2d max channels_last kernel = 2 strides = [2, 2]
    ins(%x : tensor<1x4x4x2xf32>) outs(%y : tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xf32>
  return
}

// -----

func.func @G1_beyond_64_bits(%x: tensor<1x4x4x2xf32>, %y: tensor<1x2x2x2xf32>) {
  // expected-error@+1 {{integer value too large}}
  %r = pool.pool2d max channels_last kernel = [2, 99999999999999999999] strides = [2, 2]
    ins(%x : tensor<1x4x4x2xf32>) outs(%y : tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xf32>
  return
}

// -----

func.func @repeated_clause(%x: tensor<1x4x4x2xf32>, %y: tensor<1x2x2x2xf32>) {
  // expected-error@+1 {{expected 'strides' once, found it twice}}
  %r = pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2] strides = [1, 1]
    ins(%x : tensor<1x4x4x2xf32>) outs(%y : tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xf32>
  return
}

// -----

func.func @unknown_clause(%x: tensor<1x4x4x2xf32>, %y: tensor<1x2x2x2xf32>) {
  // expected-error@+1 {{index_encoding, plan, found padding}}
  %r = pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2] padding = [1, 1]
    ins(%x : tensor<1x4x4x2xf32>) outs(%y : tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xf32>
  return
}

// -----

func.func @G6_window_clause(%x: tensor<1x4x4x2xf32>, %y: tensor<1x2x2x2xf32>) {
  // expected-error@+1 {{expected 'ins' or one of the clauses divisor, p,}}
  %r = pool.adaptive_pool2d max channels_last kernel = [2, 2] strides = [2, 2]
    ins(%x : tensor<1x4x4x2xf32>) outs(%y : tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xf32>
  return
}

// -----

func.func @B1_integer_clause(%dy: tensor<1x2x2x2xf32>, %dx: tensor<1x4x4x2xf32>) {
  // expected-error@+1 {{empty_value, index_encoding, plan, found unsigned}}
  %r = pool.pool2d_grad avg channels_last kernel = [2, 2] strides = [2, 2] unsigned
    ins(%dy : tensor<1x2x2x2xf32>) outs(%dx : tensor<1x4x4x2xf32>) -> tensor<1x4x4x2xf32>
  return
}

// -----

func.func @attribute_of_the_wrong_type(%x: tensor<1x4x4x2xf32>, %y: tensor<1x2x2x2xf32>) {
  // expected-error@+1 {{attribute 'dilations' failed to satisfy constraint}}
  %r = pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2] {dilations = 1}
    ins(%x : tensor<1x4x4x2xf32>) outs(%y : tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xf32>
  return
}

// -----

func.func @I3_without_indices(%v: tensor<1x2x2x2xf32>, %y: tensor<1x4x4x2xf32>) {
  // expected-error@+2 {{expected 2 operand(s) in 'ins', found 1}}
  %r = pool.unpool2d channels_last
    ins(%v : tensor<1x2x2x2xf32>) outs(%y : tensor<1x4x4x2xf32>) -> tensor<1x4x4x2xf32>
  return
}

// -----

func.func @three_destinations(%x: memref<1x4x4x2xf32>, %y: memref<1x2x2x2xf32>) {
  // expected-error@+2 {{expected 1 or 2 operand(s) in 'outs', found 3}}
  pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2]
    ins(%x : memref<1x4x4x2xf32>) outs(%y, %y, %y : memref<1x2x2x2xf32>, memref<1x2x2x2xf32>, memref<1x2x2x2xf32>)
  return
}

// -----

func.func @G2_real_kernel(%n: index) {
  // expected-error@+1 {{expected an integer for 'kernel', found 2.5}}
  %r = pool.output_size %n kernel = 2.5 stride = 1
  return
}

// -----

func.func @plan_width(%x: tensor<1x4x4x2xf32>, %y: tensor<1x2x2x2xf32>) {
  // expected-error@+1 {{expected 'width' from 1 to 256, found 0}}
  %r = pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2] plan = #pool.plan<strategy = direct, lanes = channels, width = 0, version = 2>
    ins(%x : tensor<1x4x4x2xf32>) outs(%y : tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xf32>
  return
}

// -----

func.func @plan_rows(%x: tensor<1x4x4x2xf32>, %y: tensor<1x2x2x2xf32>) {
  // expected-error@+1 {{expected 'rows' from 1 to 16, found 17}}
  %r = pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2] plan = #pool.plan<strategy = direct, lanes = channels, rows = 17, version = 2>
    ins(%x : tensor<1x4x4x2xf32>) outs(%y : tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xf32>
  return
}

// -----

func.func @plan_power_of_two(%x: tensor<1x4x4x2xf32>, %y: tensor<1x2x2x2xf32>) {
  // expected-error@+1 {{expected powers of two for 'width' and 'unroll', found 8 and 3}}
  %r = pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2] plan = #pool.plan<strategy = direct, lanes = channels, width = 8, unroll = 3, version = 2>
    ins(%x : tensor<1x4x4x2xf32>) outs(%y : tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xf32>
  return
}

// -----

func.func @number_beyond_64_bits(%n: index) {
  // expected-error@+1 {{expected a 64-bit integer for 'kernel', found 9223372036854775808}}
  %size = pool.output_size %n kernel = 9223372036854775808 stride = 1
  return
}

// -----

func.func @segments_without_destination(%dy: memref<1x1x1x1xf32>, %dx: memref<1x2x2x1xf32>) {
  // expected-error@+1 {{'operandSegmentSizes' gives one gradient and one destination}}
  "pool.adaptive_pool2d_grad"(%dy, %dx) <{kind = #pool.kind<avg>, layout = #pool.layout<channels_last>,
    operandSegmentSizes = array<i32: 1, 1, 0, 0>}> : (memref<1x1x1x1xf32>, memref<1x2x2x1xf32>) -> ()
  return
}

// -----

func.func @segments_without_gradient(%dy: memref<1x1x1x1xf32>, %dx: memref<1x2x2x1xf32>) {
  // expected-error@+1 {{'operandSegmentSizes' gives one gradient and one destination}}
  "pool.adaptive_pool2d_grad"(%dy, %dx) <{kind = #pool.kind<avg>, layout = #pool.layout<channels_last>,
    operandSegmentSizes = array<i32: 0, 1, 0, 1>}> : (memref<1x1x1x1xf32>, memref<1x2x2x1xf32>) -> ()
  return
}

// -----

// expected-error@+1 {{expected a field of a plan, found 'colums'}}
#misspelt = #pool.plan<strategy = direct, lanes = channels, colums = 2, version = 2>

// -----

// expected-error@+1 {{expected a value of 'optimistic' such as false, found 1}}
#number_for_flag = #pool.plan<strategy = direct, lanes = channels, optimistic = 1, version = 2>

// -----

// expected-error@+1 {{expected 'lanes' in a plan, found none}}
#incomplete = #pool.plan<strategy = direct, version = 2>

// -----

// expected-error@+1 {{expected 'rows' once, found it twice}}
#repeated = #pool.plan<strategy = direct, lanes = channels, rows = 2, rows = 3, version = 2>
