// RUN: pool-compile %s --kernels --target=x86-64-v3 --options=strategy=buffered \
// RUN:   --host-module=%t.host -o %t.o
// RUN: FileCheck %s --input-file=%t.host --implicit-check-not=affine.

// An affine op would keep a host from inlining the function into a branch.

// CHECK: sym_name = "pool_kernel_0_scratch"
func.func @main(%x: tensor<1x4x?x?xf32>, %init: tensor<1x4x?x?xf32>) -> tensor<1x4x?x?xf32> {
  %y = pool.pool2d max channels_first kernel = [3, 3] strides = [2, 2]
    ins(%x : tensor<1x4x?x?xf32>) outs(%init : tensor<1x4x?x?xf32>) -> tensor<1x4x?x?xf32>
  return %y : tensor<1x4x?x?xf32>
}
