// RUN: pool-opt %s --allow-unregistered-dialect --convert-torch-to-pool=remarks --verify-diagnostics > %t
// RUN: pool-opt %s --allow-unregistered-dialect | diff - %t

!x = !torch.vtensor<[2,3,8,8],f32>
!y = !torch.vtensor<[2,3,4,4],f32>
!i = !torch.vtensor<[2,3,4,4],si64>
!l = !torch.list<int>

func.func @left(%x: !x, %i: !i, %n: !torch.int, %any: !torch.vtensor, %long: !torch.vtensor<[2,3,8,8],si64>) {
  %int0 = torch.constant.int 0
  %int1 = torch.constant.int 1
  %int2 = torch.constant.int 2
  %false = torch.constant.bool false
  %none = torch.constant.none
  %zeros = torch.prim.ListConstruct %int0 : (!torch.int) -> !l
  %ones = torch.prim.ListConstruct %int1 : (!torch.int) -> !l
  %twos = torch.prim.ListConstruct %int2 : (!torch.int) -> !l
  %given = torch.prim.ListConstruct %n : (!torch.int) -> !l
  // expected-remark @below {{the window's parameters are not constants}}
  %0 = torch.aten.max_pool2d %x, %given, %twos, %zeros, %ones, %false : !x, !l, !l, !l, !l, !torch.bool -> !y
  // expected-remark @below {{the window is empty or too large}}
  %1 = torch.aten.max_pool2d %x, %zeros, %twos, %zeros, %ones, %false : !x, !l, !l, !l, !l, !torch.bool -> !y
  // expected-remark @below {{expected a destination of shape 2x3x4x4, found 2x3x8x8}}
  %2 = torch.aten.max_pool2d %x, %twos, %twos, %zeros, %ones, %false : !x, !l, !l, !l, !l, !torch.bool -> !x
  // expected-remark @below {{with a known rank}}
  %3 = torch.aten.max_pool2d %any, %twos, %twos, %zeros, %ones, %false : !torch.vtensor, !l, !l, !l, !l, !torch.bool -> !y
  // expected-remark @below {{malformed}}
  %4 = torch.aten.max_pool2d %x, %twos : !x, !l -> !y
  // expected-remark @below {{PyTorch truncates an average of integers}}
  %5 = torch.aten.avg_pool2d %long, %twos, %twos, %zeros, %false, %false, %none : !torch.vtensor<[2,3,8,8],si64>, !l, !l, !l, !torch.bool, !torch.bool, !torch.none -> !i
  // expected-remark @below {{the divisor is not a constant}}
  %6 = torch.aten.avg_pool2d %x, %twos, %twos, %zeros, %false, %false, %n : !x, !l, !l, !l, !torch.bool, !torch.bool, !torch.int -> !y
  // expected-remark @below {{the result type does not follow from the input}}
  %7 = torch.aten.adaptive_avg_pool2d %x, %twos : !x, !l -> !y
  // expected-remark @below {{no pool op computes it}}
  %8:2 = torch.operator "torch.aten.fractional_max_pool2d"(%x, %twos, %twos, %x) : (!x, !l, !l, !x) -> (!y, !i)
  // expected-remark @below {{--convert-torch-onnx-to-torch}}
  %9 = torch.operator "onnx.MaxPool"(%x) {torch.onnx.kernel_shape = [2 : si64, 2 : si64]} : (!x) -> !y
  // expected-remark @below {{not an image's spatial axes}}
  %10 = torch.aten.mean.dim %x, %ones, %false, %none : !x, !l, !torch.bool, !torch.none -> !torch.vtensor<[2,8,8],f32>
  return
}

// A layer norm is no pooling, and gets no remark.
func.func @layer_norm(%x: !torch.vtensor<[2,8,8],f32>) -> !torch.vtensor<[2,8,8],f32> {
  %int1 = torch.constant.int 1
  %int2 = torch.constant.int 2
  %true = torch.constant.bool true
  %none = torch.constant.none
  %dims = torch.prim.ListConstruct %int1, %int2 : (!torch.int, !torch.int) -> !l
  %mean = torch.aten.mean.dim %x, %dims, %true, %none : !torch.vtensor<[2,8,8],f32>, !l, !torch.bool, !torch.none -> !torch.vtensor<[2,1,1],f32>
  %y = torch.aten.sub.Tensor %x, %mean, %int1 : !torch.vtensor<[2,8,8],f32>, !torch.vtensor<[2,1,1],f32>, !torch.int -> !torch.vtensor<[2,8,8],f32>
  return %y : !torch.vtensor<[2,8,8],f32>
}
