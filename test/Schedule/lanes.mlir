// RUN: pool-opt %s --pool-schedule=target=x86-64-v3 | FileCheck %s
// RUN: pool-opt %s --pool-schedule=target=aarch64 | FileCheck %s

// No forward op is left to scalar code, and lanes run where there is data to fill them.

// CHECK-LABEL: @many_channels(
// CHECK: strategy = {{window|direct|buffered}}, lanes = channels
func.func @many_channels(%x: memref<1x56x56x64xf32>, %y: memref<1x28x28x64xf32>) {
  pool.pool2d max channels_last kernel = [3, 3] strides = [2, 2] pad_begin = [1, 1] pad_end = [1, 1]
    ins(%x : memref<1x56x56x64xf32>) outs(%y : memref<1x28x28x64xf32>)
  return
}

// CHECK-LABEL: @blocked(
// CHECK: strategy = {{window|direct|buffered}}, lanes = channels
func.func @blocked(%x: memref<1x4x56x56x16xf32>, %y: memref<1x4x28x28x16xf32>) {
  pool.pool2d avg blocked kernel = [3, 3] strides = [2, 2] pad_begin = [1, 1] pad_end = [1, 1]
    ins(%x : memref<1x4x56x56x16xf32>) outs(%y : memref<1x4x28x28x16xf32>)
  return
}

// CHECK-LABEL: @three_channels(
// CHECK: strategy = {{direct|buffered|registers}}, lanes = width
func.func @three_channels(%x: memref<1x56x56x3xf32>, %y: memref<1x28x28x3xf32>) {
  pool.pool2d max channels_last kernel = [3, 3] strides = [2, 2] pad_begin = [1, 1] pad_end = [1, 1]
    ins(%x : memref<1x56x56x3xf32>) outs(%y : memref<1x28x28x3xf32>)
  return
}

// CHECK-LABEL: @planes(
// CHECK: strategy = {{direct|buffered|registers}}, lanes = width
func.func @planes(%x: memref<1x64x56x56xf32>, %y: memref<1x64x28x28xf32>) {
  pool.pool2d max channels_first kernel = [3, 3] strides = [2, 2] pad_begin = [1, 1] pad_end = [1, 1]
    ins(%x : memref<1x64x56x56xf32>) outs(%y : memref<1x64x28x28xf32>)
  return
}

// CHECK-LABEL: @global_planes(
// CHECK: strategy = {{window|direct|buffered}}, lanes = taps
func.func @global_planes(%x: memref<1x64x56x56xf32>, %y: memref<1x64x1x1xf32>) {
  pool.adaptive_pool2d avg channels_first
    ins(%x : memref<1x64x56x56xf32>) outs(%y : memref<1x64x1x1xf32>)
  return
}

// CHECK-LABEL: @indices(
// CHECK: strategy = {{direct|buffered|registers}}, lanes = width
func.func @indices(%x: memref<1x64x56x56xf32>, %y: memref<1x64x28x28xf32>, %i: memref<1x64x28x28xi64>) {
  pool.pool2d max channels_first kernel = [3, 3] strides = [2, 2] pad_begin = [1, 1] pad_end = [1, 1]
    ins(%x : memref<1x64x56x56xf32>) outs(%y, %i : memref<1x64x28x28xf32>, memref<1x64x28x28xi64>)
  return
}

// CHECK-LABEL: @quantized(
// CHECK: strategy = {{window|direct|buffered}}, lanes = channels
func.func @quantized(%x: memref<1x56x56x64xi8>, %y: memref<1x28x28x64xi8>) {
  pool.pool2d avg channels_last kernel = [3, 3] strides = [2, 2] pad_begin = [1, 1] pad_end = [1, 1]
    scale = [3, 2]
    ins(%x : memref<1x56x56x64xi8>) outs(%y : memref<1x28x28x64xi8>)
  return
}

// CHECK-LABEL: @dynamic_volume(
// CHECK: strategy = {{direct|buffered|registers}}, lanes = width
func.func @dynamic_volume(%x: memref<?x?x?x?x?xbf16>, %y: memref<?x?x?x?x?xbf16>) {
  pool.pool3d lp channels_first kernel = [3, 3, 3] strides = [1, 1, 1]
    ins(%x : memref<?x?x?x?x?xbf16>) outs(%y : memref<?x?x?x?x?xbf16>)
  return
}
