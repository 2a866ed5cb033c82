// Stock mlir-opt takes TOSA to the LLVM dialect with the plugin, and the result runs.
// RUN: mlir-opt %s --load-dialect-plugin=%{build}/lib/PoolirPlugin.so \
// RUN:   --load-pass-plugin=%{build}/lib/PoolirPlugin.so \
// RUN:   --pass-pipeline="builtin.module(convert-tosa-to-pool,pool-to-llvm-pipeline)" \
// RUN:   | mlir-runner -e main | FileCheck %s

// CHECK: 6.000000e+00
func.func @main() -> f32 {
  %x = arith.constant dense<[[[[1.0], [2.0], [3.0], [6.0]], [[8.0], [7.0], [5.0], [4.0]]]]> : tensor<1x2x4x1xf32>
  %y = tosa.max_pool2d %x {kernel = array<i64: 2, 2>, stride = array<i64: 2, 2>, pad = array<i64: 0, 0, 0, 0>}
    : (tensor<1x2x4x1xf32>) -> tensor<1x1x2x1xf32>
  %init = tensor.empty() : tensor<1x1x1x1xf32>
  %z = pool.adaptive_pool2d min channels_last ins(%y : tensor<1x1x2x1xf32>)
    outs(%init : tensor<1x1x1x1xf32>) -> tensor<1x1x1x1xf32>
  %0 = arith.constant 0 : index
  %least = tensor.extract %z[%0, %0, %0, %0] : tensor<1x1x1x1xf32>
  return %least : f32
}
