// RUN: pool-compile %s --emit=header -o %t.h && FileCheck %s --check-prefix=HEADER --input-file=%t.h
// RUN: %{cc} -fsyntax-only -x c %t.h && %{cc} -fsyntax-only -x c++ %t.h
// RUN: pool-compile %s --target=aarch64 --emit=llvm | opt -S | FileCheck %s --check-prefix=LLVM
// RUN: pool-compile %s --target=aarch64 --emit=asm | llvm-mc -triple=aarch64 -filetype=obj \
// RUN:   | llvm-nm --extern-only - | FileCheck %s --check-prefix=SYMBOLS --implicit-check-not={{.}}
// RUN: pool-compile %s --target=x86-64 --emit=obj \
// RUN:   | llvm-nm --extern-only - | FileCheck %s --check-prefix=SYMBOLS --implicit-check-not={{.}}

// HEADER: int32_t crop(const uint16_t *arg0, uint16_t *arg1, int8_t *arg2, int64_t arg0_size0, int64_t arg0_stride1, int64_t arg0_offset, int64_t arg1_size0);
// LLVM: target triple = "aarch64-unknown-linux-gnu"
// LLVM: define {{.*}}i32 @crop(ptr
// SYMBOLS: {{^[0-9a-f]+}} T crop

!x = memref<?x4x4x8xbf16, strided<[4096, ?, 8, 1], offset: ?>>
!y = memref<?x2x2x8xbf16>
!i = memref<1x2x2x8xi8>

func.func @crop(%x: !x, %y: !y, %i: !i) {
  pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2] index_encoding = window
    ins(%x : !x) outs(%y, %i : !y, !i)
  return
}
