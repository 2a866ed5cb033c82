// Valid input in dialects that poolir reads, but never lowers.
// RUN: pool-opt %s -o /dev/null

gpu.module @kernels [#nvvm.target<chip = "sm_80">, #rocdl.target<chip = "gfx90a">, #xevm.target] {
  llvm.func @lane() -> i32 {
    %0 = nvvm.read.ptx.sreg.tid.x : i32
    llvm.return %0 : i32
  }
}

spirv.module Logical GLSL450 {
  spirv.func @nothing() "None" {
    spirv.Return
  }
}

func.func @sparse(%x: tensor<8xf32, #sparse_tensor.encoding<{map = (i) -> (i : compressed)}>>) {
  omp.barrier
  return
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @find(%root: !transform.any_op {transform.readonly}) {
    %0 = transform.structured.match ops{["pool.pool2d"]} in %root
        : (!transform.any_op) -> !transform.any_op
    transform.yield
  }
}
