// Stock mlir-opt, which knows no pool dialect, reads the result.
// RUN: pool-opt %s --convert-pool-to-linalg | mlir-opt | FileCheck %s --implicit-check-not=tensor.pad
// RUN: pool-opt %S/../../Dialect/Pool/IR/Inputs/v1.mlir --convert-pool-to-linalg | mlir-opt -o /dev/null

// CHECK-LABEL: @with_indices
// CHECK-NOT: cf.assert
// CHECK: %[[R:.*]]:2 = linalg.generic {{.*}}["parallel", "parallel", "parallel", "parallel"]} outs(%arg1, %arg2
// CHECK: tensor.extract %arg0
// CHECK: return %[[R]]#0, %[[R]]#1
func.func @with_indices(%x: tensor<1x8x8x4xf32>, %y: tensor<1x4x4x4xf32>, %i: tensor<1x4x4x4xi32>)
    -> (tensor<1x4x4x4xf32>, tensor<1x4x4x4xi32>) {
  %r:2 = pool.pool2d max channels_last kernel = [3, 3] strides = [2, 2] auto_pad = same_upper
    ins(%x : tensor<1x8x8x4xf32>) outs(%y, %i : tensor<1x4x4x4xf32>, tensor<1x4x4x4xi32>)
    -> tensor<1x4x4x4xf32>, tensor<1x4x4x4xi32>
  return %r#0, %r#1 : tensor<1x4x4x4xf32>, tensor<1x4x4x4xi32>
}

// CHECK-LABEL: @dynamic_gradient
// CHECK: cf.assert
// CHECK: linalg.generic {{.*}} outs(%arg1
// CHECK: memref.load %arg0
func.func @dynamic_gradient(%dy: memref<1x4x?x?xf32>, %dx: memref<1x4x?x?xf32>) {
  pool.pool2d_grad avg channels_first kernel = [2, 2] strides = [2, 2]
    ins(%dy : memref<1x4x?x?xf32>) outs(%dx : memref<1x4x?x?xf32>)
  return
}
