// RUN: pool-opt %s --pool-bufferize | FileCheck %s --implicit-check-not=memref.copy

!t = tensor<1x8x8x4xf32>

// CHECK-LABEL: @G9_destination_is_the_input(
// CHECK: %[[Y:.*]] = memref.alloc()
// CHECK: ins(%arg0 : {{.*}}) outs(%[[Y]] :
func.func @G9_destination_is_the_input(%x: !t {bufferization.writable = true}) -> !t {
  %y = pool.pool2d max channels_last kernel = [3, 3] strides = [1, 1] auto_pad = same_upper
    ins(%x : !t) outs(%x : !t) -> !t
  return %y : !t
}

// CHECK-LABEL: @arguments_are_not_written(
// CHECK: %[[Y:.*]] = memref.alloc()
// CHECK: outs(%[[Y]] :
func.func @arguments_are_not_written(%x: !t, %init: !t) -> !t {
  %y = pool.pool2d max channels_last kernel = [3, 3] strides = [1, 1] auto_pad = same_upper
    ins(%x : !t) outs(%init : !t) -> !t
  return %y : !t
}

// CHECK-LABEL: @temporaries_are_freed(
// CHECK: ins(%arg0 : {{.*}}) outs(%[[A:[^ ]*]] :
// CHECK: ins(%[[A]] : {{.*}}) outs(%[[B:[^ ]*]] :
// CHECK: memref.dealloc %[[A]] :
// CHECK: return %[[B]] :
func.func @temporaries_are_freed(%x: !t) -> !t {
  %init = tensor.empty() : !t
  %a = pool.pool2d max channels_last kernel = [3, 3] strides = [1, 1] auto_pad = same_upper
    ins(%x : !t) outs(%init : !t) -> !t
  %b = pool.pool2d min channels_last kernel = [3, 3] strides = [1, 1] auto_pad = same_upper
    ins(%a : !t) outs(%init : !t) -> !t
  return %b : !t
}

// CHECK-LABEL: @large_splats_are_not_stored(
// CHECK: %[[Y:.*]] = memref.alloc()
// CHECK: linalg.fill {{.*}} outs(%[[Y]] :
// CHECK: return %[[Y]] :
func.func @large_splats_are_not_stored() -> tensor<1000000000xf32> {
  %ones = arith.constant dense<1.0> : tensor<1000000000xf32>
  return %ones : tensor<1000000000xf32>
}
