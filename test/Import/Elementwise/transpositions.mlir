// RUN: pool-opt %s --pool-import-network | FileCheck %s --implicit-check-not=linalg.transpose

!last = tensor<?x6x8x4xf32>
!first = tensor<?x4x6x8xf32>
#all = affine_map<(n, c, h, w) -> (n, c, h, w)>

// CHECK-LABEL: @through_all
// CHECK: %[[SCALED:.*]] = linalg.generic {{.*}} ins(%arg0, %arg1 : tensor<?x6x8x4xf32>, tensor<4xf32>)
// CHECK: linalg.index 3
// CHECK: %[[BOTH:.*]] = tensor.concat dim(3) %[[SCALED]], %arg0
// CHECK: %[[Y:.*]] = pool.pool2d max channels_last kernel = [2, 4] strides = [2, 4] ins(%[[BOTH]]
// CHECK: return %[[Y]] : tensor<?x3x2x8xf32>
func.func @through_all(%x: !last, %scales: tensor<4xf32>, %n: index) -> tensor<?x3x2x8xf32> {
  %e0 = tensor.empty(%n) : !first
  %t = linalg.transpose ins(%x : !last) outs(%e0 : !first) permutation = [0, 3, 1, 2]
  %scaled = linalg.generic {indexing_maps = [#all, affine_map<(n, c, h, w) -> (c)>, #all],
                            iterator_types = ["parallel", "parallel", "parallel", "parallel"]}
      ins(%t, %scales : !first, tensor<4xf32>) outs(%e0 : !first) {
  ^bb0(%a: f32, %scale: f32, %unused: f32):
    %c = linalg.index 1 : index
    %whole = arith.index_cast %c : index to i32
    %real = arith.sitofp %whole : i32 to f32
    %result = math.fma %a, %scale, %real : f32
    linalg.yield %result : f32
  } -> !first
  %both = tensor.concat dim(1) %scaled, %t : (!first, !first) -> tensor<?x8x6x8xf32>
  %e1 = tensor.empty(%n) : tensor<?x8x3x2xf32>
  %y = pool.pool2d max channels_first kernel = [2, 4] strides = [2, 4]
         ins(%both : tensor<?x8x6x8xf32>) outs(%e1 : tensor<?x8x3x2xf32>) -> tensor<?x8x3x2xf32>
  %e2 = tensor.empty(%n) : tensor<?x3x2x8xf32>
  %back = linalg.transpose ins(%y : tensor<?x8x3x2xf32>) outs(%e2 : tensor<?x3x2x8xf32>) permutation = [0, 2, 3, 1]
  return %back : tensor<?x3x2x8xf32>
}

// Moving it would only transpose the input in its place.
// CHECK-LABEL: @no_gain
// CHECK: linalg.exp
// CHECK: linalg.transpose
func.func @no_gain(%x: !first, %e0: !first, %e1: !last) -> !last {
  %y = linalg.exp ins(%x : !first) outs(%e0 : !first) -> !first
  %t = linalg.transpose ins(%y : !first) outs(%e1 : !last) permutation = [0, 2, 3, 1]
  return %t : !last
}

// Two go, and one is needed for the second result.
// CHECK-LABEL: @other_user
// CHECK: %[[Y:.*]] = linalg.generic {{.*}} ins(%arg0 : tensor<?x6x8x4xf32>)
// CHECK: %[[OLD:.*]] = linalg.transpose ins(%[[Y]] {{.*}} permutation = [0, 3, 1, 2]
// CHECK: return %[[Y]], %[[OLD]]
func.func @other_user(%x: !last, %e0: !first, %e1: !last) -> (!last, !first) {
  %t = linalg.transpose ins(%x : !last) outs(%e0 : !first) permutation = [0, 3, 1, 2]
  %y = linalg.exp ins(%t : !first) outs(%e0 : !first) -> !first
  %back = linalg.transpose ins(%y : !first) outs(%e1 : !last) permutation = [0, 2, 3, 1]
  return %back, %y : !last, !first
}
