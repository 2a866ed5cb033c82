// RUN: pool-opt %s --convert-pool-to-affine | FileCheck %s

// The strategy's row buffer is a part of the task's one block. It is not
// allocated anew for each group of planes.

// CHECK-LABEL: func @dynamic
// CHECK:       affine.parallel
// CHECK-NOT:     .for
// CHECK:         %[[BLOCK:.*]] = memref.alloc(
// CHECK-NOT:     memref.alloc(
// CHECK:         memref.dealloc %[[BLOCK]]
// CHECK-NOT:     memref.dealloc
func.func @dynamic(%x: memref<?x2x?x?xf32>, %y: memref<?x2x?x?xf32>) {
  pool.pool2d avg channels_first kernel = [1, 4] strides = [1, 1]
    plan = #pool.plan<strategy = buffered, lanes = channels, width = 8,
                      column_tile = 8000, channel_tile = 8, planes = 8, version = 2>
    ins(%x : memref<?x2x?x?xf32>) outs(%y : memref<?x2x?x?xf32>)
  return
}
