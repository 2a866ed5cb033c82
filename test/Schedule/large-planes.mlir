// RUN: pool-opt %s --pool-schedule="target=x86-64-v3" | FileCheck %s

// A scan numbers positions only for indices, so a plane may have more of them
// than an index could hold.

// CHECK-LABEL: @wide_window(
// CHECK: #pool.plan<strategy = scan
func.func @wide_window(%x: memref<1x1x65536x65536xf32>, %y: memref<1x1x65436x65436xf32>) {
  pool.pool2d max channels_first kernel = [101, 101] strides = [1, 1]
    ins(%x : memref<1x1x65536x65536xf32>) outs(%y : memref<1x1x65436x65436xf32>)
  return
}
