// Frozen with 0.2.0.mlirbc: what release 0.2.0 can say beyond v1.mlir. Never edit either file.

!x = memref<1x4x4x8xf32>
func.func @borders(%x: !x, %y: !x, %dx: !x) {
  pool.pool2d max channels_last kernel = [3, 3] strides = [1, 1] auto_pad = same_upper
    pad_mode = constant pad_value = -inf ins(%x : !x) outs(%y : !x)
  pool.pool2d lp channels_last kernel = [3, 3] strides = [1, 1] pad_begin = [2, 0] pad_end = [0, 2]
    pad_mode = symmetric nan = ignore min_count = 0 ins(%x : !x) outs(%y : !x)
  pool.pool2d_grad avg channels_last kernel = [3, 3] strides = [1, 1] auto_pad = same_lower
    pad_mode = reflect nan = ignore min_count = 4 ins(%y : !x) input(%x : !x) outs(%dx : !x)
  return
}

!v = memref<1x2x4x4x4xf16>
!p = memref<1x2x1x1x1xf16>
func.func @volumes(%x: !v, %y: !v, %dx: !v, %p: !p) {
  pool.pool3d avg channels_first kernel = [2, 2, 2] strides = [1, 1, 1] auto_pad = same_upper
    pad_mode = edge ins(%x : !v) outs(%y : !v)
  pool.pool3d_grad min channels_first kernel = [2, 2, 2] strides = [1, 1, 1] auto_pad = same_upper
    pad_mode = wrap ins(%y : !v) input(%x : !v) outs(%dx : !v)
  pool.adaptive_pool3d avg channels_first nan = ignore min_count = 9 ins(%x : !v) outs(%p : !p)
  return
}

!bits = memref<1x4x4x8xi1>
!bytes = memref<1x4x4x8xi8>
!longs = memref<1x4x4x8xi64>
func.func @integers(%m: !bits, %n: !bits, %a: !bytes, %b: !bytes, %k: !longs, %l: !longs) {
  pool.pool2d max channels_last kernel = [2, 2] strides = [1, 1] pad_end = [1, 1]
    ins(%m : !bits) outs(%n : !bits)
  pool.pool2d min channels_last kernel = [2, 2] strides = [1, 1] pad_end = [1, 1]
    pad_mode = constant pad_value = -2 unsigned ins(%k : !longs) outs(%l : !longs)
  pool.unpool2d channels_last ins(%m, %k : !bits, !longs) outs(%n : !bits)
  pool.pool2d avg channels_last kernel = [2, 2] strides = [1, 1] pad_end = [1, 1] divisor = 1
    ins(%a : !bytes) outs(%l : !longs)
  pool.pool2d avg channels_last kernel = [2, 2] strides = [1, 1] pad_end = [1, 1]
    scale = [1073741825, 33] int_rounding = double_round ins(%a : !bytes) outs(%b : !bytes)
  return
}

func.func @fused(%x: !x, %scales: memref<8xf32>, %y: !x, %i: !bytes) {
  pool.fused pool2d avg channels_last kernel = [3, 3] strides = [1, 1] auto_pad = same_upper
    pad_mode = constant pad_value = 0.25 nan = ignore min_count = 2 ins(%x : !x) outs(%y : !x)
    prologue(%scales : memref<8xf32> at affine_map<(n, h, w, c) -> (c)>) {
    ^bb0(%element: f32, %scale: f32):
      %product = arith.mulf %element, %scale : f32
      pool.yield %product : f32
    } epilogue {
    ^bb0(%mean: f32):
      %row = pool.index 1
      %number = arith.index_cast %row : index to i32
      %shift = arith.sitofp %number : i32 to f32
      %sum = arith.addf %mean, %shift : f32
      pool.yield %sum : f32
    }
  pool.fused pool2d max channels_last kernel = [3, 3] strides = [1, 1] auto_pad = same_upper
    index_encoding = window indices_only ins(%x : !x) outs(%i : !bytes)
  return
}

func.func @plans(%x: !x, %y: !x) {
  pool.pool2d max channels_last kernel = [2, 2] strides = [1, 1] pad_end = [1, 1]
    plan = #pool.plan<strategy = direct, lanes = channels, width = 4, scalable = true, native_max = true, version = 2>
    ins(%x : !x) outs(%y : !x)
  pool.pool2d min channels_last kernel = [2, 2] strides = [1, 1] pad_end = [1, 1]
    plan = #pool.plan<strategy = window> ins(%x : !x) outs(%y : !x)
  return
}
