// RUN: pool-opt %s --pool-schedule="target=x86-64-v3" | FileCheck %s

// Windows above each other share their sums.

// CHECK-LABEL: @tall(
// CHECK: strategy = {{direct|buffered}}, {{.*}} rows =
func.func @tall(%dy: memref<1x30x10x32xf32>, %dx: memref<1x40x30x32xf32>) {
  pool.pool2d_grad avg channels_last kernel = [11, 3] strides = [1, 3]
    ins(%dy : memref<1x30x10x32xf32>) outs(%dx : memref<1x40x30x32xf32>)
  return
}

// CHECK-LABEL: @one_column(
// CHECK: strategy = {{direct|buffered}}, {{.*}} rows =
func.func @one_column(%dy: memref<1x98x1x32xf32>, %dx: memref<1x100x4x32xf32>) {
  pool.pool2d_grad avg channels_last kernel = [3, 4] strides = [1, 1]
    ins(%dy : memref<1x98x1x32xf32>) outs(%dx : memref<1x100x4x32xf32>)
  return
}

// Wide windows are scanned only if they lie close together.

// CHECK-LABEL: @far_apart(
// CHECK: strategy = window
func.func @far_apart(%dy: memref<1x1x1x91xf32>, %dx: memref<1x1x1x10000xf32>) {
  pool.pool2d_grad avg channels_first kernel = [1, 1000] strides = [1, 100]
    ins(%dy : memref<1x1x1x91xf32>) outs(%dx : memref<1x1x1x10000xf32>)
  return
}

// CHECK-LABEL: @close_together(
// CHECK: strategy = scan
func.func @close_together(%dy: memref<1x1x1x901xf32>, %dx: memref<1x1x1x10000xf32>) {
  pool.pool2d_grad avg channels_first kernel = [1, 1000] strides = [1, 10]
    ins(%dy : memref<1x1x1x901xf32>) outs(%dx : memref<1x1x1x10000xf32>)
  return
}
