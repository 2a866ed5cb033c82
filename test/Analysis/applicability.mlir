// RUN: pool-opt %s --convert-pool-to-affine --split-input-file --verify-diagnostics -o /dev/null

// A plan that is written by hand must be legal for its op.

func.func @scan_of_adaptive_windows(%x: memref<1x9x9x8xf32>, %y: memref<1x4x4x8xf32>) {
  // expected-error@+1 {{expected a plan that applies to it}}
  pool.adaptive_pool2d avg channels_last
    plan = #pool.plan<strategy = scan, lanes = channels, width = 8, column_tile = 9, channel_tile = 8, version = 2>
    ins(%x : memref<1x9x9x8xf32>) outs(%y : memref<1x4x4x8xf32>)
  return
}

// -----

func.func @registers_for_a_row_of_unknown_length(%x: memref<1x1x8x?xf32>, %y: memref<1x1x4x?xf32>) {
  // expected-error@+1 {{expected a plan that applies to it}}
  pool.pool2d max channels_first kernel = [2, 2] strides = [2, 2]
    plan = #pool.plan<strategy = registers, lanes = width, width = 8, version = 2>
    ins(%x : memref<1x1x8x?xf32>) outs(%y : memref<1x1x4x?xf32>)
  return
}

// -----

func.func @optimistic_average(%x: memref<1x8x8x8xf32>, %y: memref<1x4x4x8xf32>) {
  // expected-error@+1 {{expected a plan that applies to it}}
  pool.pool2d avg channels_last kernel = [2, 2] strides = [2, 2]
    plan = #pool.plan<strategy = direct, lanes = channels, width = 8, optimistic = true, version = 2>
    ins(%x : memref<1x8x8x8xf32>) outs(%y : memref<1x4x4x8xf32>)
  return
}

// -----

func.func @buffer_without_tiles(%x: memref<1x8x8x8xf32>, %y: memref<1x4x4x8xf32>) {
  // expected-error@+1 {{expected a plan that applies to it}}
  pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2]
    plan = #pool.plan<strategy = buffered, lanes = channels, width = 8, version = 2>
    ins(%x : memref<1x8x8x8xf32>) outs(%y : memref<1x4x4x8xf32>)
  return
}
