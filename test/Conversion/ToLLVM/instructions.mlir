// RUN: split-file %s %t
// RUN: pool-compile %t/max.mlir --target=x86-64 --emit=asm | FileCheck %t/max.mlir --check-prefix=SSE
// RUN: pool-compile %t/max.mlir --target=x86-64-v3 --emit=asm | FileCheck %t/max.mlir --check-prefix=AVX2
// RUN: pool-compile %t/max.mlir --target=x86-64-v4 --emit=asm | FileCheck %t/max.mlir --check-prefix=AVX512
// RUN: pool-compile %t/max.mlir --target=aarch64 --emit=asm | FileCheck %t/max.mlir --check-prefix=NEON
// RUN: pool-compile %t/max.mlir --target=aarch64-sve --emit=asm | FileCheck %t/max.mlir --check-prefix=SVE
// RUN: pool-compile %t/planes.mlir --target=x86-64 --emit=asm | FileCheck %t/planes.mlir --check-prefix=SSE
// RUN: pool-compile %t/planes.mlir --target=x86-64-v3 --emit=asm | FileCheck %t/planes.mlir --check-prefix=AVX2
// RUN: pool-compile %t/planes.mlir --target=x86-64-v4 --emit=asm | FileCheck %t/planes.mlir --check-prefix=AVX512
// RUN: pool-compile %t/planes.mlir --target=aarch64 --emit=asm | FileCheck %t/planes.mlir --check-prefix=NEON
// RUN: pool-compile %t/planes.mlir --target=aarch64-sve --emit=asm | FileCheck %t/planes.mlir --check-prefix=SVE
// RUN: pool-compile %t/sum.mlir --target=x86-64 --emit=asm | FileCheck %t/sum.mlir --check-prefix=SSE
// RUN: pool-compile %t/sum.mlir --target=x86-64-v3 --emit=asm | FileCheck %t/sum.mlir --check-prefix=AVX2
// RUN: pool-compile %t/sum.mlir --target=x86-64-v4 --emit=asm | FileCheck %t/sum.mlir --check-prefix=AVX512
// RUN: pool-compile %t/sum.mlir --target=aarch64 --emit=asm | FileCheck %t/sum.mlir --check-prefix=NEON
// RUN: pool-compile %t/sum.mlir --target=aarch64-sve --emit=asm | FileCheck %t/sum.mlir --check-prefix=SVE
// RUN: pool-compile %t/bytes.mlir --target=x86-64 --emit=asm | FileCheck %t/bytes.mlir --check-prefix=SSE
// RUN: pool-compile %t/bytes.mlir --target=x86-64-v3 --emit=asm | FileCheck %t/bytes.mlir --check-prefix=AVX2
// RUN: pool-compile %t/bytes.mlir --target=x86-64-v4 --emit=asm | FileCheck %t/bytes.mlir --check-prefix=AVX512
// RUN: pool-compile %t/bytes.mlir --target=aarch64 --emit=asm | FileCheck %t/bytes.mlir --check-prefix=NEON
// RUN: pool-compile %t/bytes.mlir --target=aarch64-sve --emit=asm | FileCheck %t/bytes.mlir --check-prefix=SVE

// Each target computes in its full registers.

//--- max.mlir
// SSE: maxps{{.*}}%xmm
// AVX2: vmaxps{{.*}}%ymm
// AVX512: vmaxps{{.*}}%zmm
// NEON: fmax v{{[0-9]+}}.4s
// SVE: fmax z{{[0-9]+}}.s
func.func @channels(%x: memref<1x56x56x64xf32>, %y: memref<1x28x28x64xf32>) {
  pool.pool2d max channels_last kernel = [3, 3] strides = [2, 2] pad_begin = [1, 1] pad_end = [1, 1]
    ins(%x : memref<1x56x56x64xf32>) outs(%y : memref<1x28x28x64xf32>)
  return
}

//--- planes.mlir
// SSE: maxps{{.*}}%xmm
// AVX2: vmaxps{{.*}}%ymm
// AVX512: vmaxps{{.*}}%zmm
// NEON: fmax v{{[0-9]+}}.4s
// SVE: fmax {{v[0-9]+.4s|z[0-9]+.s}}
func.func @planes(%x: memref<1x4x224x224xf32>, %y: memref<1x4x112x112xf32>) {
  pool.pool2d max channels_first kernel = [3, 3] strides = [2, 2] pad_begin = [1, 1] pad_end = [1, 1]
    ins(%x : memref<1x4x224x224xf32>) outs(%y : memref<1x4x112x112xf32>)
  return
}

//--- sum.mlir
// SSE: addps{{.*}}%xmm
// AVX2: vaddps{{.*}}%ymm
// AVX512: vaddps{{.*}}%zmm
// NEON: fadd v{{[0-9]+}}.4s
// SVE: fadd z{{[0-9]+}}.s
func.func @average(%x: memref<1x56x56x64xf32>, %y: memref<1x28x28x64xf32>) {
  pool.pool2d avg channels_last kernel = [3, 3] strides = [2, 2] pad_begin = [1, 1] pad_end = [1, 1]
    ins(%x : memref<1x56x56x64xf32>) outs(%y : memref<1x28x28x64xf32>)
  return
}

//--- bytes.mlir
// SSE: pmaxub{{.*}}%xmm
// AVX2: vpmaxub{{.*}}%ymm
// AVX512: vpmaxub{{.*}}%zmm
// NEON: umax v{{[0-9]+}}.16b
// SVE: umax z{{[0-9]+}}.b
func.func @bytes(%x: memref<1x56x56x256xi8>, %y: memref<1x28x28x256xi8>) {
  pool.pool2d max channels_last kernel = [3, 3] strides = [2, 2] pad_begin = [1, 1] pad_end = [1, 1] unsigned
    ins(%x : memref<1x56x56x256xi8>) outs(%y : memref<1x28x28x256xi8>)
  return
}
