// RUN: pool-opt %s --pool-schedule=target=x86-64-v3 | FileCheck %s --check-prefixes=CHECK,X86
// RUN: pool-opt %s --pool-schedule=target=aarch64 | FileCheck %s --check-prefixes=CHECK,ARM
// RUN: pool-compile %s --target=x86-64-v3 --emit=asm | FileCheck %s --check-prefix=ASM

// Wide windows share rows and shift lanes. Only x86 needs a cheaper first pass.
// CHECK-LABEL: @wide(
// CHECK: strategy = buffered, lanes = width
// CHECK-SAME: rows =
// CHECK-SAME: phases = 4
// X86-SAME: optimistic = true
// ARM-NOT: optimistic
func.func @wide(%x: memref<1x2x100x100xf32>, %y: memref<1x2x92x92xf32>) {
  pool.pool2d max channels_first kernel = [9, 9] strides = [1, 1]
    ins(%x : memref<1x2x100x100xf32>) outs(%y : memref<1x2x92x92xf32>)
  return
}

// 16-bit maxima fill a register without widening.
// CHECK-LABEL: @half(
// X86: width = 16
// ARM: width = 8
// ASM: vpmaxsw{{.*}}%ymm
func.func @half(%x: memref<1x8x8x32xf16>, %y: memref<1x4x4x32xf16>) {
  pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2]
    ins(%x : memref<1x8x8x32xf16>) outs(%y : memref<1x4x4x32xf16>)
  return
}

// One large window still gives every thread work.
// CHECK-LABEL: @global(
// CHECK: part_taps =
func.func @global(%x: memref<1x100x100x40xf32>, %y: memref<1x1x1x40xf32>) {
  pool.adaptive_pool2d avg channels_last
    ins(%x : memref<1x100x100x40xf32>) outs(%y : memref<1x1x1x40xf32>)
  return
}

// A gradient that fits the caches stays in them.
// CHECK-LABEL: @cached(
// CHECK-NOT: streaming
// ASM-NOT: vmovnt
func.func @cached(%dy: memref<1x32x32x32xf32>, %dx: memref<1x64x64x32xf32>) {
  pool.pool2d_grad avg channels_last kernel = [2, 2] strides = [2, 2]
    ins(%dy : memref<1x32x32x32xf32>) outs(%dx : memref<1x64x64x32xf32>)
  return
}

// One that does not is streamed, and fenced before the task ends.
// CHECK-LABEL: @uncached(
// X86: streaming = true
// ARM-NOT: streaming
// ASM: pool.tasks.4:
// ASM-DAG: vmovnt
// ASM-DAG: {{mfence|lock}}
func.func @uncached(%dy: memref<64x32x32x32xf32>, %dx: memref<64x64x64x32xf32>) {
  pool.pool2d_grad avg channels_last kernel = [2, 2] strides = [2, 2]
    ins(%dy : memref<64x32x32x32xf32>) outs(%dx : memref<64x64x64x32xf32>)
  return
}
