// SegNet's pair of a max pooling and its unpooling, in torch-mlir's torch dialect.
!image = !torch.vtensor<[1,4,8,8],f32>
!pooled = !torch.vtensor<[1,4,4,4],f32>
!indices = !torch.vtensor<[1,4,4,4],si64>
!list = !torch.list<int>

func.func @f(%x: !image) -> !image {
  %int0 = torch.constant.int 0
  %int1 = torch.constant.int 1
  %int2 = torch.constant.int 2
  %int8 = torch.constant.int 8
  %false = torch.constant.bool false
  %pads = torch.prim.ListConstruct %int0, %int0 : (!torch.int, !torch.int) -> !list
  %ones = torch.prim.ListConstruct %int1, %int1 : (!torch.int, !torch.int) -> !list
  %twos = torch.prim.ListConstruct %int2, %int2 : (!torch.int, !torch.int) -> !list
  %sizes = torch.prim.ListConstruct %int8, %int8 : (!torch.int, !torch.int) -> !list
  %relu = torch.aten.relu %x : !image -> !image
  %y, %indices = torch.aten.max_pool2d_with_indices %relu, %twos, %twos, %pads, %ones, %false
    : !image, !list, !list, !list, !list, !torch.bool -> !pooled, !indices
  %up = torch.aten.max_unpool2d %y, %indices, %sizes : !pooled, !indices, !list -> !image
  return %up : !image
}
