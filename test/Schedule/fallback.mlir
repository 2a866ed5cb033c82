// RUN: pool-opt %s --pool-schedule="target=x86-64-v3 strategy=direct" | FileCheck %s

// A forced strategy gives way where it cannot apply.

// CHECK-LABEL: @adaptive(
// CHECK: strategy = {{window|buffered}}
func.func @adaptive(%x: memref<1x9x9x64xf32>, %y: memref<1x4x4x64xf32>) {
  pool.adaptive_pool2d avg channels_last
    ins(%x : memref<1x9x9x64xf32>) outs(%y : memref<1x4x4x64xf32>)
  return
}
