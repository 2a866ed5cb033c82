// RUN: pool-opt %s --inline --one-shot-bufferize="bufferize-function-boundaries function-boundary-type-conversion=identity-layout-map" \
// RUN:   --cse --canonicalize \
// RUN:   | FileCheck %s --implicit-check-not=memref.copy --implicit-check-not=memref.alloc
// RUN: pool-opt %s --resolve-ranked-shaped-type-result-dims --cse | FileCheck %s --check-prefix=SHAPE

!image = tensor<1x4x4x8xf32>

func.func private @blur(%x: !image, %init: !image) -> !image {
  %y = pool.pool2d avg channels_last kernel = [3, 3] strides = [1, 1] auto_pad = same_upper
    ins(%x : !image) outs(%init : !image) -> !image
  return %y : !image
}

// CHECK-LABEL: @in_place
// CHECK-NEXT: pool.pool2d {{.*}} ins(%arg0 : memref<1x4x4x8xf32>) outs(%arg1 :
func.func @in_place(%x: !image, %init: !image) -> !image {
  %y = call @blur(%x, %init) : (!image, !image) -> !image
  return %y : !image
}

// G9: a new buffer, and since it is overwritten, no copy into it.
// CHECK-LABEL: @destination_is_the_input
// CHECK: %[[NEW:.*]] = memref.alloc
// CHECK: pool.pool2d {{.*}} ins(%arg0 : memref<1x4x4x8xf32>) outs(%[[NEW]] :
func.func @destination_is_the_input(%x: !image) -> !image {
  %y = call @blur(%x, %x) : (!image, !image) -> !image
  return %y : !image
}

// CHECK-LABEL: @into_a_slice
// CHECK: %[[VIEW:.*]] = memref.subview %arg1[1, 0, 0, 0]
// CHECK: pool.pool2d {{.*}} outs(%[[VIEW]] :
func.func @into_a_slice(%x: !image, %batch: tensor<2x4x4x8xf32>) -> tensor<2x4x4x8xf32> {
  %init = tensor.extract_slice %batch[1, 0, 0, 0] [1, 4, 4, 8] [1, 1, 1, 1] : tensor<2x4x4x8xf32> to !image
  %y = call @blur(%x, %init) : (!image, !image) -> !image
  %all = tensor.insert_slice %y into %batch[1, 0, 0, 0] [1, 4, 4, 8] [1, 1, 1, 1] : !image into tensor<2x4x4x8xf32>
  return %all : tensor<2x4x4x8xf32>
}

// SHAPE-LABEL: @size_of_a_result
// SHAPE-NOT: pool.
// SHAPE: tensor.dim %arg1
func.func @size_of_a_result(%x: !image, %init: tensor<1x?x?x8xf32>) -> index {
  %y = pool.adaptive_pool2d max channels_last ins(%x : !image) outs(%init : tensor<1x?x?x8xf32>)
    -> tensor<1x?x?x8xf32>
  %1 = arith.constant 1 : index
  %height = tensor.dim %y, %1 : tensor<1x?x?x8xf32>
  return %height : index
}
