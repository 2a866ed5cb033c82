// RUN: pool-opt %s --convert-linalg-to-pool=remarks --verify-diagnostics | FileCheck %s

!x = tensor<1x2x4xf32>
!padded = tensor<1x2x6xf32>
!y = tensor<1x2x2xf32>
!k = tensor<3xf32>
#each = {indexing_maps = [affine_map<(n, c, w) -> (n, c, w)>], iterator_types = ["parallel", "parallel", "parallel"]}

// CHECK-LABEL: @divisors_by_position
// CHECK: pool.pool2d avg {{.*}} pad_begin = [0, 1] pad_end = [0, 1] ins
// CHECK: pool.pool2d avg {{.*}} pad_begin = [0, 1] pad_end = [0, 1] divisor = 1 ins
// CHECK: arith.divf
// CHECK-NOT: arith.divf
func.func @divisors_by_position(%x: !x, %k: !k) -> (!x, !x) {
  %zero = arith.constant 0.0 : f32
  %start = arith.constant dense<0.0> : !x
  %p = tensor.pad %x low[0, 0, 1] high[0, 0, 1] {
  ^bb0(%n: index, %c: index, %w: index):
    tensor.yield %zero : f32
  } : !x to !padded
  %sum = linalg.pooling_ncw_sum ins(%p, %k : !padded, !k) outs(%start : !x) -> !x
  %valid = linalg.generic #each outs(%sum : !x) {
  ^bb0(%each: f32):
    %w = linalg.index 2 : index
    %inner = affine.apply affine_map<(w) -> (2 + (w mod 3 + 2) floordiv 3)>(%w)
    %count = arith.index_cast %inner : index to i32
    %real = arith.sitofp %count : i32 to f32
    %mean = arith.divf %each, %real : f32
    linalg.yield %mean : f32
  } -> !x
  %again = linalg.pooling_ncw_sum ins(%p, %k : !padded, !k) outs(%start : !x) -> !x
  %nearly = arith.constant dense<[[[2.0, 3.0, 3.0, 2.0], [2.0, 3.0, 2.0, 2.0]]]> : !x
  // expected-remark @below {{the divisor stays beside the pool op}}
  %other = arith.divf %again, %nearly : !x
  return %valid, %other : !x, !x
}

// CHECK-LABEL: @norm
// CHECK-NOT: math.
// CHECK: pool.pool2d lp {{.*}} p = 3.0
// CHECK-NOT: math.
func.func @norm(%x: !x, %k: !k) -> !y {
  %three = arith.constant dense<3.0> : !x
  %third = arith.constant dense<0.333333343> : !y
  %start = arith.constant dense<0.0> : !y
  %a = math.absf %x : !x
  %b = math.powf %a, %three : !x
  %c = linalg.pooling_ncw_sum ins(%b, %k : !x, !k) outs(%start : !y) -> !y
  %y = math.powf %c, %third : !y
  return %y : !y
}

// CHECK-LABEL: @odd_power_without_abs_and_wrong_root
// CHECK-NOT: pool.pool2d lp
// CHECK: return
func.func @odd_power_without_abs_and_wrong_root(%x: !x, %k: !k) -> (!y, !y) {
  %three = arith.constant dense<3.0> : !x
  %third = arith.constant dense<0.333333343> : !y
  %start = arith.constant dense<0.0> : !y
  %cubes = math.powf %x, %three : !x
  %a = linalg.pooling_ncw_sum ins(%cubes, %k : !x, !k) outs(%start : !y) -> !y
  %y = math.powf %a, %third : !y
  %squares = arith.mulf %x, %x : !x
  %b = linalg.pooling_ncw_sum ins(%squares, %k : !x, !k) outs(%start : !y) -> !y
  %z = math.powf %b, %third : !y
  return %y, %z : !y, !y
}

// The choice agrees with the root for every sum above 0, but loses NaN.
// CHECK-LABEL: @root_that_loses_nan
// CHECK-NOT: pool.pool2d lp
// CHECK: arith.select
func.func @root_that_loses_nan(%x: !x, %k: !k) -> !y {
  %zero = arith.constant dense<0.0> : !y
  %squares = arith.mulf %x, %x : !x
  %sum = linalg.pooling_ncw_sum ins(%squares, %k : !x, !k) outs(%zero : !y) -> !y
  %positive = arith.cmpf ogt, %sum, %zero : !y
  %kept = arith.select %positive, %sum, %zero : tensor<1x2x2xi1>, !y
  %y = math.sqrt %kept : !y
  return %y : !y
}

// The choice keeps every element but 0 and NaN.
// CHECK-LABEL: @choice_before_a_sum
// CHECK: arith.select
// CHECK: pool.pool2d avg
func.func @choice_before_a_sum(%x: !x, %k: !k) -> !y {
  %zero = arith.constant dense<0.0> : !x
  %start = arith.constant dense<0.0> : !y
  %size = math.absf %x : !x
  %positive = arith.cmpf ogt, %size, %zero : !x
  %kept = arith.select %positive, %x, %zero : tensor<1x2x4xi1>, !x
  %y = linalg.pooling_ncw_sum ins(%kept, %k : !x, !k) outs(%start : !y) -> !y
  return %y : !y
}

// CHECK-LABEL: @dynamic_size_needs_no_slice
// CHECK-NOT: tensor.extract_slice
// CHECK: pool.pool2d max {{.*}} pad_end = [0, 1] ins
// CHECK-NOT: tensor.extract_slice
func.func @dynamic_size_needs_no_slice(%x: tensor<1x2x?xf32>, %k: tensor<1xf32>) -> tensor<1x2x?xf32> {
  %lowest = arith.constant 0xFF800000 : f32
  %two = arith.constant 2 : index
  %p = tensor.pad %x low[0, 0, 0] high[0, 0, 4] {
  ^bb0(%n: index, %c: index, %w: index):
    tensor.yield %lowest : f32
  } : tensor<1x2x?xf32> to tensor<1x2x?xf32>
  %width = tensor.dim %x, %two : tensor<1x2x?xf32>
  %outputs = affine.apply affine_map<()[w] -> ((w - 1) ceildiv 2 + 1)>()[%width]
  %empty = tensor.empty(%outputs) : tensor<1x2x?xf32>
  %start = linalg.fill ins(%lowest : f32) outs(%empty : tensor<1x2x?xf32>) -> tensor<1x2x?xf32>
  %y = linalg.pooling_ncw_max {strides = dense<2> : vector<1xi64>}
    ins(%p, %k : tensor<1x2x?xf32>, tensor<1xf32>) outs(%start : tensor<1x2x?xf32>) -> tensor<1x2x?xf32>
  return %y : tensor<1x2x?xf32>
}
