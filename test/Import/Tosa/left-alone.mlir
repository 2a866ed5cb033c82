// RUN: pool-opt %s --convert-tosa-to-pool=remarks --verify-diagnostics | FileCheck %s
// RUN: pool-opt %s --convert-tosa-to-pool 2>&1 | FileCheck %s --implicit-check-not=remark:
// CHECK-NOT: pool.pool2d

func.func @unranked(%x: tensor<*xf32>) -> tensor<*xf32> {
  // expected-remark @below {{not converted to pool: the input is unranked}}
  %y = tosa.max_pool2d %x {kernel = array<i64: 2, 2>, stride = array<i64: 2, 2>, pad = array<i64: 0, 0, 0, 0>}
    : (tensor<*xf32>) -> tensor<*xf32>
  return %y : tensor<*xf32>
}

func.func @fp8(%x: tensor<1x2x2x1xf8E5M2>) -> tensor<1x1x1x1xf8E5M2> {
  // expected-remark @below {{pool ops have no element type 'f8E5M2'}}
  %y = tosa.max_pool2d %x {kernel = array<i64: 2, 2>, stride = array<i64: 2, 2>, pad = array<i64: 0, 0, 0, 0>}
    : (tensor<1x2x2x1xf8E5M2>) -> tensor<1x1x1x1xf8E5M2>
  return %y : tensor<1x1x1x1xf8E5M2>
}

func.func @huge_stride(%x: tensor<1x2x2x1xf32>) -> tensor<1x1x1x1xf32> {
  // expected-remark @below {{the window is empty or too large}}
  %y = tosa.max_pool2d %x {kernel = array<i64: 2, 2>, stride = array<i64: 2, 20000000>, pad = array<i64: 0, 0, 0, 0>}
    : (tensor<1x2x2x1xf32>) -> tensor<1x1x1x1xf32>
  return %y : tensor<1x1x1x1xf32>
}

func.func @variable_zero_point(%x: tensor<1x2x2x1xi8>, %zero: tensor<1xi8>) -> tensor<1x1x1x1xi8> {
  // expected-remark @below {{a zero point is not a constant}}
  %y = tosa.avg_pool2d %x, %zero, %zero {acc_type = i32, kernel = array<i64: 2, 2>, stride = array<i64: 2, 2>, pad = array<i64: 0, 0, 0, 0>}
    : (tensor<1x2x2x1xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x1x1x1xi8>
  return %y : tensor<1x1x1x1xi8>
}

func.func @inexact_reciprocal(%x: tensor<1x128x128x1xi16>) -> tensor<1x1x1x1xi16> {
  %zero = "tosa.const"() {values = dense<0> : tensor<1xi16>} : () -> tensor<1xi16>
  // expected-remark @below {{TOSA's reciprocal is inexact for this type and window}}
  %y = tosa.avg_pool2d %x, %zero, %zero {acc_type = i32, kernel = array<i64: 128, 128>, stride = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>}
    : (tensor<1x128x128x1xi16>, tensor<1xi16>, tensor<1xi16>) -> tensor<1x1x1x1xi16>
  return %y : tensor<1x1x1x1xi16>
}
