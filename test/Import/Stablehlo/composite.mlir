// A composite means what its decomposition does, whatever its name.

// RUN: pool-opt %s --allow-unregistered-dialect --pool-import-network --pool-legalize --pool-fuse \
// RUN:   | FileCheck %s --implicit-check-not=func.func --implicit-check-not=linalg
// RUN: pool-opt %s --allow-unregistered-dialect --pool-import-network --pool-fuse | FileCheck %s --check-prefix=HOST
// RUN: sed 's/decomposition = @inner/decomposition = @main/' %s | not pool-compile -o %t 2>&1 | FileCheck %s --check-prefix=LEFT
// RUN: sed 's/decomposition = @inner/decomposition = @absent/' %s | not pool-compile -o %t 2>&1 | FileCheck %s --check-prefix=LEFT

// CHECK: func.func @main
// CHECK: pool.fused pool2d max
// CHECK: epilogue
// CHECK: arith.negf
// CHECK: math.absf
// HOST-COUNT-2: stablehlo.composite
// LEFT: error: expected ops that lower to LLVM, found stablehlo.composite

!x = tensor<1x4x4x8xf32>
!y = tensor<1x2x2x8xf32>

func.func @main(%x: !x) -> !y {
  %init = tensor.empty() : !y
  %pooled = pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2] ins(%x : !x) outs(%init : !y) -> !y
  %y = "stablehlo.composite"(%pooled) <{decomposition = @outer, name = "chlo.erf"}> : (!y) -> !y
  return %y : !y
}

func.func private @outer(%x: !y) -> !y {
  %negated = "stablehlo.composite"(%x) <{decomposition = @inner, name = "ours.negate"}> : (!y) -> !y
  %y = "stablehlo.abs"(%negated) : (!y) -> !y
  return %y : !y
}

func.func private @inner(%x: !y) -> !y {
  %y = "stablehlo.negate"(%x) : (!y) -> !y
  return %y : !y
}
