// What could make LLVM call a helper of a compiler's support library.
func.func @halves(%h: tensor<8xf16>, %b: tensor<8xbf16>) -> (tensor<8xf16>, tensor<8xbf16>) {
  %x = arith.mulf %h, %h : tensor<8xf16>
  %y = arith.mulf %b, %b : tensor<8xbf16>
  return %x, %y : tensor<8xf16>, tensor<8xbf16>
}

func.func @norms(%x: memref<1x40x300x24xf16>, %y: memref<1x36x296x24xf16>) {
  pool.pool2d lp channels_last p = 2.5 kernel = [5, 5] strides = [1, 1]
    ins(%x : memref<1x40x300x24xf16>) outs(%y : memref<1x36x296x24xf16>)
  return
}

func.func @wide(%x: memref<1x8x8x8xi32>, %y: memref<1x1x1x8xi32>) {
  pool.adaptive_pool2d avg channels_last scale = [1518500250, 40] int_rounding = double_round
    ins(%x : memref<1x8x8x8xi32>) outs(%y : memref<1x1x1x8xi32>)
  return
}
