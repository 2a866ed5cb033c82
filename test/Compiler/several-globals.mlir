// RUN: pool-compile %s --target=x86-64,x86-64-v3,x86-64-v4 -o %t.o
// RUN: llvm-nm %t.o | FileCheck %s --implicit-check-not=counter

// All variants of an object share one copy of a public global.

// CHECK: {{[BD]}} counter{{$}}
memref.global @counter : memref<i32> = dense<1>

func.func @set(%value: i32) {
  %counter = memref.get_global @counter : memref<i32>
  memref.store %value, %counter[] : memref<i32>
  return
}
