// RUN: pool-opt %s --split-input-file --pool-fuse=remarks --verify-diagnostics --mlir-print-local-scope \
// RUN:   | FileCheck %s

// A scale that is broadcast first, and a consumer beyond a reshape.
// CHECK-LABEL: @chain
// CHECK-NOT: linalg.
// CHECK: pool.fused pool2d avg {{.*}} ins(%arg0 : {{.*}} prologue(%arg1 : tensor<8xf32> at affine_map<(d0, d1, d2, d3) -> (d3)>)
// CHECK: arith.mulf
// CHECK: epilogue
// CHECK: arith.truncf
// CHECK: -> tensor<2x1x1x8xf16>
// CHECK: tensor.collapse_shape
!x = tensor<2x4x4x8xf32>
!y = tensor<2x1x1x8xf32>
func.func @chain(%x: !x, %scale: tensor<8xf32>, %init: !y) -> tensor<2x8xf16> {
  %empty = tensor.empty() : !x
  %scales = linalg.broadcast ins(%scale : tensor<8xf32>) outs(%empty : !x) dimensions = [0, 1, 2]
  %scaled = linalg.mul ins(%x, %scales : !x, !x) outs(%empty : !x) -> !x
  %y = pool.adaptive_pool2d avg channels_last ins(%scaled : !x) outs(%init : !y) -> !y
  %flat = tensor.collapse_shape %y [[0], [1, 2, 3]] : !y into tensor<2x8xf32>
  %half = arith.truncf %flat : tensor<2x8xf32> to tensor<2x8xf16>
  return %half : tensor<2x8xf16>
}

// -----

// CHECK-LABEL: @shared
// CHECK-NOT: pool.fused
!x = tensor<1x4x4x8xf32>
!y = tensor<1x2x2x8xf32>
func.func @shared(%x: !x, %init: !y) -> (!x, !y, !y) {
  // expected-remark @below {{not fused into the pooling: its result has other users}}
  %e = math.exp %x : !x
  %y = pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2] ins(%e : !x) outs(%init : !y) -> !y
  // expected-remark @below {{the pooled values have other users}}
  %n = arith.negf %y : !y
  return %e, %y, %n : !x, !y, !y
}

// -----

// A division by a lane that holds junk could trap.
// CHECK-LABEL: @traps
// CHECK-NOT: pool.fused
!x = tensor<1x4x4x8xi32>
!y = tensor<1x2x2x8xi32>
func.func @traps(%x: !x, %a: !y, %init: !y) -> !y {
  %y = pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2] ins(%x : !x) outs(%init : !y) -> !y
  // expected-remark @below {{arith.divsi is not arithmetic on vectors that is defined for every value}}
  %q = linalg.div ins(%a, %y : !y, !y) outs(%init : !y) -> !y
  return %q : !y
}

// -----

// CHECK-LABEL: @transposes
// CHECK-NOT: pool.fused
!x = tensor<1x4x4x4xf32>
!y = tensor<1x2x2x4xf32>
func.func @transposes(%x: !x, %empty: !x, %init: !y) -> !y {
  // expected-remark @below {{it transposes an operand of its own size}}
  %t = linalg.transpose ins(%x : !x) outs(%empty : !x) permutation = [0, 2, 3, 1]
  %y = pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2] ins(%t : !x) outs(%init : !y) -> !y
  return %y : !y
}

// -----

// CHECK-LABEL: @encoded
// CHECK-NOT: pool.fused
!x = tensor<1x4x4x4xf32>
!y = tensor<1x2x2x4xf32>
!far = tensor<1x2x2x4xf32, "far">
func.func @encoded(%x: !x, %init: !y) -> !far {
  %y = pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2] ins(%x : !x) outs(%init : !y) -> !y
  %empty = tensor.empty() : !far
  // expected-remark @below {{one of its tensors has an encoding}}
  %e = linalg.exp ins(%y : !y) outs(%empty : !far) -> !far
  return %e : !far
}
