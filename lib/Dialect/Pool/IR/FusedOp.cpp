//===- FusedOp.cpp - Building and reading pool.fused ----------------------===//

#include "Bodies.h"
#include "Detail.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace poolir;

constexpr StringLiteral kAdaptivePrefix = "adaptive_";
constexpr StringLiteral kGradientSuffix = "_grad";

bool poolir::detail::isFusableName(StringRef name) {
  name.consume_front(kAdaptivePrefix);
  name.consume_back(kGradientSuffix);
  return name == "pool2d" || name == "pool3d";
}

Direction FusedOp::getDirection() {
  return getPooling().ends_with(kGradientSuffix) ? Direction::Gradient
                                                 : Direction::Forward;
}

unsigned FusedOp::getSpatialRank() {
  return getPooling().contains("3d") ? 3 : 2;
}

bool FusedOp::isAdaptive() { return getPooling().starts_with(kAdaptivePrefix); }

PoolOperands FusedOp::getRoles() {
  ValueRange dests = getDests();
  if (getDirection() == Direction::Gradient)
    return {dests.front(), getSource(), getSavedIndices(), getInput()};
  bool hasIndices = dests.size() > 1 || getIndicesOnly();
  return {getSource(), dests.front(), hasIndices ? dests.back() : Value()};
}

// Upstream's `mlir::clone`, which generic rewrites use, crashes on an empty
// region. So an op without a prologue or an epilogue has this one.
void poolir::detail::addIdentityBody(Region &region, Type element,
                                     Location loc) {
  OpBuilder builder(loc.getContext());
  Block *block = builder.createBlock(&region, {}, element, loc);
  YieldOp::create(builder, loc, block->getArgument(0));
}

void FusedOp::build(OpBuilder &builder, OperationState &state,
                    Direction direction, const PoolSpec &spec,
                    const PoolOperands &operands, const Fusion &fusion) {
  assert(direction != Direction::Unpool && "unpooling does not fuse");
  bool isForward = direction == Direction::Forward;
  SmallVector<int32_t> segments;
  auto addSegment = [&](ArrayRef<Value> values) {
    size_t before = state.operands.size();
    llvm::copy_if(values, std::back_inserter(state.operands),
                  [](Value value) { return bool(value); });
    segments.push_back(int32_t(state.operands.size() - before));
  };
  addSegment(isForward ? operands.image : operands.pooled);
  addSegment(operands.savedInput);
  addSegment(isForward ? Value() : operands.indices);
  addSegment(fusion.prologue.operands);
  addSegment(fusion.epilogue.operands);
  addSegment({isForward ? operands.pooled : operands.image,
              isForward && !fusion.indicesOnly ? operands.indices : Value()});
  for (Value dest : ArrayRef(state.operands).take_back(segments.back()))
    if (isa<TensorType>(dest.getType()))
      state.addTypes(dest.getType());

  state.addAttributes(detail::toAttributes(builder, direction, spec));
  state.addAttribute("operandSegmentSizes",
                     builder.getDenseI32ArrayAttr(segments));
  state.addAttribute(
      "pooling",
      builder.getStringAttr(Twine(spec.isAdaptive() ? kAdaptivePrefix : "") +
                            "pool" + Twine(spec.spatialRank) + "d" +
                            (isForward ? "" : kGradientSuffix)));
  if (fusion.indicesOnly)
    state.addAttribute("indices_only", builder.getUnitAttr());
  Type element = fusion.prologue ? fusion.prologue.getResult().getType()
                                 : getElementTypeOrSelf(state.operands.front());
  auto addBody = [&](StringRef mapsName, const FusedBody &body) {
    state.addAttribute(mapsName, builder.getAffineMapArrayAttr(body.maps));
    Region *region = state.addRegion();
    if (IRMapping mapping; body)
      body.block->getParent()->cloneInto(region, mapping);
    else
      detail::addIdentityBody(*region, element, state.location);
  };
  addBody("prologue_maps", fusion.prologue);
  if (isForward && !fusion.indicesOnly)
    element = getElementTypeOrSelf(operands.pooled);
  addBody("epilogue_maps", fusion.epilogue);
}

PoolingOp poolir::createPoolingOp(OpBuilder &builder, Location loc,
                                  Direction direction, const PoolSpec &spec,
                                  const PoolOperands &operands,
                                  const Fusion &fusion) {
  if (!fusion)
    return createPoolingOp(builder, loc, direction, spec, operands);
  return FusedOp::create(builder, loc, direction, spec, operands, fusion);
}

Fusion PoolingOp::getFusion() {
  auto fused = dyn_cast<FusedOp>(getOperation());
  if (!fused)
    return {};
  auto describe = [](Region &region, ValueRange operands, ArrayAttr maps) {
    Block *block = &region.front();
    bool isIdentity = block->getNumArguments() == 1 &&
                      llvm::hasSingleElement(*block) &&
                      block->front().getOperand(0) == block->getArgument(0);
    return FusedBody{isIdentity ? nullptr : block, operands,
                     llvm::to_vector(maps.getAsValueRange<AffineMapAttr>())};
  };
  return {describe(fused.getPrologue(), fused.getPrologueOperands(),
                   fused.getPrologueMaps()),
          describe(fused.getEpilogue(), fused.getEpilogueOperands(),
                   fused.getEpilogueMaps()),
          fused.getIndicesOnly()};
}

Type PoolingOp::getElementType() {
  if (FusedBody prologue = getFusion().prologue)
    return prologue.getResult().getType();
  return getElementTypeOrSelf(getOperation()->getOperand(0));
}

Type PoolingOp::getResultElementType() {
  Fusion fusion = getFusion();
  if (!fusion.epilogue && !fusion.indicesOnly)
    return getElementTypeOrSelf(getDpsInits().front());
  // The verifier has yet to check the body, when it first asks this.
  if (fusion.epilogue && fusion.epilogue.block->getNumArguments() > 0 &&
      isa<IntegerType>(getElementType()))
    return fusion.epilogue.block->getArgument(0).getType();
  return getElementType();
}
