// RUN: pool-opt %s --pool-bufferize --convert-pool-to-affine --pool-outline-parallel \
// RUN:   --pool-wrap-functions --split-input-file --verify-diagnostics \
// RUN:   | FileCheck %s --implicit-check-not=cf.assert
// RUN: pool-opt %s --pool-bufferize --convert-pool-to-linalg \
// RUN:   --pool-wrap-functions --split-input-file --verify-diagnostics | not grep cf.assert

!x = tensor<?x8x8x8xf32>
!y = tensor<?x4x4x8xf32>

// The result is computed in the caller's buffer, after the checks.
// CHECK-LABEL: func.func @batch(
// CHECK-SAME: %arg0: !llvm.ptr, %arg1: !llvm.ptr, %arg2: i64, %arg3: i64) -> i32
// CHECK-NOT: {{alloc|call}}
// CHECK: cf.cond_br
// CHECK-NOT: alloc
// CHECK: call @pool.tasks
// CHECK-NOT: memref.copy
// CHECK: %[[SUCCESS:.*]] = arith.constant 0 : i32
// CHECK-NEXT: return %[[SUCCESS]]
func.func @batch(%x: !x) -> !y {
  %zero = arith.constant 0 : index
  %n = tensor.dim %x, %zero : !x
  %init = tensor.empty(%n) : !y
  %y = pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2]
    ins(%x : !x) outs(%init : !y) -> !y
  return %y : !y
}

// -----

!any = memref<?x?x?x?xf32>

// A check inside a loop returns its status too.
// CHECK-LABEL: func.func @in_a_loop(
// CHECK-SAME: pool.checks = ["pool.pool2d expected
// CHECK: %[[FIRST:.*]] = arith.constant 1 : i32
// CHECK-NEXT: return %[[FIRST]]
// CHECK: call @pool.tasks
func.func @in_a_loop(%x: !any, %y: !any) {
  affine.for %i = 0 to 3 {
    pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2] ins(%x : !any) outs(%y : !any)
  }
  return
}

// -----

// expected-error@+1 {{expected arguments that are numbers or ranked arrays of them, found 'memref<*xf32>'}}
func.func @unranked(%x: memref<*xf32>) {
  return
}

// -----

// expected-error@+1 {{expected results that are ranked arrays of numbers, found 'f32'}}
func.func @scalar_result(%x: f32) -> f32 {
  return %x : f32
}

// -----

// CHECK-LABEL: func @size_from_data
// CHECK: %[[Y:.*]] = memref.alloc
// CHECK: cf.cond_br
// CHECK: memref.copy %[[Y]]
func.func @size_from_data(%sizes: memref<index>) -> memref<?xf32> {
  %n = memref.load %sizes[] : memref<index>
  %y = memref.alloc(%n) : memref<?xf32>
  return %y : memref<?xf32>
}
