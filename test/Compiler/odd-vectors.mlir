// RUN: pool-compile %s --target=x86-64-v3 --emit=asm -o - | FileCheck %s --implicit-check-not='vpinsrw {{.*}}, %e'

// Whether a dilated row exists decides between two vectors of 48 lanes. They must stay whole.

// CHECK: vpminsw {{.*}}ymm
func.func @three_channels(%x: memref<?x?x?x3xi16>, %y: memref<?x?x?x3xi16>) {
  pool.pool2d min channels_last kernel = [2, 2] strides = [1, 1] dilations = [3, 1] pad_begin = [1, 0] pad_end = [2, 1]
    ins(%x : memref<?x?x?x3xi16>) outs(%y : memref<?x?x?x3xi16>)
  return
}
