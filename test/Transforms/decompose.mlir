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

!tall = memref<1x40x40x16xf32>

// CHECK-LABEL: @scatter_takes_positions
// CHECK-NEXT: memref.alloc() : memref<1x8x8x16xi32>
// CHECK-NEXT: pool.fused pool2d max {{.*}} strides = [1, 1] indices_only
// CHECK-NEXT: pool.pool2d_grad max {{.*}} plan = #pool.plan<strategy = scatter{{.*}}pool.searched
func.func @scatter_takes_positions(%dy: !x, %x: !tall, %dx: !tall) {
  pool.pool2d_grad max channels_last kernel = [33, 33] strides = [1, 1] ins(%dy : !x) input(%x : !tall) outs(%dx : !tall)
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
// CHECK-NEXT: pool.fused pool2d avg {{.*}} pad_begin = [4, 4] pad_end = [4, 4] divisor = 1 plan = {{.*}} prologue
// CHECK: arith.constant 4.000000e-02 : f32
// CHECK-NEXT: arith.mulf
func.func @stride_one_is_mirrored(%dy: !y, %dx: !x) {
  pool.pool2d_grad avg channels_last kernel = [5, 5] strides = [1, 1] ins(%dy : !y) outs(%dx : !x)
  return
}

// CHECK-LABEL: @may_be_global
// CHECK: cf.assert {{.*}} "pool.pool2d expected
// CHECK: scf.if
// CHECK: pool.pool2d {{.*}} plan = #pool.plan<{{.*}} memref<1x7x7x16xf32>
// CHECK: else
// CHECK-NEXT: pool.pool2d {{.*}} plan = #pool.plan<{{.*}} memref<1x?x?x16xf32>
func.func @may_be_global(%x: memref<1x?x?x16xf32>, %y: memref<1x?x?x16xf32>) {
  pool.pool2d avg channels_last kernel = [7, 7] strides = [1, 1]
    ins(%x : memref<1x?x?x16xf32>) outs(%y : memref<1x?x?x16xf32>)
  return
}

!any = memref<1x?x?x16xf32>

// CHECK-LABEL: @indices_rule_out_global
// CHECK-NOT: scf.if
func.func @indices_rule_out_global(%x: !x, %y: !any, %i: memref<1x4x4x16xi32>) {
  pool.adaptive_pool2d max channels_last index_encoding = plane ins(%x : !x) outs(%y, %i : !any, memref<1x4x4x16xi32>)
  return
}

// CHECK-LABEL: @cast_rules_out_global
// CHECK-NOT: scf.if
func.func @cast_rules_out_global(%x: memref<1x8x8x16xf32>, %y: !any, %z: memref<1x2x2x16xf32>) {
  %from = memref.cast %x : memref<1x8x8x16xf32> to !any
  pool.pool2d avg channels_last kernel = [7, 7] strides = [1, 1] ins(%from : !any) outs(%y : !any)
  %to = memref.cast %z : memref<1x2x2x16xf32> to !any
  pool.adaptive_pool2d max channels_last ins(%y : !any) outs(%to : !any)
  return
}

// CHECK-LABEL: @epilogue_rules_out_global
// CHECK-NOT: scf.if
func.func @epilogue_rules_out_global(%x: !x, %y: !any, %bias: memref<4xf32>) {
  pool.fused adaptive_pool2d max channels_last ins(%x : !x) outs(%y : !any)
    epilogue(%bias : memref<4xf32> at affine_map<(n, h, w, c) -> (w)>) {
  ^bb0(%value: f32, %more: f32):
    %sum = arith.addf %value, %more : f32
    pool.yield %sum : f32
  }
  return
}

// CHECK-LABEL: @prologue_rules_out_global
// CHECK-NOT: scf.if
func.func @prologue_rules_out_global(%x: !any, %y: !any, %bias: memref<9xf32>) {
  pool.fused pool2d avg channels_last kernel = [7, 7] strides = [1, 1] ins(%x : !any) outs(%y : !any)
    prologue(%bias : memref<9xf32> at affine_map<(n, h, w, c) -> (h)>) {
  ^bb0(%value: f32, %more: f32):
    %sum = arith.addf %value, %more : f32
    pool.yield %sum : f32
  }
  return
}

// No sizes of %dx satisfy these ops, which must fail only when they run.
// CHECK-LABEL: @impossible_sizes
// CHECK: cf.assert {{.*}} "pool.pool2d_grad expected an input in the gradient's shape"
// CHECK: pool.fused pool2d max {{.*}} ins(%{{.*}} : memref<1x?x?x16xf32>)
// CHECK: pool.fused pool2d lp {{.*}} ins(%{{.*}} : memref<1x?x?x16xf32>)
// CHECK: pool.pool2d_grad avg
func.func @impossible_sizes(%dy: !y, %x: !x, %dx: !any) {
  pool.pool2d_grad max channels_last kernel = [9, 9] strides = [2, 2] ins(%dy : !y) input(%x : !x) outs(%dx : !any)
  pool.pool2d_grad lp channels_last kernel = [3, 3] strides = [3, 3] ins(%dy : !y) input(%x : !x) outs(%dx : !any)
  pool.pool2d_grad avg channels_last kernel = [7, 7] strides = [1, 1] pad_begin = [6, 6] pad_end = [6, 6]
    divisor = kernel ins(%dy : !y) outs(%dx : !any)
  return
}

// Only short windows gain from running as a forward op.
// CHECK-LABEL: func @adaptive_gradient_of_dynamic_size
// CHECK: scf.if
// CHECK: adaptive_pool2d avg
// CHECK: } else {
// CHECK: pool.adaptive_pool2d_grad avg
func.func @adaptive_gradient_of_dynamic_size(%dy: memref<1x1x3x3xf32>, %dx: memref<1x1x?x?xf32>) {
  pool.adaptive_pool2d_grad avg channels_first ins(%dy : memref<1x1x3x3xf32>) outs(%dx : memref<1x1x?x?xf32>)
  return
}

// CHECK-LABEL: func @gradient_that_may_be_global
// CHECK: scf.if
// CHECK: pool.pool2d_grad avg {{.*}} outs({{.*}} : memref<1x7x7x16xf32>)
// CHECK: } else {
// CHECK-NEXT: pool.fused pool2d avg
func.func @gradient_that_may_be_global(%dy: memref<1x?x?x16xf32>, %dx: memref<1x?x?x16xf32>) {
  pool.pool2d_grad avg channels_last kernel = [7, 7] strides = [1, 1]
    ins(%dy : memref<1x?x?x16xf32>) outs(%dx : memref<1x?x?x16xf32>)
  return
}
