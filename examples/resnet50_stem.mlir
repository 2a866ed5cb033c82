// The max pooling after the first convolution of ResNet-50.
func.func @stem(%x: tensor<1x112x112x64xf32>) -> tensor<1x56x56x64xf32> {
  %init = tensor.empty() : tensor<1x56x56x64xf32>
  %y = pool.pool2d max channels_last kernel = [3, 3] strides = [2, 2]
         pad_begin = [1, 1] pad_end = [1, 1]
         ins(%x : tensor<1x112x112x64xf32>) outs(%init : tensor<1x56x56x64xf32>)
         -> tensor<1x56x56x64xf32>
  return %y : tensor<1x56x56x64xf32>
}
