// A kernel of the image's own dynamic size is a global pooling, unless it is padded.

// RUN: pool-opt %s --allow-unregistered-dialect --convert-torch-to-pool | FileCheck %s

!x = !torch.vtensor<[2,3,?,?],f32>
!y = !torch.vtensor<[2,3,1,1],f32>
!l = !torch.list<int>

// CHECK-LABEL: @whole
// CHECK: pool.adaptive_pool2d avg
// CHECK-NOT: = pool.
// CHECK: torch.aten.avg_pool2d
func.func @whole(%x: !x) -> (!y, !y) {
  %int0 = torch.constant.int 0
  %int1 = torch.constant.int 1
  %int2 = torch.constant.int 2
  %int3 = torch.constant.int 3
  %true = torch.constant.bool true
  %false = torch.constant.bool false
  %none = torch.constant.none
  %height = torch.aten.size.int %x, %int2 : !x, !torch.int -> !torch.int
  %width = torch.aten.size.int %x, %int3 : !x, !torch.int -> !torch.int
  %sizes = torch.prim.ListConstruct %height, %width : (!torch.int, !torch.int) -> !l
  %zeros = torch.prim.ListConstruct %int0, %int0 : (!torch.int, !torch.int) -> !l
  %pads = torch.prim.ListConstruct %int0, %int1 : (!torch.int, !torch.int) -> !l
  %mean = torch.aten.avg_pool2d %x, %sizes, %sizes, %zeros, %false, %true, %none : !x, !l, !l, !l, !torch.bool, !torch.bool, !torch.none -> !y
  %padded = torch.aten.avg_pool2d %x, %sizes, %sizes, %pads, %false, %true, %none : !x, !l, !l, !l, !torch.bool, !torch.bool, !torch.none -> !y
  return %mean, %padded : !y, !y
}
