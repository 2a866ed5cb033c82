//===- Tile.cpp - One tile of a pooling op --------------------------------===//
//
//
// A tile is the same op on slices, so a spatial axis can be cut only where that
// needs no other pads.
//
//===----------------------------------------------------------------------===//

#include "Tile.h"
#include "RebaseIndices.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace poolir;

using Box = SmallVector<Extent>;

static Box getWholeBox(OpBuilder &builder, Location loc, Value shaped) {
  Box box;
  for (int64_t dim = 0; dim < cast<ShapedType>(shaped.getType()).getRank();
       ++dim)
    box.push_back({builder.getIndexAttr(0),
                   linalg::createFoldedDimOp(builder, loc, shaped, dim)});
  return box;
}

static SmallVector<OpFoldResult> getSizes(ArrayRef<Extent> box) {
  return llvm::map_to_vector<6>(box, [](Extent each) { return each.size; });
}

static Operation *createSlice(OpBuilder &builder, Location loc, Value shaped,
                              ArrayRef<Extent> box) {
  auto offsets =
      llvm::map_to_vector(box, [](Extent each) { return each.offset; });
  SmallVector<OpFoldResult> ones(box.size(), builder.getIndexAttr(1));
  if (isa<TensorType>(shaped.getType()))
    return tensor::ExtractSliceOp::create(builder, loc, shaped, offsets,
                                          getSizes(box), ones);
  return memref::SubViewOp::create(builder, loc, shaped, offsets, getSizes(box),
                                   ones);
}

namespace {
class Tiler {
public:
  Tiler(OpBuilder &builder, PoolingOp op)
      : b(op.getLoc(), builder), op(op), spec(op.getSpec()),
        roles(op.getRoles()),
        isForward(op.getDirection() == Direction::Forward) {}

  FailureOr<TilingResult> tile(ArrayRef<OpFoldResult> offsets,
                               ArrayRef<OpFoldResult> sizes, bool isAnySlice);

private:
  bool canCut(unsigned dim) const;
  void cutForward(unsigned dim, Extent tile);
  void cutBackward(unsigned dim, Extent tile);
  Value createTemporary(Value like, ArrayRef<Extent> box);
  Value rebase(Value indices, Value destination);
  TilingResult createTiledOp();
  void keepOnly(TilingResult &result, ArrayRef<Extent> tile);
  Box &computed() { return isForward ? pooled : image; }

  ImplicitLocOpBuilder b;
  PoolingOp op;
  PoolSpec spec;
  PoolOperands roles;
  bool isForward;
  /// The parts of the operands that the tiled op works on.
  Box image, pooled;
  bool cutsPlane = false;
  /// Whether the tiled op computes more than the tile, into a temporary.
  bool overshoots = false;
};
} // namespace

bool Tiler::canCut(unsigned dim) const {
  if (spec.isAdaptive())
    return false;
  const Window &window = spec.windows[*spec.axisOf(dim)];
  if (window.isSame() || window.padBegin > 0 || window.padEnd > 0)
    return false;
  if (!isForward) {
    // Plane and tensor indices may unpool to any place.
    bool staysInWindow = PoolingOp(op).getDirection() == Direction::Gradient ||
                         spec.indexEncoding == IndexEncoding::Window;
    return staysInWindow && window.rule == SizeRule::Floor;
  }
  int64_t size = cast<ShapedType>(roles.image.getType()).getDimSize(dim);
  return window.rule == SizeRule::Floor ||
         (ShapedType::isStatic(size) &&
          (size - window.span()) % window.stride == 0);
}

void Tiler::cutForward(unsigned dim, Extent tile) {
  const Window &window = spec.windows[*spec.axisOf(dim)];
  AffineExpr x = b.getAffineDimExpr(0);
  pooled[dim] = tile;
  image[dim] = {
      affine::makeComposedFoldedAffineApply(b, b.getLoc(), x * window.stride,
                                            {tile.offset}),
      affine::makeComposedFoldedAffineApply(
          b, b.getLoc(), (x - 1) * window.stride + window.span(), {tile.size})};
}

/// Takes every window that reaches the tile, and at least one, with the largest
/// part of the image that has just those windows.
void Tiler::cutBackward(unsigned dim, Extent tile) {
  const Window &window = spec.windows[*spec.axisOf(dim)];
  int64_t stride = window.stride, span = window.span();
  AffineExpr x, y, z;
  bindDims(b.getContext(), x, y, z);
  auto least = [&](ArrayRef<AffineExpr> results, ArrayRef<OpFoldResult> xyz) {
    return affine::makeComposedFoldedAffineMin(
        b, b.getLoc(), AffineMap::get(xyz.size(), 0, results, b.getContext()),
        xyz);
  };
  OpFoldResult reaching = affine::makeComposedFoldedAffineMax(
      b, b.getLoc(),
      AffineMap::get(1, 0, {(x - (span - 1)).floorDiv(stride), x * 0},
                     b.getContext()),
      {tile.offset});
  OpFoldResult first = least({x, y - 1}, {reaching, pooled[dim].size});
  OpFoldResult end = least({(x + y - 1).floorDiv(stride) + 1, z},
                           {tile.offset, tile.size, pooled[dim].size});
  pooled[dim] = {first, least({x - y}, {end, first})};
  image[dim] = {least({x * stride}, {first}),
                least({(x - y) * stride + (span - 1), z - y * stride},
                      {end, first, image[dim].size})};
  overshoots = true;
}

Value Tiler::createTemporary(Value like, ArrayRef<Extent> box) {
  Type element = getElementTypeOrSelf(like);
  if (isa<TensorType>(like.getType()))
    return tensor::EmptyOp::create(b, getSizes(box), element);
  return memref::AllocOp::create(b, getSizes(box), element);
}

/// I2: the tiled op counts its indices within its own slice of the image.
Value Tiler::rebase(Value indices, Value destination) {
  Box whole = getWholeBox(b, b.getLoc(), roles.image);
  ArrayRef<Extent> from = image, to = whole;
  if (spec.indexEncoding == IndexEncoding::Plane) {
    from = from.slice(spec.firstSpatialDim(), spec.spatialRank);
    to = to.slice(spec.firstSpatialDim(), spec.spatialRank);
  }
  if (!isForward)
    std::swap(from, to);
  return rebaseIndices(b, b.getLoc(), indices, destination, from, to);
}

TilingResult Tiler::createTiledOp() {
  TilingResult result;
  auto slice = [&](Value operand, ArrayRef<Extent> box, bool isDestination) {
    if (!operand)
      return operand;
    if (isDestination && overshoots)
      return createTemporary(operand, box);
    result.generatedSlices.push_back(createSlice(b, b.getLoc(), operand, box));
    return Value(result.generatedSlices.back()->getResult(0));
  };
  PoolOperands parts{slice(roles.image, image, !isForward),
                     slice(roles.pooled, pooled, isForward),
                     slice(roles.indices, pooled, isForward),
                     slice(roles.savedInput, image, false)};
  bool rebases = roles.indices &&
                 (spec.indexEncoding == IndexEncoding::Tensor ||
                  (spec.indexEncoding == IndexEncoding::Plane && cutsPlane));
  if (rebases && !isForward)
    parts.indices =
        rebase(parts.indices, createTemporary(roles.indices, pooled));

  PoolingOp tiled =
      createPoolingOp(b, b.getLoc(), op.getDirection(), spec, parts);
  tiled->setDiscardableAttrs(op->getDiscardableAttrDictionary());
  result.tiledOps = {tiled};
  result.tiledValues = tiled->getResults();
  bool onTensors = !result.tiledValues.empty();
  if (rebases && isForward) {
    Value &indices = onTensors ? result.tiledValues[1] : parts.indices;
    indices = rebase(indices, indices);
  } else if (rebases && !onTensors) {
    memref::DeallocOp::create(b, parts.indices);
  }
  return result;
}

/// Takes `tile` out of the temporaries that an overshooting op wrote.
void Tiler::keepOnly(TilingResult &result, ArrayRef<Extent> tile) {
  Box wanted;
  AffineExpr difference = b.getAffineDimExpr(0) - b.getAffineDimExpr(1);
  for (auto [part, whole] : llvm::zip_equal(tile, computed()))
    wanted.push_back(
        {affine::makeComposedFoldedAffineApply(b, b.getLoc(), difference,
                                               {part.offset, whole.offset}),
         part.size});
  for (Value &value : result.tiledValues)
    value = createSlice(b, b.getLoc(), value, wanted)->getResult(0);
  if (!op.hasPureBufferSemantics())
    return;
  auto tiled = cast<PoolingOp>(result.tiledOps.front());
  for (auto [temporary, destination] :
       llvm::zip_equal(tiled.getDpsInits(), op.getDpsInits())) {
    Value from = createSlice(b, b.getLoc(), temporary, wanted)->getResult(0);
    Value to = createSlice(b, b.getLoc(), destination, tile)->getResult(0);
    memref::CopyOp::create(b, from, to);
    memref::DeallocOp::create(b, temporary);
  }
}

FailureOr<TilingResult> Tiler::tile(ArrayRef<OpFoldResult> offsets,
                                    ArrayRef<OpFoldResult> sizes,
                                    bool isAnySlice) {
  // No slice of an empty array is valid.
  for (Type type : op->getOperandTypes())
    if (llvm::is_contained(cast<ShapedType>(type).getShape(), 0))
      return failure();
  auto destination = cast<ShapedType>(op.getDpsInits().front().getType());
  auto isWhole = [&](unsigned dim) {
    return isConstantIntValue(sizes[dim], destination.getDimSize(dim)) ||
           (!isAnySlice && isZeroInteger(offsets[dim]) &&
            !getConstantIntValue(sizes[dim]));
  };
  for (unsigned dim = 0; dim < spec.rank(); ++dim)
    if (spec.axisOf(dim) && !isWhole(dim) && !canCut(dim) &&
        !isZeroInteger(offsets[dim]))
      return failure();

  image = getWholeBox(b, b.getLoc(), roles.image);
  pooled = getWholeBox(b, b.getLoc(), roles.pooled);
  // Such an index may send a value from any tile to any other (I3).
  bool mixesPlanes = op.getDirection() == Direction::Unpool &&
                     spec.indexEncoding == IndexEncoding::Tensor;
  overshoots = mixesPlanes;
  Box tiles;
  for (unsigned dim = 0; dim < spec.rank(); ++dim) {
    Extent tile = tiles.emplace_back(Extent{offsets[dim], sizes[dim]});
    if (mixesPlanes)
      continue;
    if (!spec.axisOf(dim)) {
      image[dim] = pooled[dim] = tile;
    } else if (isWhole(dim)) {
      computed()[dim].size = tile.size;
    } else if (canCut(dim)) {
      cutsPlane = true;
      isForward ? cutForward(dim, tile) : cutBackward(dim, tile);
    } else {
      overshoots = true;
    }
  }

  TilingResult result = createTiledOp();
  if (overshoots)
    keepOnly(result, tiles);
  return result;
}

FailureOr<TilingResult> poolir::createTile(OpBuilder &builder, PoolingOp op,
                                           ArrayRef<OpFoldResult> offsets,
                                           ArrayRef<OpFoldResult> sizes,
                                           bool isAnySlice) {
  return Tiler(builder, op).tile(offsets, sizes, isAnySlice);
}
