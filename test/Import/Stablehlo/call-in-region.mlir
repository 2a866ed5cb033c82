// A call inside an unknown op with one region verifies, in text and in bytecode.

// RUN: pool-opt %s --allow-unregistered-dialect --pool-import-network | FileCheck %s
// RUN: pool-opt %s --allow-unregistered-dialect --emit-bytecode \
// RUN:   | pool-opt --allow-unregistered-dialect --pool-import-network | FileCheck %s
// RUN: not pool-compile %s -o %t 2>&1 | FileCheck %s --check-prefix=LEFT

// CHECK: "mesh_of_ours.shard"
// CHECK-NOT: call
// CHECK: pool.pool2d max
// CHECK: {over = #mesh_of_ours.axes<["x"]>, token = !mesh_of_ours.token}
// LEFT: error: expected ops that lower to LLVM, found mesh_of_ours.shard

!x = tensor<1x4x4x8xf32>
!y = tensor<1x2x2x8xf32>
!s = tensor<f32>

func.func @main(%x: !x) -> !y {
  %y = "mesh_of_ours.shard"(%x) ({
  ^bb0(%part: !x):
    %pooled = func.call @pool(%part) : (!x) -> !y
    "mesh_of_ours.return"(%pooled) : (!y) -> ()
  }) {over = #mesh_of_ours.axes<["x"]>, token = !mesh_of_ours.token} : (!x) -> !y
  return %y : !y
}

func.func private @pool(%x: !x) -> !y {
  %lowest = "stablehlo.constant"() <{value = dense<0xFF800000> : !s}> : () -> !s
  %y = "stablehlo.reduce_window"(%x, %lowest)
      <{window_dimensions = array<i64: 1, 2, 2, 1>, window_strides = array<i64: 1, 2, 2, 1>}> ({
  ^bb0(%a: !s, %b: !s):
    %greater = "stablehlo.maximum"(%a, %b) : (!s, !s) -> !s
    "stablehlo.return"(%greater) : (!s) -> ()
  }) : (!x, !s) -> !y
  return %y : !y
}
