// A result that is a reshape of a destination is computed in the caller's buffer.
// RUN: pool-opt %s --pool-bufferize --pool-wrap-functions \
// RUN:   | FileCheck %s --implicit-check-not=memref.alloc --implicit-check-not=memref.copy

// CHECK-LABEL: @collapsed(
func.func @collapsed(%x: tensor<?x8x1x?xf32>) -> tensor<?x8x3xf32> {
  %zero = arith.constant 0 : index
  %n = tensor.dim %x, %zero : tensor<?x8x1x?xf32>
  %init = tensor.empty(%n) : tensor<?x8x1x3xf32>
  %y = pool.adaptive_pool2d max channels_first
    ins(%x : tensor<?x8x1x?xf32>) outs(%init : tensor<?x8x1x3xf32>) -> tensor<?x8x1x3xf32>
  %flat = tensor.collapse_shape %y [[0], [1, 2], [3]] : tensor<?x8x1x3xf32> into tensor<?x8x3xf32>
  return %flat : tensor<?x8x3xf32>
}

// CHECK-LABEL: @sliced_expanded_and_cast(
func.func @sliced_expanded_and_cast(%x: tensor<2x8x4x4xf32>) -> tensor<?x2x4xf32> {
  %init = tensor.empty() : tensor<2x8x1x1xf32>
  %y = pool.adaptive_pool2d avg channels_first
    ins(%x : tensor<2x8x4x4xf32>) outs(%init : tensor<2x8x1x1xf32>) -> tensor<2x8x1x1xf32>
  %flat = tensor.extract_slice %y[0, 0, 0, 0] [2, 8, 1, 1] [1, 1, 1, 1]
    : tensor<2x8x1x1xf32> to tensor<2x8xf32>
  %split = tensor.expand_shape %flat [[0], [1, 2]] output_shape [2, 2, 4]
    : tensor<2x8xf32> into tensor<2x2x4xf32>
  %any = tensor.cast %split : tensor<2x2x4xf32> to tensor<?x2x4xf32>
  return %any : tensor<?x2x4xf32>
}
