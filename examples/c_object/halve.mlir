// 2x2 max pooling of one plane of any size.
func.func @halve(%x: memref<1x1x?x?xf32>, %y: memref<1x1x?x?xf32>) {
  pool.pool2d max channels_first kernel = [2, 2] strides = [2, 2]
    ins(%x : memref<1x1x?x?xf32>) outs(%y : memref<1x1x?x?xf32>)
  return
}
