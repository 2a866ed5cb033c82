// RUN: pool-opt %s --allow-unregistered-dialect --convert-torch-to-pool \
// RUN:   | FileCheck %s --implicit-check-not=pad_mode --implicit-check-not=reflection_pad

// A pad becomes the pooling's `pad_mode` only if that changes no result.

!x = !torch.vtensor<[2,3,6],f32>
!padded = !torch.vtensor<[2,3,9],f32>
!y = !torch.vtensor<[2,3,3],f32>
!i = !torch.vtensor<[2,3,3],si64>
!any = !torch.vtensor<[2,3,?],f32>
!l = !torch.list<int>

// Indices count through the padded row, so the pad stays if they are read.
// CHECK-LABEL: @indices
// CHECK: pool.pool2d max {{.*}} pad_begin = [0, 2] pad_end = [0, 1] pad_mode = reflect
// CHECK: "torch.aten.reflection_pad1d"
// CHECK: :2 = pool.pool2d max {{.*}} tensor<2x3x1x9xf32>
func.func @indices(%x: !x) -> (!y, !y, !i) {
  %int0 = torch.constant.int 0
  %int1 = torch.constant.int 1
  %int2 = torch.constant.int 2
  %int3 = torch.constant.int 3
  %false = torch.constant.bool false
  %zero = torch.prim.ListConstruct %int0 : (!torch.int) -> !l
  %one = torch.prim.ListConstruct %int1 : (!torch.int) -> !l
  %three = torch.prim.ListConstruct %int3 : (!torch.int) -> !l
  %pads = torch.prim.ListConstruct %int2, %int1 : (!torch.int, !torch.int) -> !l
  %a = torch.aten.reflection_pad1d %x, %pads : !x, !l -> !padded
  %y, %unread = torch.aten.max_pool1d_with_indices %a, %three, %three, %zero, %one, %false : !padded, !l, !l, !l, !l, !torch.bool -> !y, !i
  %b = torch.aten.reflection_pad1d %x, %pads : !x, !l -> !padded
  %z, %i = torch.aten.max_pool1d_with_indices %b, %three, %three, %zero, %one, %false : !padded, !l, !l, !l, !l, !torch.bool -> !y, !i
  return %y, %z, %i : !y, !y, !i
}

// `ceil` drops a window that starts in the op's own padding, but not one that starts in a padded
// copy. Whether there is such a window depends on the size.
// CHECK-LABEL: @dynamic_size
// CHECK: pool.pool2d avg {{.*}} pad_end = [0, 2] pad_mode = reflect
// CHECK: "torch.aten.reflection_pad1d"
// CHECK: pool.pool2d avg {{.*}} strides = [1, 2] rounding = ceil
func.func @dynamic_size(%x: !any) -> (!any, !any) {
  %int0 = torch.constant.int 0
  %int2 = torch.constant.int 2
  %false = torch.constant.bool false
  %true = torch.constant.bool true
  %zero = torch.prim.ListConstruct %int0 : (!torch.int) -> !l
  %two = torch.prim.ListConstruct %int2 : (!torch.int) -> !l
  %pads = torch.prim.ListConstruct %int0, %int2 : (!torch.int, !torch.int) -> !l
  %a = torch.aten.reflection_pad1d %x, %pads : !any, !l -> !any
  %floor = torch.aten.avg_pool1d %a, %two, %two, %zero, %false, %false : !any, !l, !l, !l, !torch.bool, !torch.bool -> !any
  %b = torch.aten.reflection_pad1d %x, %pads : !any, !l -> !any
  %ceil = torch.aten.avg_pool1d %b, %two, %two, %zero, %true, %false : !any, !l, !l, !l, !torch.bool, !torch.bool -> !any
  return %floor, %ceil : !any, !any
}
