// RUN: pool-compile %s --kernels=freestanding --host-module=%t.mlir -o %t.o
// RUN: FileCheck %s --implicit-check-not=stablehlo.negate --implicit-check-not=pool.keep < %t.mlir
// RUN: pool-compile %s --kernels --host-module=%t.mlir -o %t.o
// RUN: not grep -e stablehlo.abs -e stablehlo.negate %t.mlir

!x = tensor<1x8x8x4xf32>
!y = tensor<1x4x4x4xf32>

// What follows a convolution stays with it, and what follows the pooling fuses.
// CHECK: stablehlo.convolution
// CHECK-NEXT: stablehlo.abs
func.func @f(%x: !x, %weights: tensor<1x1x4x4xf32>, %init: !y) -> !y {
  %conv = "stablehlo.convolution"(%x, %weights) : (!x, tensor<1x1x4x4xf32>) -> !x
  %abs = "stablehlo.abs"(%conv) : (!x) -> !x
  %y = pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2] ins(%abs : !x) outs(%init : !y) -> !y
  %negated = "stablehlo.negate"(%y) : (!y) -> !y
  return %negated : !y
}
