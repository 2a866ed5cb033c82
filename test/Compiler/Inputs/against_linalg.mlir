// `main` returns how many outputs differ from those of linalg's pooling on a padded copy.

!x = tensor<1x9x11x19xf32>
!padded = tensor<1x11x13x19xf32>
!y = tensor<1x5x6x19xf32>

func.func @main() -> i32 {
  %lowest = arith.constant 0xFF800000 : f32
  %x = tensor.generate {
  ^bb0(%n: index, %h: index, %w: index, %c: index):
    %hash = affine.apply affine_map<(h, w, c) -> ((h * 53 + w * 29 + c * 17) mod 101 - 80)>(%h, %w, %c)
    %integer = arith.index_cast %hash : index to i32
    %value = arith.sitofp %integer : i32 to f32
    tensor.yield %value : f32
  } : !x
  %init = tensor.empty() : !y
  %ours = pool.pool2d max channels_last kernel = [3, 3] strides = [2, 2]
    pad_begin = [1, 1] pad_end = [1, 1] ins(%x : !x) outs(%init : !y) -> !y

  %padded = tensor.pad %x low[0, 1, 1, 0] high[0, 1, 1, 0] {
  ^bb0(%n: index, %h: index, %w: index, %c: index):
    tensor.yield %lowest : f32
  } : !x to !padded
  %window = tensor.empty() : tensor<3x3xf32>
  %start = linalg.fill ins(%lowest : f32) outs(%init : !y) -> !y
  %theirs = linalg.pooling_nhwc_max {strides = dense<2> : tensor<2xi64>}
    ins(%padded, %window : !padded, tensor<3x3xf32>) outs(%start : !y) -> !y

  %differs = arith.cmpf une, %ours, %theirs : !y
  %ones = arith.extui %differs : tensor<1x5x6x19xi1> to tensor<1x5x6x19xi32>
  %none = arith.constant dense<0> : tensor<i32>
  %sum = linalg.reduce { arith.addi } ins(%ones : tensor<1x5x6x19xi32>)
    outs(%none : tensor<i32>) dimensions = [0, 1, 2, 3]
  %count = tensor.extract %sum[] : tensor<i32>
  return %count : i32
}
