// A convolution, ReLU, max pooling and a global average, in TOSA.
func.func @f(%x: tensor<1x10x10x3xf32>, %weights: tensor<4x3x3x3xf32>) -> tensor<1x1x1x4xf32> {
  %zero = "tosa.const"() {values = dense<0.0> : tensor<1xf32>} : () -> tensor<1xf32>
  %conv = tosa.conv2d %x, %weights, %zero, %zero, %zero
    {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>}
    : (tensor<1x10x10x3xf32>, tensor<4x3x3x3xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>)
    -> tensor<1x8x8x4xf32>
  %relu = tosa.clamp %conv {min_val = 0.0 : f32, max_val = 0x7F800000 : f32}
    : (tensor<1x8x8x4xf32>) -> tensor<1x8x8x4xf32>
  %max = tosa.max_pool2d %relu
    {kernel = array<i64: 3, 3>, stride = array<i64: 2, 2>, pad = array<i64: 1, 0, 1, 0>}
    : (tensor<1x8x8x4xf32>) -> tensor<1x4x4x4xf32>
  %mean = tosa.avg_pool2d %max, %zero, %zero
    {acc_type = f32, kernel = array<i64: 4, 4>, stride = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>}
    : (tensor<1x4x4x4xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x1x1x4xf32>
  return %mean : tensor<1x1x1x4xf32>
}
