// RUN: pool-compile %s --emit=header | FileCheck %s --check-prefixes=CHECK,SIGNED
// RUN: pool-compile %s --emit=header --unsigned | FileCheck %s --check-prefixes=CHECK,UNSIGNED

!x = tensor<1x1x2x2xi8>
!y = tensor<1x1x1x1xi8>

// SIGNED: codes(const int8_t *arg0, int8_t *result0);
// UNSIGNED: codes(const uint8_t *arg0, uint8_t *result0);
func.func @codes(%x: !x) -> tensor<1xi8> {
  %init = tensor.empty() : !y
  %y = pool.adaptive_pool2d max channels_first unsigned ins(%x : !x) outs(%init : !y) -> !y
  %flat = tensor.collapse_shape %y [[0, 1, 2, 3]] : !y into tensor<1xi8>
  return %flat : tensor<1xi8>
}

// SIGNED: indices(const int8_t *arg0, int8_t *result0, int8_t *result1);
// UNSIGNED: indices(const int8_t *arg0, int8_t *result0, uint8_t *result1);
func.func @indices(%x: !x) -> (!y, !y) {
  %init = tensor.empty() : !y
  %y:2 = pool.pool2d max channels_first kernel = [2, 2] strides = [2, 2] index_encoding = window
    ins(%x : !x) outs(%init, %init : !y, !y) -> !y, !y
  return %y#0, %y#1 : !y, !y
}

// CHECK: typed(const uint16_t *arg0, const int16_t *arg1, uint16_t *result0);
func.func @typed(%x: tensor<4xui16>, %other: tensor<4xsi16>) -> tensor<4xui16> {
  return %x : tensor<4xui16>
}
