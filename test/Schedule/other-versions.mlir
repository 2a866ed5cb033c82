// RUN: pool-opt %s --pool-schedule=target=x86-64-v3 --verify-diagnostics --mlir-print-local-scope | FileCheck %s
// RUN: pool-opt %s --mlir-print-local-scope | FileCheck %s --check-prefix=READ

!x = memref<1x8x8x16xf32>
!y = memref<1x4x4x16xf32>

// READ-LABEL: @no_version(
// READ: plan = #pool.plan<strategy = scan> ins
// CHECK-LABEL: @no_version(
// CHECK: #pool.plan<strategy = scan, lanes = channels, width = {{.*}}, version = 2>
func.func @no_version(%x: !x, %y: !y) {
  // expected-remark@+1 {{planning this op anew, because its plan is not of this release}}
  pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2]
    plan = #pool.plan<strategy = scan, lanes = taps, width = 0, sparse = true> ins(%x : !x) outs(%y : !y)
  return
}

// READ-LABEL: @later_version(
// READ: plan = #pool.plan<> ins
// CHECK-LABEL: @later_version(
// CHECK: version = 2>
func.func @later_version(%x: !x, %y: !y) {
  // expected-remark@+1 {{planning this op anew}}
  pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2]
    plan = #pool.plan<strategy = unheard_of, novelty = 7, version = 9> ins(%x : !x) outs(%y : !y)
  return
}

// CHECK-LABEL: @illegal_strategy(
// CHECK-NOT: scatter
// CHECK: version = 2>
func.func @illegal_strategy(%x: !x, %y: !y) {
  // expected-remark@+1 {{planning this op anew}}
  pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2]
    plan = #pool.plan<strategy = scatter, lanes = channels> ins(%x : !x) outs(%y : !y)
  return
}

// CHECK-LABEL: @several_kernels(
// CHECK: pool.fused pool2d max
// CHECK: pool.pool2d_grad max {{.*}} #pool.plan<strategy = scatter
func.func @several_kernels(%dy: !y, %x: !x, %dx: !x) {
  // expected-remark@+1 {{its plan is for one kernel, and it takes several}}
  pool.pool2d_grad max channels_last kernel = [2, 2] strides = [2, 2]
    plan = #pool.plan<strategy = scatter, lanes = channels, version = 2> ins(%dy : !y) input(%x : !x) outs(%dx : !x)
  return
}
