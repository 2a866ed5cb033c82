// RUN: pool-opt %s --split-input-file --transform-interpreter --canonicalize --cse --verify-diagnostics \
// RUN:   | FileCheck %s

// Tiles of 2 output rows read 5 input rows, and the padded axis stays whole.
// CHECK-LABEL: @rows
// CHECK: scf.forall
// CHECK: %[[ROWS:.*]] = tensor.extract_slice %arg0{{.*}} [1, 5, 8, 4]
// CHECK: pool.pool2d max {{.*}} pad_begin = [0, 1] ins(%[[ROWS]] : {{.*}}) -> tensor<1x2x4x4xf32>
func.func @rows(%x: tensor<1x9x8x8xf32>, %init: tensor<1x4x4x8xf32>) -> tensor<1x4x4x8xf32> {
  %y = pool.pool2d max channels_last kernel = [3, 3] strides = [2, 2] pad_begin = [0, 1]
    ins(%x : tensor<1x9x8x8xf32>) outs(%init : tensor<1x4x4x8xf32>) -> tensor<1x4x4x8xf32>
  return %y : tensor<1x4x4x8xf32>
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %op = transform.structured.match ops{["pool.pool2d"]} in %root : (!transform.any_op) -> !transform.any_op
    %tiled, %loop = transform.structured.tile_using_forall %op tile_sizes [0, 2, 0, 4]
      : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    transform.yield
  }
}

// -----

func.func @adaptive_axis(%x: tensor<1x9x8x8xf32>, %init: tensor<1x4x4x8xf32>) -> tensor<1x4x4x8xf32> {
  // expected-error @below {{to tile operation}}
  // expected-error @below {{failed to generate tiling loops}}
  %y = pool.adaptive_pool2d max channels_last
    ins(%x : tensor<1x9x8x8xf32>) outs(%init : tensor<1x4x4x8xf32>) -> tensor<1x4x4x8xf32>
  return %y : tensor<1x4x4x8xf32>
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %op = transform.structured.match ops{["pool.adaptive_pool2d"]} in %root : (!transform.any_op) -> !transform.any_op
    %tiled, %loop = transform.structured.tile_using_for %op tile_sizes [0, 0, 2, 0]
      : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    transform.yield
  }
}

// -----

func.func @empty_batch(%x: tensor<0x8x8x8xf32>, %init: tensor<0x4x4x8xf32>) -> tensor<0x4x4x8xf32> {
  // expected-error @below {{to tile operation}}
  // expected-error @below {{failed to generate tiling loops}}
  %y = pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2]
    ins(%x : tensor<0x8x8x8xf32>) outs(%init : tensor<0x4x4x8xf32>) -> tensor<0x4x4x8xf32>
  return %y : tensor<0x4x4x8xf32>
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %op = transform.structured.match ops{["pool.pool2d"]} in %root : (!transform.any_op) -> !transform.any_op
    %tiled, %loop = transform.structured.tile_using_for %op tile_sizes [0, 0, 0, 4]
      : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    transform.yield
  }
}

// -----

func.func @empty_behind_a_cast(%x: tensor<?x?x?x?xf32>, %none: tensor<4x8x0x1xf32>) -> tensor<?x?x?x?xf32> {
  %init = tensor.cast %none : tensor<4x8x0x1xf32> to tensor<?x?x?x?xf32>
  // expected-error @below {{to tile operation}}
  // expected-error @below {{failed to generate tiling loops}}
  %y = pool.pool2d max channels_first kernel = [2, 2] strides = [3, 3]
    ins(%x : tensor<?x?x?x?xf32>) outs(%init : tensor<?x?x?x?xf32>) -> tensor<?x?x?x?xf32>
  return %y : tensor<?x?x?x?xf32>
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %op = transform.structured.match ops{["pool.pool2d"]} in %root : (!transform.any_op) -> !transform.any_op
    %tiled, %loop = transform.structured.tile_using_for %op tile_sizes [0, 2, 0, 0]
      : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    transform.yield
  }
}
