// Frozen with v1.mlirbc: every op and every clause of version 1. Never edit either file.

func.func @forward(%x: tensor<1x8x8x4xf32>, %y: tensor<1x4x4x4xf32>, %i: tensor<1x4x4x4xi8>) {
  %0:2 = pool.pool2d max channels_last kernel = [2, 3] strides = [2, 2] dilations = [2, 1]
    pad_begin = [1, 0] pad_end = [0, 1] rounding = ceil nan = ignore empty_value = -inf index_encoding = window
    ins(%x : tensor<1x8x8x4xf32>) outs(%y, %i : tensor<1x4x4x4xf32>, tensor<1x4x4x4xi8>)
    -> tensor<1x4x4x4xf32>, tensor<1x4x4x4xi8>
  %1 = pool.pool2d lp channels_last kernel = [3, 3] strides = [2, 2] auto_pad = same_lower divisor = padded p = 3.0
    ins(%x : tensor<1x8x8x4xf32>) outs(%y : tensor<1x4x4x4xf32>) -> tensor<1x4x4x4xf32>
  %2 = pool.adaptive_pool2d min channels_last
    ins(%x : tensor<1x8x8x4xf32>) outs(%y : tensor<1x4x4x4xf32>) -> tensor<1x4x4x4xf32>
  return
}

func.func @quantized(%x: memref<1x2x5x5x5x8xi8>, %y: memref<1x2x3x3x3x8xi8>) {
  pool.pool3d avg blocked kernel = [2, 2, 2] strides = [2, 2, 2] rounding = ceil_keep divisor = 7 empty_value = 200
    unsigned input_zero_point = 128 output_zero_point = 3 scale = [3, 2] int_rounding = half_even
    ins(%x : memref<1x2x5x5x5x8xi8>) outs(%y : memref<1x2x3x3x3x8xi8>)
  pool.adaptive_pool3d avg blocked int_rounding = toward_zero
    ins(%x : memref<1x2x5x5x5x8xi8>) outs(%y : memref<1x2x3x3x3x8xi8>)
  return
}

func.func @backward2d(%dy: memref<?x2x2x2xbf16>, %i: memref<?x2x2x2xi64>, %x: memref<?x2x4x4xbf16>, %dx: memref<?x2x4x4xbf16>) {
  pool.pool2d_grad max channels_first kernel = [2, 2] strides = [2, 2] index_encoding = tensor
    ins(%dy : memref<?x2x2x2xbf16>) indices(%i : memref<?x2x2x2xi64>) outs(%dx : memref<?x2x4x4xbf16>)
  pool.adaptive_pool2d_grad lp channels_first divisor = valid
    ins(%dy : memref<?x2x2x2xbf16>) input(%x : memref<?x2x4x4xbf16>) outs(%dx : memref<?x2x4x4xbf16>)
  pool.unpool2d channels_first
    ins(%dy, %i : memref<?x2x2x2xbf16>, memref<?x2x2x2xi64>) outs(%dx : memref<?x2x4x4xbf16>)
  return
}

func.func @backward3d(%dy: memref<1x2x2x2x2xf64>, %i: memref<1x2x2x2x2xi8>, %dx: memref<1x2x4x4x4xf64>) {
  pool.pool3d_grad avg channels_first kernel = [3, 3, 3] strides = [2, 2, 2] auto_pad = same_upper divisor = kernel
    ins(%dy : memref<1x2x2x2x2xf64>) outs(%dx : memref<1x2x4x4x4xf64>)
  pool.adaptive_pool3d_grad avg channels_first
    ins(%dy : memref<1x2x2x2x2xf64>) outs(%dx : memref<1x2x4x4x4xf64>)
  pool.unpool3d channels_first kernel = [2, 2, 2] strides = [2, 2, 2] index_encoding = window
    ins(%dy, %i : memref<1x2x2x2x2xf64>, memref<1x2x2x2x2xi8>) outs(%dx : memref<1x2x4x4x4xf64>)
  return
}

func.func @sizes(%input: index) -> (index, index) {
  %0 = pool.output_size %input kernel = 3 stride = 2 dilation = 2 pad_begin = 1 pad_end = 2 rounding = ceil
  %1 = pool.output_size %input kernel = 3 stride = 2 auto_pad = same_upper
  return %0, %1 : index, index
}
