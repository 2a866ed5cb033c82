// RUN: pool-compile %s -o %t.o 2>&1 | count 0
// RUN: pool-compile %s -o %t.o --remarks 2>&1 | FileCheck %s
// RUN: pool-compile %s -o %t.o --remarks --kernels 2>&1 | FileCheck %s
// CHECK: observing.mlir:{{.*}}: remark: not fused into the pooling: its result has other users
// CHECK-NEXT: observing.mlir:{{.*}}: remark: planned: strategy =

// RUN: pool-opt %s --pool-to-llvm-pipeline --remarks-filter=pool --remark-format=yaml \
// RUN:   --remarks-output-file=%t.yaml -o /dev/null 2>&1 | count 0
// RUN: FileCheck %s --check-prefix=ENGINE --input-file=%t.yaml
// ENGINE: !Missed
// ENGINE: fuse
// ENGINE: !Passed
// ENGINE: schedule

// RUN: pool-compile %s -o %t.o --mlir-timing 2>&1 | FileCheck %s --check-prefix=TIMES
// TIMES: To optimized LLVM IR
// TIMES: PoolSchedule
// TIMES: Output

// RUN: pool-compile %s -o %t.o --mlir-print-ir-after=pool-schedule 2>&1 | FileCheck %s --check-prefix=IR
// IR: IR Dump After PoolSchedule
// IR: plan = #pool.plan

// RUN: pool-opt --help | head -40 | FileCheck %s --check-prefix=HELP
// HELP: --convert-pool-to-affine
// HELP: --pool-to-llvm-pipeline

!x = tensor<1x8x8x4xf32>
!y = tensor<1x4x4x4xf32>
func.func @f(%x: !x) -> (!x, !y) {
  %negated = arith.negf %x : !x
  %init = tensor.empty() : !y
  %y = pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2] ins(%negated : !x) outs(%init : !y) -> !y
  return %negated, %y : !x, !y
}
