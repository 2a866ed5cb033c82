// RUN: pool-opt %s --split-input-file --verify-diagnostics

!x = memref<1x4x4x8xf32>
func.func @name(%x: !x, %y: !x) {
  // expected-error@+1 {{expected the name of a forward or gradient op, found unpool2d}}
  pool.fused unpool2d channels_last ins(%x : !x) outs(%y : !x)
}

// -----

!x = memref<1x4x4x8xf32>
func.func @size(%x: !x, %y: !x, %s: memref<4xf32>) {
  // expected-error@+1 {{expected dimension 0 of 'memref<4xf32>' to be read at 0, or along a dimension}}
  pool.fused pool2d max channels_last kernel = [1, 1] strides = [1, 1] ins(%x : !x) outs(%y : !x)
    prologue(%s : memref<4xf32> at affine_map<(n, h, w, c) -> (c)>) {
    ^bb0(%a: f32, %b: f32):
      pool.yield %b : f32
    }
  return
}

// -----

!x = memref<1x4x4x8xf32>
func.func @stored_type(%x: !x, %y: memref<1x4x4x8xf16>) {
  // expected-error@+1 {{expected the epilogue to take ('f32') and yield 'f16', found ('f32') and 'f32'}}
  pool.fused pool2d max channels_last kernel = [1, 1] strides = [1, 1]
    ins(%x : !x) outs(%y : memref<1x4x4x8xf16>) epilogue {
    ^bb0(%a: f32):
      %n = arith.negf %a : f32
      pool.yield %n : f32
    }
  return
}

// -----

!x = memref<1x4x4x8xi32>
func.func @traps(%x: !x, %y: !x) {
  // expected-error@+1 {{ops that are defined on every value, found arith.divsi}}
  pool.fused pool2d max channels_last kernel = [1, 1] strides = [1, 1] ins(%x : !x) outs(%y : !x) prologue {
    ^bb0(%a: i32):
      %q = arith.divsi %a, %a : i32
      pool.yield %q : i32
    }
  return
}

// -----

!x = memref<1x4x4x8xf32>
func.func @coordinate(%x: !x, %y: !x) {
  // expected-error@+1 {{expected a 'pool.index' below 4, found 4}}
  pool.fused pool2d max channels_last kernel = [1, 1] strides = [1, 1] ins(%x : !x) outs(%y : !x) prologue {
    ^bb0(%a: f32):
      %i = pool.index 4
      pool.yield %a : f32
    }
  return
}

// -----

!x = memref<1x4x4x8xf32>
func.func @no_yield(%x: !x, %y: !x) {
  // expected-error@+1 {{expected a body to end with a 'pool.yield' of one value}}
  pool.fused pool2d max channels_last kernel = [1, 1] strides = [1, 1] ins(%x : !x) outs(%y : !x) prologue {
    ^bb0(%a: f32):
    }
  return
}
