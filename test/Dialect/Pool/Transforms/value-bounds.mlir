// RUN: pool-opt %s --pass-pipeline="builtin.module(func.func(affine-simplify-min-max,canonicalize))" | FileCheck %s

// An input of at most 112 gives at most 56 windows.
// CHECK-LABEL: @bounded
// CHECK: %[[SIZE:.*]] = pool.output_size
// CHECK-NEXT: %[[LESS:.*]] = affine.min {{.*}}%[[SIZE]]
// CHECK-NEXT: return %[[SIZE]], %[[LESS]]
func.func @bounded(%any: index) -> (index, index) {
  %input = affine.min affine_map<()[n] -> (n, 112)>()[%any]
  %size = pool.output_size %input kernel = 3 stride = 2 pad_begin = 1 pad_end = 1
  %same = affine.min affine_map<()[n] -> (n, 56)>()[%size]
  %less = affine.min affine_map<()[n] -> (n, 55)>()[%size]
  return %same, %less : index, index
}

// CHECK-LABEL: @shrinks
// CHECK: %[[SIZE:.*]] = pool.output_size
// CHECK-NEXT: return %[[SIZE]]
func.func @shrinks(%any: index) -> index {
  %input = affine.max affine_map<()[n] -> (n, 2)>()[%any]
  %size = pool.output_size %input kernel = 2 stride = 2
  %least = affine.min affine_map<()[m, n] -> (m, n)>()[%input, %size]
  return %least : index
}

// Where no window fits, the size is 0 and not the formula's negative number.
// CHECK-LABEL: @too_short
// CHECK: %[[SIZE:.*]] = pool.output_size
// CHECK-NEXT: %[[LEAST:.*]] = affine.min
// CHECK-NEXT: return %[[LEAST]]
func.func @too_short(%any: index) -> index {
  %input = affine.max affine_map<()[n] -> (n, 1)>()[%any]
  %size = pool.output_size %input kernel = 9 stride = 1
  %least = affine.min affine_map<()[m, n] -> (m - 8, n)>()[%input, %size]
  return %least : index
}
