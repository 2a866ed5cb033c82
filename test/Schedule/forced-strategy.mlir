// RUN: pool-opt %s --pool-schedule="target=x86-64-v3 strategy=scalar" | FileCheck %s -DSTRATEGY=scalar
// RUN: pool-opt %s --pool-schedule="target=x86-64-v3 strategy=window" | FileCheck %s -DSTRATEGY=window
// RUN: pool-opt %s --pool-schedule="target=x86-64-v3 strategy=direct" | FileCheck %s -DSTRATEGY=direct
// RUN: pool-opt %s --pool-schedule="target=x86-64-v3 strategy=buffered" | FileCheck %s -DSTRATEGY=buffered

// CHECK-LABEL: @many_channels(
// CHECK: #pool.plan<strategy = [[STRATEGY]], lanes = channels
func.func @many_channels(%x: memref<1x56x56x64xf32>, %y: memref<1x28x28x64xf32>) {
  pool.pool2d max channels_last kernel = [3, 3] strides = [2, 2] pad_begin = [1, 1] pad_end = [1, 1]
    ins(%x : memref<1x56x56x64xf32>) outs(%y : memref<1x28x28x64xf32>)
  return
}

// CHECK-LABEL: @planes(
// CHECK: #pool.plan<strategy = [[STRATEGY]],
func.func @planes(%x: memref<1x64x56x56xf32>, %y: memref<1x64x28x28xf32>) {
  pool.pool2d max channels_first kernel = [3, 3] strides = [2, 2] pad_begin = [1, 1] pad_end = [1, 1]
    ins(%x : memref<1x64x56x56xf32>) outs(%y : memref<1x64x28x28xf32>)
  return
}

// CHECK-LABEL: @dynamic_sizes(
// CHECK: #pool.plan<strategy = [[STRATEGY]], lanes = channels
func.func @dynamic_sizes(%x: memref<?x?x?x?xf32>, %y: memref<?x?x?x?xf32>) {
  pool.pool2d max channels_last kernel = [3, 3] strides = [2, 2] pad_begin = [1, 1] pad_end = [1, 1]
    ins(%x : memref<?x?x?x?xf32>) outs(%y : memref<?x?x?x?xf32>)
  return
}

// A plan that is already there stays.
// CHECK-LABEL: @planned(
// CHECK: #pool.plan<strategy = window, lanes = channels, width = 2, version = 2>
func.func @planned(%x: memref<1x56x56x64xf32>, %y: memref<1x28x28x64xf32>) {
  pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2]
    plan = #pool.plan<strategy = window, lanes = channels, width = 2, version = 2>
    ins(%x : memref<1x56x56x64xf32>) outs(%y : memref<1x28x28x64xf32>)
  return
}
