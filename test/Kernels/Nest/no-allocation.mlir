// RUN: pool-opt %s --convert-pool-to-affine="target=x86-64-v3 strategy=window" | FileCheck %s --implicit-check-not="memref.alloc(" --implicit-check-not=memref.copy --implicit-check-not="memref.alloca() : memref<{{[0-9]}}"
// RUN: pool-opt %s --convert-pool-to-affine="target=x86-64-v3 strategy=direct" | FileCheck %s --implicit-check-not="memref.alloc(" --implicit-check-not=memref.copy --implicit-check-not="memref.alloca() : memref<{{[0-9]}}"
// RUN: pool-opt %s --convert-pool-to-affine="target=x86-64-v3 strategy=buffered" | FileCheck %s --check-prefixes=CHECK,BUFFER --implicit-check-not="memref.alloc(" --implicit-check-not=memref.copy

// There is never a padded copy, however large the image. Only `buffered` has scratch
// space, of a fixed size below 100,000 elements.

// CHECK-LABEL: @channels(
// BUFFER: memref.alloc(%c{{[0-9][0-9]?[0-9]?[0-9]?[0-9]?(_[0-9]+)?}})
// CHECK: vector.store
func.func @channels(%x: memref<1x4096x4096x64xf32>, %y: memref<1x2048x2048x64xf32>) {
  pool.pool2d max channels_last kernel = [3, 3] strides = [2, 2] pad_begin = [1, 1] pad_end = [1, 1]
    ins(%x : memref<1x4096x4096x64xf32>) outs(%y : memref<1x2048x2048x64xf32>)
  return
}

// CHECK-LABEL: @dynamic(
// BUFFER: memref.alloc(%c{{[0-9][0-9]?[0-9]?[0-9]?[0-9]?(_[0-9]+)?}})
// CHECK: vector.store
func.func @dynamic(%x: memref<?x?x?x64xf32>, %y: memref<?x?x?x64xf32>) {
  pool.pool2d avg channels_last kernel = [3, 3] strides = [2, 2] pad_begin = [1, 1] pad_end = [1, 1]
    ins(%x : memref<?x?x?x64xf32>) outs(%y : memref<?x?x?x64xf32>)
  return
}

// CHECK-LABEL: @channel_slice(
// CHECK: vector.store
func.func @channel_slice(%x: memref<1x56x56x64xf32, strided<[?, ?, 128, 1], offset: ?>>, %y: memref<1x28x28x64xf32>) {
  pool.pool2d max channels_last kernel = [3, 3] strides = [2, 2] pad_begin = [1, 1] pad_end = [1, 1]
    ins(%x : memref<1x56x56x64xf32, strided<[?, ?, 128, 1], offset: ?>>) outs(%y : memref<1x28x28x64xf32>)
  return
}
