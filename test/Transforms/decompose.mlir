// RUN: pool-opt %s --pool-schedule=target=x86-64-v3 --mlir-print-local-scope | FileCheck %s
// A second run finds nothing left to do.
// RUN: pool-opt %s --pool-schedule=target=x86-64-v3 --pool-schedule --mlir-print-local-scope | FileCheck %s

!x = memref<1x8x8x16xf32>
!y = memref<1x4x4x16xf32>

// CHECK-LABEL: @winners_are_found_first
// CHECK-NEXT: %[[I:.*]] = memref.alloc() : memref<1x4x4x16xi8>
// CHECK-NEXT: pool.fused pool2d max {{.*}} indices_only plan = {{.*}} outs(%[[I]] :
// CHECK-NEXT: pool.pool2d_grad max {{.*}} plan = {{.*}} indices(%[[I]] :
// CHECK-NEXT: memref.dealloc %[[I]]
func.func @winners_are_found_first(%dy: !y, %x: !x, %dx: !x) {
  pool.pool2d_grad max channels_last kernel = [2, 2] strides = [2, 2] ins(%dy : !y) input(%x : !x) outs(%dx : !x)
  return
}

// CHECK-LABEL: @lp_becomes_an_average
// CHECK: pool.fused pool2d lp {{.*}} plan = {{.*}} epilogue(%arg0
// CHECK: pool.fused pool2d_grad avg {{.*}} divisor = 1 plan = {{.*}} epilogue(%arg1
func.func @lp_becomes_an_average(%dy: !y, %x: !x, %dx: !x) {
  pool.pool2d_grad lp channels_last kernel = [2, 2] strides = [2, 2] ins(%dy : !y) input(%x : !x) outs(%dx : !x)
  return
}

// CHECK-LABEL: @stride_one_is_mirrored
// CHECK-NEXT: pool.pool2d avg {{.*}} pad_begin = [4, 4] pad_end = [4, 4] divisor = kernel plan =
// CHECK-NEXT: return
func.func @stride_one_is_mirrored(%dy: !y, %dx: !x) {
  pool.pool2d_grad avg channels_last kernel = [5, 5] strides = [1, 1] ins(%dy : !y) outs(%dx : !x)
  return
}

// CHECK-LABEL: @may_be_global
// CHECK: cf.assert {{.*}} "pool.pool2d expected
// CHECK: scf.if
// CHECK: pool.pool2d {{.*}} plan = #pool.plan<strategy = window{{.*}} memref<1x7x7x16xf32>
// CHECK: else
// CHECK-NEXT: pool.pool2d {{.*}} plan = #pool.plan<strategy = buffered
func.func @may_be_global(%x: memref<1x?x?x16xf32>, %y: memref<1x?x?x16xf32>) {
  pool.pool2d avg channels_last kernel = [7, 7] strides = [1, 1]
    ins(%x : memref<1x?x?x16xf32>) outs(%y : memref<1x?x?x16xf32>)
  return
}
