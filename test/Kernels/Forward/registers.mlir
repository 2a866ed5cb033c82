// RUN: pool-opt %s --pool-schedule="target=x86-64-v3" | FileCheck %s --check-prefix=PLAN
// RUN: pool-opt %s --convert-pool-to-affine="target=x86-64-v3" --canonicalize --cse | FileCheck %s --implicit-check-not=alloc --implicit-check-not=masked

// A row of one vector is loaded once, and its padding is a repeated lane.

// PLAN: strategy = registers, lanes = width
// CHECK-LABEL: @short_row(
// CHECK: %[[ROW:.*]] = vector.load {{.*}} vector<8xf32>
// CHECK-NOT: vector.load
// CHECK-DAG: vector.shuffle %[[ROW]], {{.*}} [0, 0, 1, 2, 3, 4, 5, 6]
// CHECK-DAG: vector.shuffle %[[ROW]], {{.*}} [1, 2, 3, 4, 5, 6, 7, 7]
// CHECK: vector.store
func.func @short_row(%x: memref<1x4x1x8xf32>, %y: memref<1x4x1x8xf32>) {
  pool.pool2d max channels_first kernel = [1, 3] strides = [1, 1] pad_begin = [0, 1] pad_end = [0, 1]
    ins(%x : memref<1x4x1x8xf32>) outs(%y : memref<1x4x1x8xf32>)
  return
}
