// RUN: pool-opt %s --allow-unregistered-dialect --convert-torch-to-pool=remarks --verify-diagnostics \
// RUN:   | FileCheck %s --implicit-check-not=_pool --implicit-check-not=ListConstruct
// RUN: pool-opt %s --allow-unregistered-dialect --mlir-print-op-generic \
// RUN:   | pool-opt --allow-unregistered-dialect --pool-import-network | FileCheck %s

!x = !torch.vtensor<[2,3,8,9],f32>
!y = !torch.vtensor<[2,3,5,5],f32>
!i = !torch.vtensor<[2,3,5,5],si64>
!l = !torch.list<int>

// Pool ops hand their tensors to each other without a cast, and the ReLU stays.
// CHECK-LABEL: @there_and_back
// CHECK: %[[RELU:.*]] = "torch.aten.relu"
// CHECK: %[[X:.*]] = "torch_c.to_builtin_tensor"(%[[RELU]])
// CHECK: %[[Y:.*]]:2 = pool.pool2d max channels_first kernel = [3, 3] strides = [2, 2] pad_begin = [1, 1] pad_end = [1, 1] rounding = ceil ins(%[[X]]
// CHECK: %[[UP:.*]] = pool.unpool2d channels_first ins(%[[Y]]#0, %[[Y]]#1
// CHECK: "torch_c.from_builtin_tensor"(%[[UP]])
// CHECK: pool.pool2d_grad max {{.*}} ins(%[[Y]]#0 : {{.*}}) indices(%[[Y]]#1
func.func @there_and_back(%in: !x) -> (!x, !x) {
  %int1 = torch.constant.int 1
  %int2 = torch.constant.int 2
  %int3 = torch.constant.int 3
  %int8 = torch.constant.int 8
  %int9 = torch.constant.int 9
  %true = torch.constant.bool true
  %ones = torch.prim.ListConstruct %int1 : (!torch.int) -> !l
  %twos = torch.prim.ListConstruct %int2, %int2 : (!torch.int, !torch.int) -> !l
  %threes = torch.prim.ListConstruct %int3 : (!torch.int) -> !l
  %sizes = torch.prim.ListConstruct %int8, %int9 : (!torch.int, !torch.int) -> !l
  %x = torch.aten.relu %in : !x -> !x
  %y, %i = torch.aten.max_pool2d_with_indices %x, %threes, %twos, %ones, %ones, %true : !x, !l, !l, !l, !l, !torch.bool -> !y, !i
  %up = torch.aten.max_unpool2d %y, %i, %sizes : !y, !i, !l -> !x
  %dx = torch.aten.max_pool2d_with_indices_backward %y, %x, %threes, %twos, %ones, %ones, %true, %i : !y, !x, !l, !l, !l, !l, !torch.bool, !i -> !x
  return %up, %dx : !x, !x
}

// CHECK-LABEL: @wrapped
// CHECK: pool.adaptive_pool2d_grad max channels_first
func.func @wrapped(%dy: !y, %x: !x, %i: !i) -> !x {
  %dx = torch.operator "torch.aten.adaptive_max_pool2d_backward"(%dy, %x, %i) : (!y, !x, !i) -> !x
  return %dx : !x
}

// No stride is the kernel, and a row without a batch is an image too.
// CHECK-LABEL: @row
// CHECK: pool.output_size %{{.*}} kernel = 4 stride = 4 pad_begin = 1 pad_end = 1
// CHECK: pool.pool2d avg channels_first kernel = [1, 4] strides = [1, 4] pad_begin = [0, 1] pad_end = [0, 1] divisor = padded ins(%{{.*}} : tensor<1x3x1x?xf16>)
// CHECK: "torch.bind_symbolic_shape"
func.func @row(%x: !torch.vtensor<[3,?],f16>) -> !torch.vtensor<[3,?],f16> {
  %s = torch.symbolic_int "s0" {min_val = 2, max_val = 99} : !torch.int
  %int1 = torch.constant.int 1
  %int4 = torch.constant.int 4
  %false = torch.constant.bool false
  %true = torch.constant.bool true
  %kernel = torch.prim.ListConstruct %int4 : (!torch.int) -> !l
  %stride = torch.prim.ListConstruct  : () -> !l
  %pad = torch.prim.ListConstruct %int1 : (!torch.int) -> !l
  %y = torch.aten.avg_pool1d %x, %kernel, %stride, %pad, %false, %true : !torch.vtensor<[3,?],f16>, !l, !l, !l, !torch.bool, !torch.bool -> !torch.vtensor<[3,?],f16>
  torch.bind_symbolic_shape %y, [%s], affine_map<()[s0] -> (3, s0)> : !torch.vtensor<[3,?],f16>
  torch.runtime.assert %true, "holds"
  return %y : !torch.vtensor<[3,?],f16>
}

// Indices that nothing reads are not computed.
// CHECK-LABEL: @bytes
// CHECK: pool.adaptive_pool2d max channels_first unsigned ins(%{{.*}}) outs(%{{[0-9]+}} : tensor<2x3x5x5xi8>)
func.func @bytes(%x: !torch.vtensor<[2,3,8,9],ui8>) -> !torch.vtensor<[2,3,5,5],ui8> {
  %int5 = torch.constant.int 5
  %sizes = torch.prim.ListConstruct %int5, %int5 : (!torch.int, !torch.int) -> !l
  %y, %i = torch.aten.adaptive_max_pool2d %x, %sizes : !torch.vtensor<[2,3,8,9],ui8>, !l -> !torch.vtensor<[2,3,5,5],ui8>, !i
  return %y : !torch.vtensor<[2,3,5,5],ui8>
}

// CHECK-LABEL: @norm
// CHECK: pool.pool2d lp channels_first kernel = [8, 9] {{.*}}p = 3
func.func @norm(%x: !x) -> !torch.vtensor<[2,3],f32> {
  %int-1 = torch.constant.int -1
  %int2 = torch.constant.int 2
  %float3.000000e00 = torch.constant.float 3.000000e+00
  %false = torch.constant.bool false
  %none = torch.constant.none
  %dims = torch.prim.ListConstruct %int2, %int-1 : (!torch.int, !torch.int) -> !l
  %y = torch.aten.linalg_vector_norm %x, %float3.000000e00, %dims, %false, %none : !x, !torch.float, !l, !torch.bool, !torch.none -> !torch.vtensor<[2,3],f32>
  return %y : !torch.vtensor<[2,3],f32>
}

// A sum of means is neither one sum nor one mean.
// CHECK-LABEL: @sum_of_means
// CHECK: "torch.prim.ListConstruct"
// CHECK: pool.pool3d avg channels_first kernel = [1, 8, 9] strides = [1, 1, 1] ins(
// CHECK: "torch.aten.sum.dim_IntList"
func.func @sum_of_means(%x: !torch.vtensor<[2,3,4,8,9],f32>) -> !torch.vtensor<[2,3],f32> {
  %int2 = torch.constant.int 2
  %int3 = torch.constant.int 3
  %int4 = torch.constant.int 4
  %false = torch.constant.bool false
  %none = torch.constant.none
  %plane = torch.prim.ListConstruct %int3, %int4 : (!torch.int, !torch.int) -> !l
  %depth = torch.prim.ListConstruct %int2 : (!torch.int) -> !l
  %means = torch.aten.mean.dim %x, %plane, %false, %none : !torch.vtensor<[2,3,4,8,9],f32>, !l, !torch.bool, !torch.none -> !torch.vtensor<[2,3,4],f32>
  // expected-remark @below {{not an image's spatial axes}}
  %y = torch.aten.sum.dim_IntList %means, %depth, %false, %none : !torch.vtensor<[2,3,4],f32>, !l, !torch.bool, !torch.none -> !torch.vtensor<[2,3],f32>
  return %y : !torch.vtensor<[2,3],f32>
}
