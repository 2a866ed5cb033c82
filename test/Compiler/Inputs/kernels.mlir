// The functions that check_kernels.c calls.
func.func @max_channels(%x: memref<2x21x37x19xf32>, %y: memref<2x11x19x19xf32>) {
  pool.pool2d max channels_last kernel = [3, 3] strides = [2, 2] pad_begin = [1, 1] pad_end = [1, 1]
    ins(%x : memref<2x21x37x19xf32>) outs(%y : memref<2x11x19x19xf32>)
  return
}

func.func @avg_planes(%x: memref<2x19x?x?xf32>, %y: memref<2x19x?x?xf32>) {
  pool.pool2d avg channels_first kernel = [3, 3] strides = [2, 2] pad_begin = [1, 1] pad_end = [1, 1]
    ins(%x : memref<2x19x?x?xf32>) outs(%y : memref<2x19x?x?xf32>)
  return
}
