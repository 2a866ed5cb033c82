// RUN: pool-opt %s --convert-pool-to-affine --split-input-file --verify-diagnostics

func.func @tensors(%x: tensor<1x4x4x8xf32>, %y: tensor<1x1x1x8xf32>) -> tensor<1x1x1x8xf32> {
  // expected-error@+1 {{expected memrefs, found tensors: run --pool-bufferize first}}
  %r = pool.adaptive_pool2d avg channels_last
    ins(%x : tensor<1x4x4x8xf32>) outs(%y : tensor<1x1x1x8xf32>) -> tensor<1x1x1x8xf32>
  return %r : tensor<1x1x1x8xf32>
}

// -----

func.func @unfit_plan(%x: memref<1x9x9x8xf32>, %y: memref<1x4x4x8xf32>) {
  // expected-error@+1 {{expected a plan that applies to it}}
  pool.adaptive_pool2d avg channels_last plan = #pool.plan<strategy = direct, lanes = channels, version = 2>
    ins(%x : memref<1x9x9x8xf32>) outs(%y : memref<1x4x4x8xf32>)
  return
}
