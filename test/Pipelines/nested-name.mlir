// RUN: not pool-opt %s --pool-to-llvm-pipeline=target=x86-64-v3 --verify-each=false 2>&1 | FileCheck %s

// A name that the checks call is refused in a nested module too.
// CHECK: error: 'llvm.call' op incorrect number of operands
module {
  module {
    func.func @abort(%x: memref<1x1x?x?xf32>, %y: memref<1x1x?x?xf32>) {
      pool.pool2d max channels_first kernel = [2, 2] strides = [2, 2]
        ins(%x : memref<1x1x?x?xf32>) outs(%y : memref<1x1x?x?xf32>)
      return
    }
  }
}
