// RUN: pool-opt %s --allow-unregistered-dialect --pool-schedule=task-bytes=1 \
// RUN:   --convert-pool-to-affine --pool-outline-parallel=threads | FileCheck %s

// A host's ops stay as they are, even those that are dead or could be folded.

// CHECK-LABEL: @host(
// CHECK-NEXT: %[[ONE:.*]] = arith.constant 1.0
// CHECK-NEXT: arith.addf %[[ONE]], %[[ONE]]
// CHECK-NEXT: "host.before"(%arg0)
// CHECK: call @pool.tasks
// CHECK-NEXT: affine.parallel (%[[I:.*]]) = (0) to (8) {
// CHECK-NEXT:   "host.after"(%arg1, %[[I]])
// CHECK-NEXT: }
// CHECK-NEXT: return
func.func @host(%x: memref<1x8x8x8xf32>, %y: memref<1x4x4x8xf32>) {
  %one = arith.constant 1.0 : f32
  %dead = arith.addf %one, %one : f32
  "host.before"(%x) : (memref<1x8x8x8xf32>) -> ()
  pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2]
    ins(%x : memref<1x8x8x8xf32>) outs(%y : memref<1x4x4x8xf32>)
  affine.parallel (%i) = (0) to (8) {
    "host.after"(%y, %i) : (memref<1x4x4x8xf32>, index) -> ()
  }
  return
}
