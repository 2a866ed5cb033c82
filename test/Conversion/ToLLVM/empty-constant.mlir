// RUN: pool-opt %s --pool-bufferize --pool-convert-to-llvm | FileCheck %s
// RUN: pool-compile %s -o %t.o

// A constant without elements takes no memory, however long its other axes are.

// CHECK: llvm.mlir.global private constant
// CHECK-NOT: dense
// CHECK-NEXT: llvm.mlir.undef
func.func @empty() -> tensor<15x0x2x1073741823xf32> {
  %0 = arith.constant dense<1.0> : tensor<15x0x2x1073741823xf32>
  return %0 : tensor<15x0x2x1073741823xf32>
}
