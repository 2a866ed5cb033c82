//===- Tile.cpp - One tile of a pooling op --------------------------------===//
//
// A tile is the same op on slices of the operands. Along a padded axis it has a
// branch for each static shape, with only the pads that this shape touches.
//
// A gradient's tile, or one of unknown shape, keeps all pads. Where its slice
// ends inside the image, those pads stand for real elements, and the windows
// that reach into them are wrong. So the slice is made larger by a few windows,
// whose results are dropped. With kernel 3, stride 2 and pads of 1, outputs 4
// to 7 come from the inputs 6 to 15, which give the outputs 3 to 7.
//
//===----------------------------------------------------------------------===//

#include "Tile.h"
#include "TileShapes.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"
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
        isForward(op.getDirection() == Direction::Forward) {
    // On static sizes, SAME is a pair of pads like any other.
    ArrayRef<int64_t> sizes =
        cast<ShapedType>(roles.image.getType())
            .getShape()
            .slice(spec.firstSpatialDim(), spec.spatialRank);
    if (spec.isAdaptive() || !spec.windows.front().isSame() ||
        ShapedType::isDynamicShape(sizes) ||
        llvm::any_of(spec.windows, [](const Window &window) {
          return window.span() > kMaxWindowParameter;
        }))
      return;
    for (auto [window, size] : llvm::zip(spec.windows, sizes))
      window = {window.kernel, window.stride, window.dilation,
                window.resolvedPadBegin(size), window.resolvedPadEnd(size)};
  }

  FailureOr<TilingResult> tile(ArrayRef<OpFoldResult> offsets,
                               ArrayRef<OpFoldResult> sizes, bool isAnySlice);

private:
  bool canCut(unsigned dim) const;
  bool hasBorders(unsigned dim) const;
  void cut(unsigned dim, Extent tile);
  void cutToShape(unsigned dim, const TileShape &shape);
  SmallVector<Value> branch(ArrayRef<unsigned> dims, TilingResult &all);
  SmallVector<Value> choose(ArrayRef<TileCase> cases, ArrayRef<unsigned> dims,
                            TilingResult &all);
  SmallVector<Value> fillTile(TilingResult &all);
  FusedBody sliceBody(FusedBody body, ArrayRef<Extent> box, Region &region,
                      TilingResult &result);
  Value createTemporary(Value like, ArrayRef<Extent> box);
  Value rebase(Value indices, Value destination);
  TilingResult createTiledOp();
  void keepOnly(TilingResult &result, ArrayRef<Extent> tile);
  SmallVector<OpFoldResult> repeated(int64_t value) {
    return SmallVector<OpFoldResult>(spec.rank(), b.getIndexAttr(value));
  }
  Box &computed() { return isForward ? pooled : image; }

  ImplicitLocOpBuilder b;
  PoolingOp op;
  PoolSpec spec;
  PoolOperands roles;
  bool isForward;
  /// The parts of the operands that the tiled op works on.
  Box image, pooled;
  /// The part of the destinations that is asked for.
  Box tiles;
  /// Those parts of tensors, which all branches write to, if there are any.
  IRMapping places;
  bool cutsPlane = false;
  /// Whether the tiled op computes more than the tile, into a temporary.
  bool overshoots = false;
};
} // namespace

bool Tiler::canCut(unsigned dim) const {
  // Plane and tensor indices may unpool to any place, and pads that depend on
  // the size would differ in a slice, as would what padding repeats.
  return !spec.isAdaptive() && !spec.repeatsInput() &&
         !spec.windows[*spec.axisOf(dim)].isSame() &&
         (PoolingOp(op).getDirection() != Direction::Unpool ||
          spec.indexEncoding == IndexEncoding::Window);
}

bool Tiler::hasBorders(unsigned dim) const {
  const Window &window = spec.windows[*spec.axisOf(dim)];
  return window.padBegin > 0 || window.padEnd > 0 ||
         window.rule != SizeRule::Floor;
}

void Tiler::cutToShape(unsigned dim, const TileShape &shape) {
  Window &window = spec.windows[*spec.axisOf(dim)];
  AffineExpr begin = b.getAffineDimExpr(0) * window.stride +
                     (shape.padBegin - window.padBegin);
  pooled[dim] = {tiles[dim].offset, b.getIndexAttr(shape.outputs)};
  image[dim] = {affine::makeComposedFoldedAffineApply(b, b.getLoc(), begin,
                                                      {tiles[dim].offset}),
                b.getIndexAttr(shape.inputs)};
  window.padBegin = shape.padBegin;
  window.padEnd = shape.padEnd;
}

/// Takes the windows that `tile` needs, and a part of the image in which they
/// are cut only where they are in the whole.
void Tiler::cut(unsigned dim, Extent tile) {
  const Window &window = spec.windows[*spec.axisOf(dim)];
  int64_t stride = window.stride, span = window.span(), pad = window.padBegin;
  AffineExpr offset, size, input, output, first;
  bindDims(b.getContext(), offset, size, input, output, first);
  SmallVector<OpFoldResult> values = {tile.offset, tile.size, image[dim].size,
                                      pooled[dim].size, b.getIndexAttr(0)};
  auto mapOf = [&](ArrayRef<AffineExpr> results) {
    return AffineMap::get(values.size(), 0, results, b.getContext());
  };
  auto least = [&](ArrayRef<AffineExpr> results) {
    return affine::makeComposedFoldedAffineMin(b, b.getLoc(), mapOf(results),
                                               values);
  };
  auto most = [&](ArrayRef<AffineExpr> results) {
    return affine::makeComposedFoldedAffineMax(b, b.getLoc(), mapOf(results),
                                               values);
  };
  if (isForward && !hasBorders(dim)) {
    pooled[dim] = tile;
    image[dim] = {least(offset * stride), least((size - 1) * stride + span)};
    return;
  }

  // The first and the last window that the tile needs. A gradient's tile may
  // lie between two windows or after the last, and then takes a neighbour too.
  AffineExpr from = offset, to = offset + size - 1;
  if (!isForward) {
    from = (offset + pad - span + 1).floorDiv(stride);
    to = (offset + size - 1 + pad).floorDiv(stride);
  }
  values.back() =
      least({from - ceilDiv(pad, stride), output - 1 - ceilDiv(pad, stride),
             (input - 1).floorDiv(stride)});
  values.back() = most({first, first * 0});
  pooled[dim].offset = values.back();
  image[dim].offset = least(first * stride);
  // The slice holds all of the last window and of the tile, and is not empty.
  SmallVector<AffineExpr> ends = {to * stride - pad + span, first * stride + 1};
  if (!isForward)
    ends.push_back(offset + size);
  values.front() = most(ends);
  image[dim].size = least({offset - first * stride, input - first * stride});
  pooled[dim].size = getAsOpFoldResult(b.createOrFold<OutputSizeOp>(
      getValueOrCreateConstantIndexOp(b, b.getLoc(), image[dim].size), window));
  overshoots = true;
}

/// The body of a tile that covers `box` of the array which `body` runs over.
/// `region` receives its code.
FusedBody Tiler::sliceBody(FusedBody body, ArrayRef<Extent> box, Region &region,
                           TilingResult &result) {
  if (!body)
    return body;
  for (auto [operand, map] : llvm::zip_equal(body.operands, body.maps)) {
    Box part;
    for (AffineExpr expr : map.getResults()) {
      auto dim = dyn_cast<AffineDimExpr>(expr);
      part.push_back(dim ? box[dim.getPosition()]
                         : Extent{b.getIndexAttr(0), b.getIndexAttr(1)});
    }
    if (part.empty())
      continue;
    result.generatedSlices.push_back(createSlice(b, b.getLoc(), operand, part));
    operand = result.generatedSlices.back()->getResult(0);
  }
  IRMapping mapping;
  body.block->getParent()->cloneInto(&region, mapping);
  body.block = &region.front();
  // Coordinates keep their meaning in the whole array.
  for (IndexOp index : body.block->getOps<IndexOp>()) {
    body.operands.push_back(getValueOrCreateConstantIndexOp(
        b, b.getLoc(), box[index.getDim()].offset));
    body.maps.push_back(AffineMap::get(box.size(), 0, b.getContext()));
    OpBuilder inner(index->getNextNode());
    auto sum = arith::AddIOp::create(
        inner, b.getLoc(), index,
        body.block->addArgument(b.getIndexType(), b.getLoc()));
    index.getResult().replaceAllUsesExcept(sum, sum);
  }
  return body;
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
    if (isDestination && places.contains(operand))
      return b.createOrFold<tensor::ExtractSliceOp>(
          places.lookup(operand), repeated(0), getSizes(box), repeated(1));
    result.generatedSlices.push_back(createSlice(b, b.getLoc(), operand, box));
    return Value(result.generatedSlices.back()->getResult(0));
  };
  PoolOperands parts{slice(roles.image, image, !isForward),
                     slice(roles.pooled, pooled, isForward),
                     slice(op.getFusion().indicesOnly ? Value() : roles.indices,
                           pooled, isForward),
                     slice(roles.savedInput, image, false)};
  Fusion fusion = op.getFusion();
  if (fusion.indicesOnly)
    parts.indices = parts.pooled;
  Region prologue, epilogue;
  fusion.prologue =
      sliceBody(fusion.prologue, isForward ? image : pooled, prologue, result);
  fusion.epilogue = sliceBody(fusion.epilogue, computed(), epilogue, result);
  bool rebases = roles.indices &&
                 (spec.indexEncoding == IndexEncoding::Tensor ||
                  (spec.indexEncoding == IndexEncoding::Plane && cutsPlane));
  if (rebases && !isForward)
    parts.indices =
        rebase(parts.indices, createTemporary(roles.indices, pooled));

  PoolingOp tiled =
      createPoolingOp(b, b.getLoc(), op.getDirection(), spec, parts, fusion);
  tiled->setDiscardableAttrs(op->getDiscardableAttrDictionary());
  result.tiledOps = {tiled};
  result.tiledValues = tiled->getResults();
  bool onTensors = !result.tiledValues.empty();
  if (rebases && isForward) {
    Value &indices = onTensors ? result.tiledValues.back() : parts.indices;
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

/// The values of the tile, once every axis is cut.
SmallVector<Value> Tiler::fillTile(TilingResult &all) {
  TilingResult result = createTiledOp();
  if (overshoots)
    keepOnly(result, tiles);
  all.tiledOps.append(result.tiledOps);
  all.generatedSlices.append(result.generatedSlices);
  for (auto [value, destination] :
       llvm::zip(result.tiledValues, op.getDpsInits())) {
    Value place = places.lookupOrNull(destination);
    if (place && overshoots)
      value = linalg::CopyOp::create(b, value, place).getResult(0);
    else if (place)
      value = b.createOrFold<tensor::InsertSliceOp>(
          value, place, repeated(0), getSizes(pooled), repeated(1));
  }
  return result.tiledValues;
}

/// Cuts the first of `dims` by each of its `cases`, and then the others.
SmallVector<Value> Tiler::choose(ArrayRef<TileCase> cases,
                                 ArrayRef<unsigned> dims, TilingResult &all) {
  if (cases.size() == 1) {
    if (const std::optional<TileShape> &shape = cases.front().shape)
      cutToShape(dims.front(), *shape);
    else
      cut(dims.front(), tiles[dims.front()]);
    return branch(dims.drop_front(), all);
  }
  SmallVector<Type> types;
  for (Value destination : op.getDpsInits())
    if (Value place = places.lookupOrNull(destination))
      types.push_back(place.getType());
  auto choice = scf::IfOp::create(b, types, cases.front().condition,
                                  /*addThenBlock=*/true, /*addElseBlock=*/true);
  for (auto [block, own] :
       {std::pair(choice.thenBlock(), cases.take_front()),
        std::pair(choice.elseBlock(), cases.drop_front())}) {
    Tiler inner = *this;
    inner.b.setInsertionPointToStart(block);
    scf::YieldOp::create(inner.b, inner.choose(own, dims, all));
  }
  return choice.getResults();
}

SmallVector<Value> Tiler::branch(ArrayRef<unsigned> dims, TilingResult &all) {
  if (dims.empty())
    return fillTile(all);
  unsigned dim = dims.front();
  return choose(findTileCases(b, spec.windows[*spec.axisOf(dim)],
                              image[dim].size, tiles[dim]),
                dims, all);
}

FailureOr<TilingResult> Tiler::tile(ArrayRef<OpFoldResult> offsets,
                                    ArrayRef<OpFoldResult> sizes,
                                    bool isAnySlice) {
  // No slice of an empty array is valid. Behind a cast, only the tile's sizes
  // show that the destination is one.
  if (llvm::any_of(sizes, isZeroInteger))
    return failure();
  for (Type type : op->getOperandTypes())
    if (auto shaped = dyn_cast<ShapedType>(type);
        shaped && llvm::is_contained(shaped.getShape(), 0))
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
  SmallVector<unsigned> bordered;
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
      if (isForward && hasBorders(dim))
        bordered.push_back(dim);
      else
        cut(dim, tile);
    } else {
      overshoots = true;
    }
  }

  TilingResult result;
  if (!bordered.empty() && op.hasPureTensorSemantics())
    for (Value whole : op.getDpsInits()) {
      result.generatedSlices.push_back(
          createSlice(b, b.getLoc(), whole, tiles));
      places.map(whole, result.generatedSlices.back()->getResult(0));
    }
  result.tiledValues = branch(bordered, result);
  // Fusion takes a producer's tile from the results of its first op.
  if (isAnySlice && !result.tiledValues.empty())
    if (auto choice = result.tiledValues.front().getDefiningOp<scf::IfOp>())
      result.tiledOps.insert(result.tiledOps.begin(), choice);
  return result;
}

FailureOr<TilingResult> poolir::createTile(OpBuilder &builder, PoolingOp op,
                                           ArrayRef<OpFoldResult> offsets,
                                           ArrayRef<OpFoldResult> sizes,
                                           bool isAnySlice) {
  return Tiler(builder, op).tile(offsets, sizes, isAnySlice);
}
