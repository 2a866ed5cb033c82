// RUN: pool-compile %s --kernels=freestanding --host-retypes=f64 --target=x86-64 \
// RUN:   --host-module=%t.host --emit=llvm -o %t.ll 2> %t.err
// RUN: FileCheck %s --input-file=%t.host --implicit-check-not=pool.keep
// RUN: FileCheck %s --input-file=%t.err --check-prefix=WHY --implicit-check-not=remark:
// RUN: FileCheck %s --input-file=%t.ll --check-prefix=MANIFEST
// RUN: not pool-compile %s --kernels --host-retypes=double 2>&1 | FileCheck %s --check-prefix=TYPO

// MANIFEST: poolir_manifest{{.*}}\22name\22:\22pool_kernel_0\22{{.*}}its input is constant
// TYPO: expected --host-retypes to list types such as f64 or i64, found 'double'

!x = tensor<2x8x8x4xf32>
!rows = tensor<2x1x8x4xf32>
!means = tensor<2x1x1x4xf32>

// The mean is reshaped and reduced further before it meets the input again.
// CHECK-LABEL: sym_name = "group_norm"
// CHECK-NOT:   func.call
// WHY: [[@LINE+2]]:{{.*}} remark: tosa.reduce_sum stays with the host: it is a part of a normalization
func.func @group_norm(%x: !x) -> !x {
  %0 = tosa.reduce_sum %x {axis = 1 : i32} : (!x) -> !rows
  %1 = tosa.reduce_sum %0 {axis = 2 : i32} : (!rows) -> !means
  %2 = tosa.reduce_sum %1 {axis = 3 : i32} : (!means) -> tensor<2x1x1x1xf32>
  %3 = tosa.exp %1 : (!means) -> !means
  %4 = tosa.sub %3, %2 : (!means, tensor<2x1x1x1xf32>) -> !means
  %5 = tosa.sub %x, %4 : (!x, !means) -> !x
  return %5 : !x
}

// A window of the image's size is no different.
// CHECK-LABEL: sym_name = "one_window"
// CHECK:       "tosa.max_pool2d"
// WHY: [[@LINE+2]]:{{.*}} remark: tosa.max_pool2d stays with the host: it is a part of a normalization
func.func @one_window(%x: !x) -> !x {
  %0 = tosa.max_pool2d %x {kernel = array<i64: 8, 8>, stride = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>} : (!x) -> !means
  %1 = tosa.sub %x, %0 : (!x, !means) -> !x
  return %1 : !x
}

// CHECK-LABEL: sym_name = "gate"
// CHECK:       callee = @pool_kernel_0
func.func @gate(%x: !x, %weights: tensor<4x1x1x4xf32>, %bias: tensor<4xf32>, %zero: tensor<1xf32>) -> !x {
  %0 = tosa.reduce_sum %x {axis = 1 : i32} : (!x) -> !rows
  %1 = tosa.reduce_sum %0 {axis = 2 : i32} : (!rows) -> !means
  %2 = tosa.conv2d %1, %weights, %bias, %zero, %zero {acc_type = f32, dilation = array<i64: 1, 1>, stride = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>}
    : (!means, tensor<4x1x1x4xf32>, tensor<4xf32>, tensor<1xf32>, tensor<1xf32>) -> !means
  %3 = tosa.add %x, %2 : (!x, !means) -> !x
  return %3 : !x
}

// CHECK-LABEL: sym_name = "frozen"
// CHECK:       "tosa.max_pool2d"
// WHY: [[@LINE+3]]:{{.*}} remark: tosa.max_pool2d stays with the host: its input is constant
func.func @frozen() -> !means {
  %0 = "util.global.load"() {global = @table} : () -> !x
  %1 = tosa.max_pool2d %0 {kernel = array<i64: 8, 8>, stride = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>} : (!x) -> !means
  return %1 : !means
}
"util.global"() {sym_name = "table", type = !x} : () -> ()

// CHECK-LABEL: sym_name = "changing"
// CHECK:       callee = @pool_kernel_1
func.func @changing() -> !means {
  %0 = "util.global.load"() {global = @state} : () -> !x
  %1 = tosa.max_pool2d %0 {kernel = array<i64: 8, 8>, stride = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>} : (!x) -> !means
  return %1 : !means
}
"util.global"() {is_mutable, sym_name = "state", type = !x} : () -> ()

// CHECK-LABEL: sym_name = "narrowed"
// CHECK:       "linalg.generic"
// WHY: [[@LINE+2]]:{{.*}} remark: pool.pool2d stays with the host: the host replaces f64 by another type
func.func @narrowed(%x: tensor<1x2x2x1xf64>, %y: tensor<1x1x1x1xf64>) -> tensor<1x1x1x1xf64> {
  %0 = pool.pool2d max channels_last kernel = [2, 2] strides = [1, 1]
    ins(%x : tensor<1x2x2x1xf64>) outs(%y : tensor<1x1x1x1xf64>) -> tensor<1x1x1x1xf64>
  return %0 : tensor<1x1x1x1xf64>
}
