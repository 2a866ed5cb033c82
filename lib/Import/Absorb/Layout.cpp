//===- Layout.cpp - Any tensor as an image --------------------------------===//
//
// The dimensions before the first that has windows are a batch, and those after
// the last are channels. A row is an image of height 1.
//
//===----------------------------------------------------------------------===//

#include "Import/Absorb/Layout.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace poolir::import {

/// Groups the dimensions of a tensor whose spatial ones are `first` to `last`.
static ImageLayout group(PoolSpec spec, int rank, int first, int last) {
  bool hasImageRank = rank == 4 || rank == 5;
  bool hasChannelsLast = last < rank - 1;
  spec.layout = hasChannelsLast ? Layout::ChannelsLast : Layout::ChannelsFirst;
  if (hasImageRank && first >= int(spec.firstSpatialDim())) {
    spec.spatialRank = rank - 2;
    return {spec, identityDims(rank)};
  }
  spec.spatialRank = std::max(last - first + 1, 2);
  int lastSpatial = int(spec.firstSpatialDim() + spec.spatialRank) - 1;
  Dims groups;
  for (int dim = 0; dim < rank; ++dim) {
    if (dim >= first)
      groups.push_back(lastSpatial + std::min(dim - last, 1));
    else
      groups.push_back(!hasChannelsLast && dim == first - 1);
  }
  return {spec, groups};
}

/// Whether `axis` is pooled to one element, from all that it has.
static bool takesAll(const Axis &axis, int64_t size) {
  return axis.isWhole || (axis.window.kernel == size && axis.outputs == 1 &&
                          axis.window.dilation == 1 &&
                          axis.window.padBegin == 0 && axis.window.padEnd == 0);
}

OrRefusal<ImageLayout> chooseLayout(const Pooling &pooling) {
  constexpr int kMaxSpatialRank = 3;
  const View &input = pooling.input;
  int rank = int(input.axes.size()), first = rank - 1, last = -1;
  bool isAdaptive = false, slides = false;
  SizeRule rule = SizeRule::Floor;
  for (auto [number, axis] : llvm::enumerate(pooling.axes)) {
    int dim = input.dimOf(number);
    if (dim == kNoDim && !axis.isWhole && !axis.isTrivial())
      return Refusal{"a window lies along a dimension that the input lacks"};
    if (dim == kNoDim || !axis.isSpatial)
      continue;
    first = std::min(first, dim);
    last = std::max(last, dim);
    int64_t size = input.sizeOf(number);
    isAdaptive |= axis.isWhole && ShapedType::isDynamic(size);
    slides |= !takesAll(axis, size) && (!axis.isTrivial() || axis.hasSurplus);
    rule = axis.isWhole ? rule : axis.window.rule;
  }
  if (rank == 0)
    return Refusal{"the input is a scalar"};
  if (isAdaptive && slides)
    return Refusal{"the kernel's size is dynamic"};
  last = std::max(first, last);
  if (last - first >= kMaxSpatialRank)
    return Refusal{
        "the windows do not lie within three neighbouring dimensions"};

  ImageLayout layout = group(pooling.spec, rank, first, last);
  if (isAdaptive)
    return layout;
  SmallVector<Window, 3> &windows = layout.spec.windows;
  windows.assign(layout.spec.spatialRank, Window());
  for (auto [number, size, group] :
       llvm::zip(input.axes, shapeOf(input.tensor), layout.groups)) {
    std::optional<unsigned> spatial = layout.spec.axisOf(group);
    if (!spatial || number == kNoDim)
      continue;
    const Axis &axis = pooling.axes[number];
    windows[*spatial] = axis.isWhole ? Window{size} : axis.window;
  }
  for (Window &window : windows) {
    window.rule = rule;
    window.padBegin = maxOf(window.padBegin, 0);
  }
  return layout;
}

/// The dimensions of `own` in each group that `other` has too. The rest join
/// a neighbour.
static SmallVector<ReassociationIndices> associate(ArrayRef<int> own,
                                                   ArrayRef<int> other) {
  SmallVector<ReassociationIndices> groups;
  ReassociationIndices waiting;
  int current = kNoDim;
  for (auto [dim, group] : llvm::enumerate(own)) {
    waiting.push_back(dim);
    if (group == kNoDim || !llvm::is_contained(other, group))
      continue;
    if (std::exchange(current, group) != group)
      groups.emplace_back();
    groups.back().append(waiting);
    waiting.clear();
  }
  if (!groups.empty())
    groups.back().append(waiting);
  return groups;
}

Value regroup(OpBuilder &builder, Location loc, Value tensor,
              ArrayRef<int> from, ArrayRef<int> to,
              ArrayRef<OpFoldResult> sizes) {
  SmallVector<ReassociationIndices> joined = associate(from, to);
  SmallVector<ReassociationIndices> split = associate(to, from);
  auto isShared = [&](int group) {
    return group != kNoDim && llvm::is_contained(from, group) &&
           llvm::is_contained(to, group);
  };
  if (std::equal(from.begin(), from.end(), to.begin(), to.end(),
                 [&](int a, int b) {
                   return a == b || (!isShared(a) && !isShared(b));
                 }))
    return tensor;
  if (joined.size() < from.size())
    tensor = tensor::CollapseShapeOp::create(builder, loc, tensor, joined);
  if (split.size() == to.size())
    return tensor;
  SmallVector<OpFoldResult> all(sizes);
  unsigned next = 0;
  for (int group : to.drop_front(sizes.size()))
    all.push_back(llvm::is_contained(from, group)
                      ? tensor::getMixedSize(builder, loc, tensor, next++)
                      : builder.getIndexAttr(1));
  Type type = cast<RankedTensorType>(tensor.getType())
                  .clone(decomposeMixedValues(all).first);
  return tensor::ExpandShapeOp::create(builder, loc, type, tensor, split, all);
}

} // namespace poolir::import
