// RUN: pool-compile %s --target=aarch64 --emit=asm | FileCheck %s --implicit-check-not=uzp

// At stride 2, neighbouring lanes are joined without shuffles.
// CHECK: fmaxp v{{.*}}.4s
// CHECK: uminp v{{.*}}.16b
func.func @floats(%x: memref<1x4x64x256xf32>, %y: memref<1x4x32x128xf32>) {
  pool.pool2d max channels_first kernel = [2, 2] strides = [2, 2]
    ins(%x : memref<1x4x64x256xf32>) outs(%y : memref<1x4x32x128xf32>)
  return
}

func.func @bytes(%x: memref<1x4x64x256xi8>, %y: memref<1x4x32x128xi8>) {
  pool.pool2d min channels_first kernel = [2, 2] strides = [2, 2] unsigned
    ins(%x : memref<1x4x64x256xi8>) outs(%y : memref<1x4x32x128xi8>)
  return
}
