// RUN: pool-opt %s --loop-invariant-code-motion --canonicalize | FileCheck %s

!x = tensor<1x8x8x4xf32>
!y = tensor<1x4x4x4xf32>
!i = tensor<1x4x4x4xi8>
!any = tensor<1x?x?x4xf32>
func.func private @use(!y)

// CHECK-LABEL: @hoists
// CHECK: pool.pool2d max
// CHECK: scf.for
// CHECK: pool.pool2d avg
func.func @hoists(%x: !x, %any: !any, %init: !y, %n: index) {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  scf.for %each = %zero to %n step %one {
    // Its check of the sizes may fail, so it must not run if the loop does not.
    %checked = pool.pool2d avg channels_last kernel = [2, 2] strides = [2, 2] ins(%any : !any) outs(%init : !y) -> !y
    %y = pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2] ins(%x : !x) outs(%init : !y) -> !y
    func.call @use(%checked) : (!y) -> ()
    func.call @use(%y) : (!y) -> ()
  }
  return
}

// CHECK-LABEL: @unused_indices
// CHECK-NEXT: pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2] ins({{.*}}) -> tensor<1x4x4x4xf32>{{$}}
// CHECK-NEXT: pool.pool2d min {{.*}} index_encoding = window
func.func @unused_indices(%x: !x, %init: !y, %codes: !i) -> (!y, !i) {
  %y:2 = pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2] index_encoding = window
    ins(%x : !x) outs(%init, %codes : !y, !i) -> !y, !i
  %z:2 = pool.pool2d min channels_last kernel = [2, 2] strides = [2, 2] index_encoding = window
    ins(%x : !x) outs(%init, %codes : !y, !i) -> !y, !i
  return %y#0, %z#1 : !y, !i
}
