// RUN: pool-opt %s | pool-opt | FileCheck %s
// RUN: pool-opt %s --mlir-print-op-generic | pool-opt | FileCheck %s
// RUN: pool-opt %s --emit-bytecode | pool-opt | FileCheck %s

// CHECK-LABEL: @clauses_in_any_order(
// CHECK: pool.pool2d avg channels_last kernel = [2, 2] strides = [2, 2] dilations = [1, 2] pad_begin = [0, 1] pad_end = [2, 3] rounding = ceil_keep divisor = padded ins(
// CHECK-SAME: outs({{[^:]*}} : tensor<?x?x?x?xf32>)
func.func @clauses_in_any_order(%x: tensor<?x?x?x?xf32>, %y: tensor<?x?x?x?xf32>) {
  %r = pool.pool2d avg channels_last divisor = padded pad_end = [2, 3] strides = [2, 2]
    rounding = ceil_keep dilations = [1, 2] kernel = [2, 2] pad_begin = [0, 1]
    ins(%x : tensor<?x?x?x?xf32>) outs(%y : tensor<?x?x?x?xf32>) -> tensor<?x?x?x?xf32>
  return
}

// CHECK-LABEL: @strided_memrefs(
// CHECK: pool.pool2d min channels_last kernel = [2, 2] strides = [2, 2] auto_pad = same_lower nan = ignore ins(
// CHECK-SAME: outs({{[^:]*}} : memref<1x2x2x2xf32>)
func.func @strided_memrefs(%x: memref<1x4x4x2xf32, strided<[?, ?, 8, 1], offset: ?>>, %y: memref<1x2x2x2xf32>) {
  pool.pool2d min channels_last kernel = [2, 2] strides = [2, 2] auto_pad = same_lower nan = ignore
    ins(%x : memref<1x4x4x2xf32, strided<[?, ?, 8, 1], offset: ?>>) outs(%y : memref<1x2x2x2xf32>)
  return
}

// CHECK-LABEL: @blocked(
// CHECK: pool.pool2d avg blocked kernel = [2, 2] strides = [2, 2] divisor = -3 ins(
// CHECK-SAME: outs({{[^:]*}} : tensor<1x1x2x2x8xbf16>)
func.func @blocked(%x: tensor<1x1x4x4x8xbf16>, %y: tensor<1x1x2x2x8xbf16>) {
  %r = pool.pool2d avg blocked kernel = [2, 2] strides = [2, 2] divisor = -3
    ins(%x : tensor<1x1x4x4x8xbf16>) outs(%y : tensor<1x1x2x2x8xbf16>) -> tensor<1x1x2x2x8xbf16>
  return
}

// CHECK-LABEL: @volume(
// CHECK: pool.pool3d lp channels_first kernel = [2, 2, 2] strides = [2, 2, 2] divisor = kernel p = 0.1 ins(
// CHECK-SAME: outs({{[^:]*}} : tensor<1x2x2x2x2xf32>)
func.func @volume(%x: tensor<1x2x4x4x4xf32>, %y: tensor<1x2x2x2x2xf32>) {
  %r = pool.pool3d lp channels_first kernel = [2, 2, 2] strides = [2, 2, 2] divisor = kernel p = 0.1
    ins(%x : tensor<1x2x4x4x4xf32>) outs(%y : tensor<1x2x2x2x2xf32>) -> tensor<1x2x2x2x2xf32>
  return
}

// CHECK-LABEL: @integer_p(
// CHECK: pool.pool2d lp channels_last kernel = [2, 2] strides = [2, 2] p = 3.0 ins(
// CHECK-SAME: outs({{[^:]*}} : tensor<1x2x2x2xf32>)
func.func @integer_p(%x: tensor<1x4x4x2xf32>, %y: tensor<1x2x2x2xf32>) {
  %r = pool.pool2d lp channels_last kernel = [2, 2] strides = [2, 2] p = 3
    ins(%x : tensor<1x4x4x2xf32>) outs(%y : tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xf32>
  return
}

// CHECK-LABEL: @empty_minus_infinity(
// CHECK: pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2] empty_value = -inf ins(
// CHECK-SAME: outs({{[^:]*}} : tensor<1x2x2x2xf32>)
func.func @empty_minus_infinity(%x: tensor<1x4x4x2xf32>, %y: tensor<1x2x2x2xf32>) {
  %r = pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2] empty_value = -inf
    ins(%x : tensor<1x4x4x2xf32>) outs(%y : tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xf32>
  return
}

// CHECK-LABEL: @empty_nan(
// CHECK: pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2] empty_value = nan ins(
// CHECK-SAME: outs({{[^:]*}} : tensor<1x2x2x2xf32>)
func.func @empty_nan(%x: tensor<1x4x4x2xf32>, %y: tensor<1x2x2x2xf32>) {
  %r = pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2] empty_value = nan
    ins(%x : tensor<1x4x4x2xf32>) outs(%y : tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xf32>
  return
}

// CHECK-LABEL: @empty_minus_zero(
// CHECK: pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2] empty_value = -0.0 ins(
// CHECK-SAME: outs({{[^:]*}} : tensor<1x2x2x2xf32>)
func.func @empty_minus_zero(%x: tensor<1x4x4x2xf32>, %y: tensor<1x2x2x2xf32>) {
  %r = pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2] empty_value = -0.0
    ins(%x : tensor<1x4x4x2xf32>) outs(%y : tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xf32>
  return
}

// CHECK-LABEL: @empty_lowest_float(
// CHECK: pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2] empty_value = -3.4028234663852886e+38 ins(
// CHECK-SAME: outs({{[^:]*}} : tensor<1x2x2x2xf32>)
func.func @empty_lowest_float(%x: tensor<1x4x4x2xf32>, %y: tensor<1x2x2x2xf32>) {
  %r = pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2] empty_value = -3.4028234663852886e+38
    ins(%x : tensor<1x4x4x2xf32>) outs(%y : tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xf32>
  return
}

// CHECK-LABEL: @empty_tiny(
// CHECK: pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2] empty_value = 1.0e-300 ins(
// CHECK-SAME: outs({{[^:]*}} : tensor<1x2x2x2xf32>)
func.func @empty_tiny(%x: tensor<1x4x4x2xf32>, %y: tensor<1x2x2x2xf32>) {
  %r = pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2] empty_value = 1.0e-300
    ins(%x : tensor<1x4x4x2xf32>) outs(%y : tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xf32>
  return
}

// CHECK-LABEL: @empty_integer(
// CHECK: pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2] empty_value = -3 ins(
// CHECK-SAME: outs({{[^:]*}} : tensor<1x2x2x2xf32>)
func.func @empty_integer(%x: tensor<1x4x4x2xf32>, %y: tensor<1x2x2x2xf32>) {
  %r = pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2] empty_value = -3
    ins(%x : tensor<1x4x4x2xf32>) outs(%y : tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xf32>
  return
}

// CHECK-LABEL: @quantized(
// CHECK: pool.pool2d avg channels_last kernel = [2, 2] strides = [2, 2] unsigned input_zero_point = 255 output_zero_point = 3 scale = [2147483647, 62] int_rounding = half_even ins(
// CHECK-SAME: outs({{[^:]*}} : tensor<1x2x2x2xi8>)
func.func @quantized(%x: tensor<1x4x4x2xi8>, %y: tensor<1x2x2x2xi8>) {
  %r = pool.pool2d avg channels_last kernel = [2, 2] strides = [2, 2] unsigned input_zero_point = 255 output_zero_point = 3 scale = [2147483647, 62] int_rounding = half_even
    ins(%x : tensor<1x4x4x2xi8>) outs(%y : tensor<1x2x2x2xi8>) -> tensor<1x2x2x2xi8>
  return
}

// CHECK-LABEL: @indices(
// CHECK: pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2] index_encoding = window ins(
// CHECK-SAME: outs({{[^:]*}} : tensor<1x2x2x2xf32>, tensor<1x2x2x2xi8>)
func.func @indices(%x: tensor<1x4x4x2xf32>, %y: tensor<1x2x2x2xf32>, %i: tensor<1x2x2x2xi8>) {
  %r:2 = pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2] index_encoding = window
    ins(%x : tensor<1x4x4x2xf32>) outs(%y, %i : tensor<1x2x2x2xf32>, tensor<1x2x2x2xi8>) -> tensor<1x2x2x2xf32>, tensor<1x2x2x2xi8>
  return
}

// CHECK-LABEL: @plan_and_attributes(
// CHECK: pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2] plan = #pool.plan<strategy = direct, lanes = channels, width = 4, scalable = true, version = 2> {host.note = 1 : i32} ins(
// CHECK-SAME: outs({{[^:]*}} : tensor<1x2x2x2xf32>)
func.func @plan_and_attributes(%x: tensor<1x4x4x2xf32>, %y: tensor<1x2x2x2xf32>) {
  %r = pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2] plan = #pool.plan<strategy = direct, lanes = channels, width = 4, scalable = true, version = 2> {host.note = 1 : i32}
    ins(%x : tensor<1x4x4x2xf32>) outs(%y : tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xf32>
  return
}

// CHECK-LABEL: @adaptive(
// CHECK: pool.adaptive_pool2d max channels_last index_encoding = tensor ins(
// CHECK-SAME: outs({{[^:]*}} : tensor<1x2x2x2xf32>, tensor<1x2x2x2xi32>)
func.func @adaptive(%x: tensor<1x4x4x2xf32>, %y: tensor<1x2x2x2xf32>, %i: tensor<1x2x2x2xi32>) {
  %r:2 = pool.adaptive_pool2d max channels_last index_encoding = tensor
    ins(%x : tensor<1x4x4x2xf32>) outs(%y, %i : tensor<1x2x2x2xf32>, tensor<1x2x2x2xi32>) -> tensor<1x2x2x2xf32>, tensor<1x2x2x2xi32>
  return
}

// CHECK-LABEL: @adaptive_volume(
// CHECK: pool.adaptive_pool3d avg channels_first ins(
// CHECK-SAME: outs({{[^:]*}} : tensor<1x2x2x2x2xf32>)
func.func @adaptive_volume(%x: tensor<1x2x4x4x4xf32>, %y: tensor<1x2x2x2x2xf32>) {
  %r = pool.adaptive_pool3d avg channels_first
    ins(%x : tensor<1x2x4x4x4xf32>) outs(%y : tensor<1x2x2x2x2xf32>) -> tensor<1x2x2x2x2xf32>
  return
}

// CHECK-LABEL: @gradient(
// CHECK: pool.pool2d_grad max channels_last kernel = [2, 2] strides = [2, 2] ins(
// CHECK-SAME: input({{[^:]*}} : tensor<1x4x4x2xf32>)
// CHECK-SAME: indices({{[^:]*}} : tensor<1x2x2x2xi64>)
// CHECK-SAME: outs({{[^:]*}} : tensor<1x4x4x2xf32>)
func.func @gradient(%dy: tensor<1x2x2x2xf32>, %x: tensor<1x4x4x2xf32>, %i: tensor<1x2x2x2xi64>, %dx: tensor<1x4x4x2xf32>) {
  %r = pool.pool2d_grad max channels_last kernel = [2, 2] strides = [2, 2]
    ins(%dy : tensor<1x2x2x2xf32>) input(%x : tensor<1x4x4x2xf32>) indices(%i : tensor<1x2x2x2xi64>) outs(%dx : tensor<1x4x4x2xf32>) -> tensor<1x4x4x2xf32>
  return
}

// CHECK-LABEL: @volume_gradient(
// CHECK: pool.pool3d_grad avg channels_first kernel = [2, 2, 2] strides = [2, 2, 2] ins(
// CHECK-SAME: outs({{[^:]*}} : memref<1x2x4x4x4xf32>)
func.func @volume_gradient(%dy: memref<1x2x2x2x2xf32>, %dx: memref<1x2x4x4x4xf32>) {
  pool.pool3d_grad avg channels_first kernel = [2, 2, 2] strides = [2, 2, 2]
    ins(%dy : memref<1x2x2x2x2xf32>) outs(%dx : memref<1x2x4x4x4xf32>)
  return
}

// CHECK-LABEL: @adaptive_gradient(
// CHECK: pool.adaptive_pool2d_grad min channels_last ins(
// CHECK-SAME: indices({{[^:]*}} : tensor<1x2x2x2xi32>)
// CHECK-SAME: outs({{[^:]*}} : tensor<1x4x4x2xf32>)
func.func @adaptive_gradient(%dy: tensor<1x2x2x2xf32>, %i: tensor<1x2x2x2xi32>, %dx: tensor<1x4x4x2xf32>) {
  %r = pool.adaptive_pool2d_grad min channels_last
    ins(%dy : tensor<1x2x2x2xf32>) indices(%i : tensor<1x2x2x2xi32>) outs(%dx : tensor<1x4x4x2xf32>) -> tensor<1x4x4x2xf32>
  return
}

// CHECK-LABEL: @adaptive_volume_gradient(
// CHECK: pool.adaptive_pool3d_grad lp channels_first ins(
// CHECK-SAME: input({{[^:]*}} : tensor<1x2x4x4x4xf32>)
// CHECK-SAME: outs({{[^:]*}} : tensor<1x2x4x4x4xf32>)
func.func @adaptive_volume_gradient(%dy: tensor<1x2x2x2x2xf32>, %x: tensor<1x2x4x4x4xf32>, %dx: tensor<1x2x4x4x4xf32>) {
  %r = pool.adaptive_pool3d_grad lp channels_first
    ins(%dy : tensor<1x2x2x2x2xf32>) input(%x : tensor<1x2x4x4x4xf32>) outs(%dx : tensor<1x2x4x4x4xf32>) -> tensor<1x2x4x4x4xf32>
  return
}

// CHECK-LABEL: @unpool(
// CHECK: pool.unpool2d channels_last kernel = [2, 2] strides = [2, 2] index_encoding = window ins(
// CHECK-SAME: outs({{[^:]*}} : tensor<1x4x4x2xf32>)
func.func @unpool(%v: tensor<1x2x2x2xf32>, %i: tensor<1x2x2x2xi8>, %y: tensor<1x4x4x2xf32>) {
  %r = pool.unpool2d channels_last kernel = [2, 2] strides = [2, 2] index_encoding = window
    ins(%v, %i : tensor<1x2x2x2xf32>, tensor<1x2x2x2xi8>) outs(%y : tensor<1x4x4x2xf32>) -> tensor<1x4x4x2xf32>
  return
}

// CHECK-LABEL: @unpool_volume(
// CHECK: pool.unpool3d channels_first ins(
// CHECK-SAME: outs({{[^:]*}} : tensor<1x2x4x4x4xf32>)
func.func @unpool_volume(%v: tensor<1x2x2x2x2xf32>, %i: tensor<1x2x2x2x2xi64>, %y: tensor<1x2x4x4x4xf32>) {
  %r = pool.unpool3d channels_first
    ins(%v, %i : tensor<1x2x2x2x2xf32>, tensor<1x2x2x2x2xi64>) outs(%y : tensor<1x2x4x4x4xf32>) -> tensor<1x2x4x4x4xf32>
  return
}

// CHECK-LABEL: @output_size(
// CHECK: kernel = 3 stride = 2 dilation = 4 pad_begin = 1 pad_end = 0 rounding = ceil
// CHECK: kernel = 3 stride = 2 auto_pad = same_upper
func.func @output_size(%n: index) {
  %a = pool.output_size %n rounding = ceil kernel = 3 stride = 2 dilation = 4 pad_begin = 1 pad_end = 0
  %b = pool.output_size %n kernel = 3 stride = 2 auto_pad = same_upper
  return
}

// A NaN with a sign or a payload has no spelling as a clause.
// CHECK-LABEL: @numbers_at_the_edge(
// CHECK: empty_value = -9223372036854775808 ins
// CHECK: {empty_value = 0xFFF8000000000001 : f64} ins
func.func @numbers_at_the_edge(%x: memref<1x2x2x1xf32>, %y: memref<1x1x1x1xf32>) {
  pool.adaptive_pool2d max channels_last empty_value = -9223372036854775808
    ins(%x : memref<1x2x2x1xf32>) outs(%y : memref<1x1x1x1xf32>)
  pool.adaptive_pool2d max channels_last {empty_value = 0xFFF8000000000001 : f64}
    ins(%x : memref<1x2x2x1xf32>) outs(%y : memref<1x1x1x1xf32>)
  return
}
