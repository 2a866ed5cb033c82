// RUN: pool-opt %s --convert-linalg-to-pool=remarks --verify-diagnostics -o %t
// RUN: pool-opt %s | diff - %t

!in = tensor<1x4x2xf32>
!out = tensor<1x2x2xf32>
!window = tensor<3xf32>

func.func @wrapping_sum(%x: tensor<1x4x2xi8>, %k: !window) {
  %init = arith.constant dense<0> : tensor<1x2x2xi8>
  // expected-remark @below {{not converted to pool: an integer sum wraps}}
  %y = linalg.pooling_nwc_sum ins(%x, %k : tensor<1x4x2xi8>, !window) outs(%init : tensor<1x2x2xi8>) -> tensor<1x2x2xi8>
  return
}

func.func @old_contents(%x: !in, %k: !window, %old: !out) {
  // expected-remark @below {{the destination is not filled with a constant}}
  %y = linalg.pooling_nwc_max ins(%x, %k : !in, !window) outs(%old : !out) -> !out
  %ones = arith.constant dense<1.0> : !out
  // expected-remark @below {{the sum does not start at zero}}
  %z = linalg.pooling_nwc_sum ins(%x, %k : !in, !window) outs(%ones : !out) -> !out
  return
}

func.func @odd_operands(%x: !in, %half: tensor<1x4x2xf16>, %k: !window, %any: tensor<?xf32>) {
  %init = arith.constant dense<0.0> : !out
  // expected-remark @below {{the input and the output differ in element type}}
  %y = linalg.pooling_nwc_sum ins(%half, %k : tensor<1x4x2xf16>, !window) outs(%init : !out) -> !out
  // expected-remark @below {{the kernel's size is dynamic}}
  %z = linalg.pooling_nwc_sum ins(%x, %any : !in, tensor<?xf32>) outs(%init : !out) -> !out
  return
}

func.func @empty_result(%x: tensor<1x?x2xf32>, %k: !window) {
  %init = arith.constant dense<0.0> : tensor<1x0x2xf32>
  // expected-remark @below {{not converted to pool}}
  %y = linalg.pooling_nwc_sum ins(%x, %k : tensor<1x?x2xf32>, !window) outs(%init : tensor<1x0x2xf32>) -> tensor<1x0x2xf32>
  return
}

func.func @memrefs(%x: memref<1x4x2xf32>, %k: memref<3xf32>, %y: memref<1x2x2xf32>) {
  // expected-remark @below {{an operand is no ranked tensor}}
  linalg.pooling_nwc_max ins(%x, %k : memref<1x4x2xf32>, memref<3xf32>) outs(%y : memref<1x2x2xf32>)
  return
}

func.func @empty_batch_with_surplus(%x: tensor<0x9x2xf32>, %k: !window) {
  %init = arith.constant dense<0.0> : tensor<0x2x2xf32>
  // expected-remark @below {{the destination is empty or does not fit the input}}
  %y = linalg.pooling_nwc_sum ins(%x, %k : tensor<0x9x2xf32>, !window) outs(%init : tensor<0x2x2xf32>) -> tensor<0x2x2xf32>
  return
}

func.func @wide_integers(%x: tensor<1x4x2xi128>, %k: !window) {
  %init = arith.constant dense<0> : tensor<1x2x2xi128>
  // expected-remark @below {{pool ops have no element type 'i128'}}
  %y = linalg.pooling_nwc_max ins(%x, %k : tensor<1x4x2xi128>, !window) outs(%init : tensor<1x2x2xi128>) -> tensor<1x2x2xi128>
  return
}

func.func @sizes_disagree(%x: tensor<?x4x3xf32>, %k: !window) {
  %init = arith.constant dense<0.0> : !out
  // expected-remark @below {{the operands' sizes disagree}}
  %y = linalg.pooling_nwc_sum ins(%x, %k : tensor<?x4x3xf32>, !window) outs(%init : !out) -> !out
  return
}

!deep = tensor<2x1073741825x2x2x2xf32>

// The second dimension has no window, but would become the pool op's depth.
func.func @too_deep(%x: tensor<2x?x3x3x2xf32>, %k: tensor<2x2xf32>) {
  %init = arith.constant dense<0.0> : !deep
  // expected-remark @below {{the input or the output is empty or too large}}
  %y = linalg.generic {
    indexing_maps = [affine_map<(n, d, h, w, c, i, j) -> (n, d, h + i, w + j, c)>,
                     affine_map<(n, d, h, w, c, i, j) -> (i, j)>, affine_map<(n, d, h, w, c, i, j) -> (n, d, h, w, c)>],
    iterator_types = ["parallel", "parallel", "parallel", "parallel", "parallel", "reduction", "reduction"]}
    ins(%x, %k : tensor<2x?x3x3x2xf32>, tensor<2x2xf32>) outs(%init : !deep) {
  ^bb0(%tap: f32, %unused: f32, %sum: f32):
    %next = arith.addf %sum, %tap : f32
    linalg.yield %next : f32
  } -> !deep
  return
}

!many = tensor<268435456x255x3x2xf32>
func.func @spans_too_much(%x: tensor<268435456x255x?x4xf32>, %k: tensor<131071x3xf32>) -> !many {
  %init = arith.constant dense<0.0> : !many
  // expected-remark @below {{the input or the output is empty or too large}}
  %y = linalg.pooling_nchw_sum {strides = dense<[3, 1]> : vector<2xi64>, dilations = dense<1> : vector<2xi64>}
    ins(%x, %k : tensor<268435456x255x?x4xf32>, tensor<131071x3xf32>) outs(%init : !many) -> !many
  return %y : !many
}

// The output is as long as an axis may be, so its windows span one more.
!long = tensor<1x1073741824x2xf32>
func.func @spans_too_far(%x: tensor<1x?x2xf32>, %k: tensor<2xf32>) -> !long {
  %init = arith.constant dense<0.0> : !long
  // expected-remark @below {{the input or the output is empty or too large}}
  %y = linalg.pooling_nwc_sum {strides = dense<1> : vector<1xi64>, dilations = dense<1> : vector<1xi64>}
    ins(%x, %k : tensor<1x?x2xf32>, tensor<2xf32>) outs(%init : !long) -> !long
  return %y : !long
}
