// RUN: pool-opt %s --transform-interpreter --symbol-dce --canonicalize --cse -o %t
// RUN: FileCheck %s --input-file=%t --implicit-check-not=? --implicit-check-not=pool.pool2d
// RUN: pool-opt %t --pool-bufferize \
// RUN:   | FileCheck %s --check-prefix=PLACED --implicit-check-not=memref.alloc --implicit-check-not=copy

// Uneven tiles are written in place too.
// RUN: sed 's/\[0, 4, 4, 0\]/[0, 16, 5, 0]/' %s | pool-opt --transform-interpreter --symbol-dce --pool-bufferize \
// RUN:   | FileCheck %s --check-prefix=PLACED --implicit-check-not=memref.alloc --implicit-check-not=copy

// Only the first tile of each axis touches a pad.
// CHECK: pool.pool2d {{.*}} pad_begin = [1, 1] ins({{.*}} : tensor<1x8x8x64xf32>)
// CHECK: pool.pool2d {{.*}} pad_begin = [1, 0] ins({{.*}} : tensor<1x8x9x64xf32>)
// CHECK: pool.pool2d {{.*}} pad_begin = [0, 1] ins({{.*}} : tensor<1x9x8x64xf32>)
// CHECK: pool.pool2d {{.*}} strides = [2, 2] ins({{.*}} : tensor<1x9x9x64xf32>)
// PLACED: %alloc = memref.alloc() {{.*}}memref<1x56x56x64xf32>
// PLACED: pool.pool2d
!x = tensor<1x112x112x64xf32>
!y = tensor<1x56x56x64xf32>
module attributes {transform.with_named_sequence} {
  func.func @stem(%x: !x) -> !y {
    %init = tensor.empty() : !y
    %y = pool.pool2d max channels_last kernel = [3, 3] strides = [2, 2]
      pad_begin = [1, 1] pad_end = [1, 1] ins(%x : !x) outs(%init : !y) -> !y
    return %y : !y
  }

  transform.named_sequence private @__transform_main(%root: !transform.any_op) {
    %op = transform.structured.match interface{TilingInterface} in %root : (!transform.any_op) -> !transform.any_op
    %tiled, %loops:2 = transform.structured.tile_using_for %op tile_sizes [0, 4, 4, 0]
      : (!transform.any_op) -> (!transform.any_op, !transform.any_op, !transform.any_op)
    transform.yield
  }
}
