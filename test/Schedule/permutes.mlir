// RUN: pool-opt %s --pool-schedule=target=x86-64-v3 | FileCheck %s

// This gradient runs as a sum of windows that outnumber their columns. They pick their taps with a
// permute, which is one instruction only within a register.
// CHECK: pool.adaptive_pool2d {{.*}} #pool.plan<strategy = buffered, lanes = width, width = 8,
func.func @stretched(%dy: memref<3x7x7x2xf32>, %dx: memref<3x179x179x2xf32>) {
  pool.adaptive_pool2d_grad avg channels_last
    ins(%dy : memref<3x7x7x2xf32>) outs(%dx : memref<3x179x179x2xf32>)
  return
}
