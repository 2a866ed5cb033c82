// RUN: pool-opt %s --allow-unregistered-dialect --pool-fuse | FileCheck %s --implicit-check-not=linalg
// RUN: pool-opt %s --allow-unregistered-dialect --pool-legalize | FileCheck %s --check-prefix=LOWERED --implicit-check-not=stablehlo
// RUN: pool-compile %s --kernels=freestanding --host-module=%t.mlir -o %t.o
// RUN: FileCheck %s --check-prefix=HOST --implicit-check-not=linalg < %t.mlir

!x = tensor<1x8x8x4xf32>
!y = tensor<1x4x4x4xf32>

// CHECK-LABEL: @fuses
// CHECK-NOT: stablehlo
// CHECK: pool.fused pool2d max
// CHECK-SAME: prologue(%arg1 : tensor<4xf32> at
// CHECK: arith.mulf
// CHECK: arith.maximumf
// CHECK: epilogue
// CHECK: arith.negf
// CHECK-NOT: stablehlo
// LOWERED-LABEL: @fuses
// LOWERED-COUNT-4: linalg.generic
func.func @fuses(%x: !x, %scales: tensor<4xf32>, %init: !y) -> !y {
  %zero = "stablehlo.constant"() <{value = dense<0.0> : tensor<f32>}> : () -> tensor<f32>
  %zeros = "stablehlo.broadcast_in_dim"(%zero) <{broadcast_dimensions = array<i64>}> : (tensor<f32>) -> !x
  %spread = "stablehlo.broadcast_in_dim"(%scales) <{broadcast_dimensions = array<i64: 3>}> : (tensor<4xf32>) -> !x
  %scaled = "stablehlo.multiply"(%x, %spread) : (!x, !x) -> !x
  %relu = "stablehlo.maximum"(%scaled, %zeros) : (!x, !x) -> !x
  %y = pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2] ins(%relu : !x) outs(%init : !y) -> !y
  %negated = "stablehlo.negate"(%y) : (!y) -> !y
  return %negated : !y
}

// CHECK-LABEL: @shared
// CHECK-NEXT: %[[ABS:.*]] = "stablehlo.abs"(%arg0) {note = 1 : i64}
// CHECK-NEXT: pool.pool2d max {{.*}} ins(%[[ABS]]
// HOST-LABEL: sym_name = "shared"
func.func @shared(%x: !x, %init: !y) -> (!x, !y) {
  %abs = "stablehlo.abs"(%x) {note = 1} : (!x) -> !x
  %y = pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2] ins(%abs : !x) outs(%init : !y) -> !y
  return %abs, %y : !x, !y
}

// A freestanding kernel has no libm, so the host keeps its own op.
// CHECK-LABEL: @sine
// CHECK: math.sin
// HOST-LABEL: sym_name = "sine"
// HOST: "stablehlo.sine"
// HOST: "func.call"
func.func @sine(%x: !x, %init: !y) -> !y {
  %sine = "stablehlo.sine"(%x) : (!x) -> !x
  %y = pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2] ins(%sine : !x) outs(%init : !y) -> !y
  return %y : !y
}
