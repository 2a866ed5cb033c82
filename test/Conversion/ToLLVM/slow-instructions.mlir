// RUN: pool-compile %s --target=x86-64 --cpu=znver3 --emit=asm -o - | FileCheck %s --implicit-check-not=insertq --implicit-check-not='{{[[:space:]]}}extrq' --implicit-check-not=maskmov --implicit-check-not=vpinsrd --implicit-check-not='vpblendvb %xmm'

// LLVM likes some instructions that cost ten times as much as a kernel's own: SSE4a among AVX,
// masked stores, choices between masks that it has narrowed to bytes, and vectors built lane by lane.

// CHECK-LABEL: byte_shuffles:
func.func @byte_shuffles(%x: memref<1x8x9x10xi8>, %y: memref<1x8x9x10xi8>, %i: memref<1x8x9x10xi8>) {
  pool.pool2d max channels_first kernel = [2, 9] strides = [1, 1] auto_pad = same_upper index_encoding = window
    ins(%x : memref<1x8x9x10xi8>) outs(%y, %i : memref<1x8x9x10xi8>, memref<1x8x9x10xi8>)
  return
}

// CHECK-LABEL: scanned_indices:
func.func @scanned_indices(%x: memref<1x2x99x99xf32>, %y: memref<1x2x60x60xf32>, %i: memref<1x2x60x60xi32>) {
  pool.pool2d max channels_first kernel = [40, 40] strides = [1, 1]
    ins(%x : memref<1x2x99x99xf32>) outs(%y, %i : memref<1x2x60x60xf32>, memref<1x2x60x60xi32>)
  return
}

// The windows' sizes enter the loop over taps as 24 lanes.
// CHECK-LABEL: three_channels:
func.func @three_channels(%x: memref<1x8x300x3xf32>, %y: memref<1x8x250x3xf32>) {
  pool.adaptive_pool2d avg channels_last ins(%x : memref<1x8x300x3xf32>) outs(%y : memref<1x8x250x3xf32>)
  return
}

// Each row has a divisor of its own, whose reciprocal LLVM hoists out of the loop.
// CHECK-LABEL: padded_byte_average:
// CHECK-NOT: vpmulld
// CHECK: vpmulhuw
func.func @padded_byte_average(%x: memref<1x35x35x64xi8>, %y: memref<1x35x35x64xi8>) {
  pool.pool2d avg channels_last kernel = [3, 3] strides = [1, 1] auto_pad = same_upper
    ins(%x : memref<1x35x35x64xi8>) outs(%y : memref<1x35x35x64xi8>)
  return
}
