//===- View.cpp - An operand as a flat run of elements --------------------===//

#include "Kernels/Nest/View.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace poolir {

Index View::end(ArrayRef<Index> sizes, const Index &planeSize) const {
  auto last =
      llvm::map_to_vector<2>(sizes, [](const Index &size) { return size - 1; });
  return at(last, {}) + planeSize;
}

Index View::at(ArrayRef<Index> outer, ArrayRef<Index> position) const {
  Index sum = offset;
  for (auto [index, stride] : llvm::zip_equal(outer, outerStrides))
    sum = sum + index * stride;
  for (auto [index, stride] : llvm::zip(position, axisStrides))
    sum = sum + index * stride;
  return sum;
}

/// Sorts the strides of all dimensions into those of `view`.
static void assignStrides(View &view, const PoolSpec &spec,
                          ArrayRef<Index> strides) {
  view.outerStrides.assign(strides.take_front(spec.firstSpatialDim()));
  view.axisStrides.assign(
      strides.slice(spec.firstSpatialDim(), spec.spatialRank));
  if (spec.layout != Layout::ChannelsFirst)
    view.innerStride = strides.back();
}

View View::ofCoordinate(const PoolSpec &spec, unsigned dim) {
  SmallVector<Index> strides(spec.rank());
  strides[dim] = 1;
  View view;
  assignStrides(view, spec, strides);
  return view;
}

View View::acrossPlanes() const {
  View view = *this;
  view.innerStride = outerStrides.back();
  return view;
}

View View::of(Emitter &b, const PoolSpec &spec, Value memref, AffineMap map) {
  if (!memref)
    return {};
  auto type = cast<MemRefType>(memref.getType());
  SmallVector<Index> sizes = sizesOf(b, memref), strides;
  View view;
  if (type.getLayout().isIdentity()) {
    for (size_t dim = 0; dim < sizes.size(); ++dim)
      strides.push_back(productOf(ArrayRef(sizes).drop_front(dim + 1)));
  } else {
    auto metadata = memref::ExtractStridedMetadataOp::create(b, memref);
    auto known = [&](int64_t constant, Value value) {
      return ShapedType::isStatic(constant) ? Index(constant) : Index(b, value);
    };
    auto [staticStrides, staticOffset] = type.getStridesAndOffset();
    view.offset = known(staticOffset, metadata.getOffset());
    for (auto [constant, value] :
         llvm::zip_equal(staticStrides, metadata.getStrides()))
      strides.push_back(known(constant, value));
  }
  Index extent = view.offset + 1;
  for (auto [size, stride] : llvm::zip_equal(sizes, strides))
    extent = extent + (size - 1) * stride;
  extent = maxOf(extent, 0);
  OpFoldResult size = extent.isConstant()
                          ? OpFoldResult(b.getIndexAttr(extent.low()))
                          : extent.value(b);
  view.flat = memref::ReinterpretCastOp::create(
      b,
      MemRefType::get(extent.isConstant() ? extent.low() : ShapedType::kDynamic,
                      type.getElementType(), AffineMap(),
                      type.getMemorySpace()),
      memref, b.getIndexAttr(0), size, {b.getIndexAttr(1)});
  // MLIR packs a vector of i1 into bits, but gives each i1 of a memref a byte.
  if (type.getElementType().isInteger(1))
    view.flat =
        UnrealizedConversionCastOp::create(
            b, Type(cast<MemRefType>(view.flat.getType()).clone(b.getI8Type())),
            view.flat)
            .getResult(0);
  view.isFull = !map;
  if (map) {
    SmallVector<Index> own =
        std::exchange(strides, SmallVector<Index>(spec.rank()));
    for (auto [stride, result] : llvm::zip_equal(own, map.getResults()))
      if (auto dim = dyn_cast<AffineDimExpr>(result))
        strides[dim.getPosition()] = strides[dim.getPosition()] + stride;
  }
  assignStrides(view, spec, strides);
  return view;
}

} // namespace poolir
