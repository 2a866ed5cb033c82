// RUN: pool-opt %s --transform-interpreter | FileCheck %s

// The consumer's only tile begins in the producer's padding, so the producer
// gets no branch for the interior, whose slice would begin at -1.

// CHECK-LABEL: func.func @f(
// CHECK-NOT: scf.if
// CHECK: pool.pool2d avg
// CHECK: pool.pool2d max
!any = tensor<?x?x?x?xf32>
module attributes {transform.with_named_sequence} {
  func.func @f(%x: !any, %middle: !any, %y: tensor<7x21x30x1xf32>) -> !any {
    %mean = pool.pool2d avg channels_first kernel = [1, 2] strides = [1, 3] pad_begin = [0, 1]
      ins(%x : !any) outs(%middle : !any) -> !any
    %cast = tensor.cast %y : tensor<7x21x30x1xf32> to !any
    %most = pool.pool2d max channels_first kernel = [1, 1] strides = [1, 1]
      ins(%mean : !any) outs(%cast : !any) -> !any
    return %most : !any
  }

  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %ops = transform.structured.match interface{TilingInterface} in %root : (!transform.any_op) -> !transform.any_op
    %first, %last = transform.split_handle %ops : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    %tiled, %loops:2 = transform.structured.fuse %last tile_sizes [5, 0, 0, 1]
      : (!transform.any_op) -> (!transform.any_op, !transform.any_op, !transform.any_op)
    transform.yield
  }
}
