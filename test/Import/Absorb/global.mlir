// RUN: pool-opt %s --pool-import-network=remarks --verify-diagnostics | FileCheck %s

!x = tensor<1x16x?x?xf32>
!y = tensor<1x16x1x1xf32>

// The window and the divisor have the input's sizes, which are computed twice.
// CHECK-LABEL: @computed_sizes
// CHECK: pool.adaptive_pool2d avg channels_first ins(
// CHECK-NOT: linalg.div
// CHECK: return
func.func @computed_sizes(%in: !x, %a: i64, %w: i64) -> !y {
  %zero = arith.constant 0.0 : f32
  %two = arith.constant 2 : i64
  %h = arith.floordivsi %a, %two : i64
  %h0 = arith.index_cast %h : i64 to index
  %w0 = arith.index_cast %w : i64 to index
  %e = tensor.empty(%h0, %w0) : !x
  %x = linalg.ceil ins(%in : !x) outs(%e : !x) -> !x
  %again = arith.floordivsi %a, %two : i64
  %h1 = arith.index_cast %again : i64 to index
  %w1 = arith.index_cast %w : i64 to index
  %window = tensor.empty(%h1, %w1) : tensor<?x?xf32>
  %i = tensor.empty() : !y
  %f = linalg.fill ins(%zero : f32) outs(%i : !y) -> !y
  %sum = linalg.pooling_nchw_sum ins(%x, %window : !x, tensor<?x?xf32>) outs(%f : !y) -> !y
  %taps = arith.muli %w, %again : i64
  %real = arith.sitofp %taps : i64 to f32
  %counts = linalg.fill ins(%real : f32) outs(%i : !y) -> !y
  %y = linalg.div ins(%sum, %counts : !y, !y) outs(%i : !y) -> !y
  return %y : !y
}

// CHECK-LABEL: @other_sizes
// CHECK-NOT: pool.
// CHECK: return
func.func @other_sizes(%in: !x, %h: index, %w: index) -> !y {
  %zero = arith.constant 0.0 : f32
  %e = tensor.empty(%h, %w) : !x
  %x = linalg.ceil ins(%in : !x) outs(%e : !x) -> !x
  %window = tensor.empty(%w, %h) : tensor<?x?xf32>
  %i = tensor.empty() : !y
  %f = linalg.fill ins(%zero : f32) outs(%i : !y) -> !y
  // expected-remark @below {{the kernel's size is dynamic}}
  %sum = linalg.pooling_nchw_sum ins(%x, %window : !x, tensor<?x?xf32>) outs(%f : !y) -> !y
  return %sum : !y
}

// CHECK-LABEL: @row
// CHECK: pool.pool2d avg channels_first kernel = [1, 28]
func.func @row(%x: tensor<2x32x1x28xf32>) -> tensor<2x32x1x1xf32> {
  %y = tosa.reduce_sum %x {axis = 3 : i32} : (tensor<2x32x1x28xf32>) -> tensor<2x32x1x1xf32>
  return %y : tensor<2x32x1x1xf32>
}

// CHECK-LABEL: @two_batches
// CHECK: pool.pool3d max channels_last kernel = [1, 5, 6]
func.func @two_batches(%x: tensor<2x3x5x6x4xf32>) -> tensor<2x3x1x1x4xf32> {
  %rows = tosa.reduce_max %x {axis = 3 : i32} : (tensor<2x3x5x6x4xf32>) -> tensor<2x3x5x1x4xf32>
  %y = tosa.reduce_max %rows {axis = 2 : i32} : (tensor<2x3x5x1x4xf32>) -> tensor<2x3x1x1x4xf32>
  return %y : tensor<2x3x1x1x4xf32>
}
