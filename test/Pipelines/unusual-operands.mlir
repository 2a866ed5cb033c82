// RUN: pool-opt %s --pool-to-llvm-pipeline=target=x86-64-v3 | FileCheck %s

// The copy that gives an operand unit strides lies in ordinary memory.
// CHECK-LABEL: llvm.func @memory_space
// CHECK: llvm.call @free({{.*}}) : (!llvm.ptr) -> ()
func.func @memory_space(%x: memref<1x1x4x4xf32, strided<[64, 64, 16, ?]>, 1>, %y: memref<1x1x2x2xf32>) {
  pool.pool2d max channels_first kernel = [2, 2] strides = [2, 2]
    ins(%x : memref<1x1x4x4xf32, strided<[64, 64, 16, ?]>, 1>) outs(%y : memref<1x1x2x2xf32>)
  return
}

// With the input's batch, the output would pass the limit, so only checks remain.
// CHECK-LABEL: llvm.func @too_large_together
// CHECK-NOT: vector<{{.*}}xf64>
func.func @too_large_together(%x: memref<536870913x38x34x7x2xf64>, %y: memref<?x38x1073741823x5x1xf64>) {
  pool.adaptive_pool3d max channels_first
    ins(%x : memref<536870913x38x34x7x2xf64>) outs(%y : memref<?x38x1073741823x5x1xf64>)
  return
}
