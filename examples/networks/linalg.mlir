// A convolution, ReLU, max pooling and a global average, as front ends write them in linalg.
!features = tensor<1x8x8x4xf32>
!pooled = tensor<1x4x4x4xf32>
!means = tensor<1x1x1x4xf32>

func.func @f(%x: tensor<1x10x10x3xf32>, %weights: tensor<4x3x3x3xf32>) -> !means {
  %zero = arith.constant 0.0 : f32
  %features = tensor.empty() : !features
  %zeros = linalg.fill ins(%zero : f32) outs(%features : !features) -> !features
  %conv = linalg.conv_2d_nhwc_fhwc ins(%x, %weights : tensor<1x10x10x3xf32>, tensor<4x3x3x3xf32>)
    outs(%zeros : !features) -> !features
  %relu = linalg.max ins(%conv, %zeros : !features, !features) outs(%features : !features) -> !features

  %lowest = arith.constant -3.40282347E+38 : f32
  %padded = tensor.pad %relu low[0, 1, 1, 0] high[0, 1, 1, 0] {
  ^bb0(%n: index, %h: index, %w: index, %c: index):
    tensor.yield %lowest : f32
  } : !features to tensor<1x10x10x4xf32>
  %window = tensor.empty() : tensor<3x3xf32>
  %pooled = tensor.empty() : !pooled
  %start = linalg.fill ins(%lowest : f32) outs(%pooled : !pooled) -> !pooled
  %max = linalg.pooling_nhwc_max {strides = dense<2> : tensor<2xi64>}
    ins(%padded, %window : tensor<1x10x10x4xf32>, tensor<3x3xf32>) outs(%start : !pooled) -> !pooled

  %plane = tensor.empty() : tensor<4x4xf32>
  %means = tensor.empty() : !means
  %nothing = linalg.fill ins(%zero : f32) outs(%means : !means) -> !means
  %sum = linalg.pooling_nhwc_sum ins(%max, %plane : !pooled, tensor<4x4xf32>)
    outs(%nothing : !means) -> !means
  %count = arith.constant dense<16.0> : !means
  %mean = arith.divf %sum, %count : !means
  return %mean : !means
}
