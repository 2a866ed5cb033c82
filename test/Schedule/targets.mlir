// RUN: pool-opt %s --pool-schedule="target=x86-64" | FileCheck %s -D#W=4 --check-prefixes=CHECK,FIXED
// RUN: pool-opt %s --pool-schedule="target=x86-64-v3" | FileCheck %s -D#W=8 --check-prefixes=CHECK,FIXED
// RUN: pool-opt %s --pool-schedule="target=x86-64-v4" | FileCheck %s -D#W=16 --check-prefixes=CHECK,FIXED
// RUN: pool-opt %s --pool-schedule="target=aarch64" | FileCheck %s -D#W=4 --check-prefixes=CHECK,FIXED
// RUN: pool-opt %s --pool-schedule="target=aarch64-sve" | FileCheck %s -D#W=4 --check-prefixes=CHECK,SVE
// RUN: pool-opt %s --pool-schedule="target=x86-64 features=+avx2" | FileCheck %s -D#W=8 --check-prefixes=CHECK,FIXED
// RUN: pool-opt %s --pool-schedule="target=x86_64-linux-gnu cpu=skylake-avx512" | FileCheck %s -D#W=16 --check-prefixes=CHECK,FIXED
// RUN: pool-opt %s --pool-schedule="target=x86-64 vector-bits=512" | FileCheck %s -D#W=16 --check-prefixes=CHECK,FIXED

// A plan fills one register of the target.

// CHECK-LABEL: @f32(
// CHECK: width = [[#W]],
// FIXED-NOT: scalable
// SVE-SAME: scalable = true
func.func @f32(%x: memref<1x56x56x64xf32>, %y: memref<1x28x28x64xf32>) {
  pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2]
    ins(%x : memref<1x56x56x64xf32>) outs(%y : memref<1x28x28x64xf32>)
  return
}

// CHECK-LABEL: @f64(
// CHECK: width = [[#div(W,2)]],
func.func @f64(%x: memref<1x56x56x64xf64>, %y: memref<1x28x28x64xf64>) {
  pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2]
    ins(%x : memref<1x56x56x64xf64>) outs(%y : memref<1x28x28x64xf64>)
  return
}

// CHECK-LABEL: @i8(
// CHECK: width = [[#mul(W,4)]],
func.func @i8(%x: memref<1x56x56x64xi8>, %y: memref<1x28x28x64xi8>) {
  pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2]
    ins(%x : memref<1x56x56x64xi8>) outs(%y : memref<1x28x28x64xi8>)
  return
}

// V5: the lanes hold f32 sums.
// CHECK-LABEL: @f16(
// CHECK: width = [[#W]],
func.func @f16(%x: memref<1x56x56x64xf16>, %y: memref<1x28x28x64xf16>) {
  pool.pool2d avg channels_last kernel = [2, 2] strides = [2, 2]
    ins(%x : memref<1x56x56x64xf16>) outs(%y : memref<1x28x28x64xf16>)
  return
}
