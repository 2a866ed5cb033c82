// RUN: pool-opt %s --pool-to-llvm-pipeline="threads=on" | FileCheck %s
// RUN: pool-opt %s --pool-to-llvm-pipeline="strategy=scalar" | FileCheck %s

// Sizes that are defined inside a host's loop are not affine symbols there.

!x = memref<1x?x8x8xf32>
!y = memref<1x?x4x8xf32>

// CHECK: llvm.func @growing(
func.func @growing(%count: index) {
  %one = arith.constant 1 : index
  scf.for %i = %one to %count step %one {
    %rows = arith.addi %i, %i : index
    %x = memref.alloc(%rows) : !x
    %y = memref.alloc(%i) : !y
    func.call @use(%x, %y) : (!x, !y) -> ()
    pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2] ins(%x : !x) outs(%y : !y)
    func.call @use(%x, %y) : (!x, !y) -> ()
  }
  return
}

func.func private @use(!x, !y)
