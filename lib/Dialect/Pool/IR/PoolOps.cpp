//===- PoolOps.cpp - Builders and interfaces of the ops -------------------===//

#include "Detail.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace poolir;

#include "poolir/Dialect/Pool/IR/PoolInterfaces.cpp.inc"
#define GET_OP_CLASSES
#include "poolir/Dialect/Pool/IR/PoolOps.cpp.inc"

/// The output size, or 0 for an input that no op accepts.
static int64_t outputSizeOrZero(const Window &window, int64_t input) {
  if (input < 1 || input > kMaxExtent)
    return 0;
  return maxOf(window.outputSize(input), 0);
}

SmallVector<int64_t> poolir::inferPooledShape(const PoolSpec &spec,
                                              ArrayRef<int64_t> input) {
  SmallVector<int64_t> shape(input);
  for (auto [axis, window] : llvm::enumerate(spec.windows)) {
    int64_t &size = shape[spec.firstSpatialDim() + axis];
    if (ShapedType::isStatic(size))
      size = outputSizeOrZero(window, size);
  }
  return shape;
}

void poolir::detail::build(OpBuilder &builder, OperationState &state,
                           Direction direction, const PoolSpec &spec,
                           const PoolOperands &operands) {
  auto add = [&](ArrayRef<Value> inputs, ArrayRef<Value> destinations) {
    for (Value value : llvm::concat<const Value>(inputs, destinations))
      if (value)
        state.addOperands(value);
    for (Value value : destinations)
      if (value && isa<TensorType>(value.getType()))
        state.addTypes(value.getType());
  };
  if (direction == Direction::Forward)
    add({operands.image}, {operands.pooled, operands.indices});
  else
    add({operands.pooled, operands.savedInput, operands.indices},
        {operands.image});
  state.addAttributes(toAttributes(builder, direction, spec));
  if (direction == Direction::Gradient)
    state.addAttribute(
        "operandSegmentSizes",
        builder.getDenseI32ArrayAttr(
            {1, operands.savedInput ? 1 : 0, operands.indices ? 1 : 0, 1}));
}

template <typename Op2D, typename Op3D>
static PoolingOp createOfRank(OpBuilder &builder, Location loc,
                              const PoolSpec &spec,
                              const PoolOperands &operands) {
  if (spec.spatialRank == 2)
    return Op2D::create(builder, loc, spec, operands);
  return Op3D::create(builder, loc, spec, operands);
}

PoolingOp poolir::createPoolingOp(OpBuilder &builder, Location loc,
                                  Direction direction, const PoolSpec &spec,
                                  const PoolOperands &operands) {
  auto *create = createOfRank<Unpool2DOp, Unpool3DOp>;
  if (direction == Direction::Forward)
    create = spec.isAdaptive()
                 ? createOfRank<AdaptivePool2DOp, AdaptivePool3DOp>
                 : createOfRank<Pool2DOp, Pool3DOp>;
  if (direction == Direction::Gradient)
    create = spec.isAdaptive()
                 ? createOfRank<AdaptivePool2DGradOp, AdaptivePool3DGradOp>
                 : createOfRank<Pool2DGradOp, Pool3DGradOp>;
  return create(builder, loc, spec, operands);
}

static SmallVector<OpFoldResult> getSizes(OpBuilder &builder, Location loc,
                                          Value value) {
  if (isa<TensorType>(value.getType()))
    return tensor::getMixedSizes(builder, loc, value);
  return memref::getMixedSizes(builder, loc, value);
}

/// A new tensor or memref, whichever `like` is.
static Value createDestination(OpBuilder &builder, Location loc, Value like,
                               ArrayRef<OpFoldResult> sizes, Type element) {
  if (isa<TensorType>(like.getType()))
    return tensor::EmptyOp::create(builder, loc, sizes, element);
  return memref::AllocOp::create(builder, loc, sizes, element);
}

PoolingOp poolir::createPool(OpBuilder &builder, Location loc,
                             const PoolSpec &spec, Value input, Type indexType,
                             ArrayRef<OpFoldResult> adaptiveSizes) {
  SmallVector<OpFoldResult> sizes = getSizes(builder, loc, input);
  for (unsigned axis = 0; axis < spec.spatialRank; ++axis) {
    OpFoldResult &size = sizes[spec.firstSpatialDim() + axis];
    if (spec.isAdaptive())
      size = adaptiveSizes[axis];
    else if (std::optional<int64_t> known = getConstantIntValue(size))
      size = builder.getIndexAttr(outputSizeOrZero(spec.windows[axis], *known));
    else
      size = OutputSizeOp::create(builder, loc, cast<Value>(size),
                                  spec.windows[axis])
                 .getSize();
  }
  PoolOperands operands{input, createDestination(builder, loc, input, sizes,
                                                 getElementTypeOrSelf(input))};
  if (indexType)
    operands.indices = createDestination(builder, loc, input, sizes, indexType);
  return createPoolingOp(builder, loc, Direction::Forward, spec, operands);
}

PoolingOp poolir::createGradient(OpBuilder &builder, Location loc,
                                 PoolingOp forward, Value outputGradient) {
  PoolSpec spec = forward.getSpec();
  PoolOperands saved = forward.getRoles();
  PoolOperands operands{createDestination(builder, loc, saved.image,
                                          getSizes(builder, loc, saved.image),
                                          getElementTypeOrSelf(saved.image)),
                        outputGradient};
  if (saved.indices)
    operands.indices =
        forward->getNumResults() ? forward->getResult(1) : saved.indices;
  else if (spec.isNonlinear())
    operands.savedInput = saved.image;
  return createPoolingOp(builder, loc, Direction::Gradient, spec, operands);
}

void poolir::detail::getEffects(
    PoolingOp op, SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  for (OpOperand &operand : op->getOpOperands()) {
    if (!isa<MemRefType>(operand.get().getType()))
      continue;
    MemoryEffects::Effect *effect = MemoryEffects::Read::get();
    if (op.isDpsInit(&operand))
      effect = MemoryEffects::Write::get();
    effects.emplace_back(effect, &operand, /*stage=*/0,
                         /*effectOnFullRegion=*/op.isDpsInit(&operand));
  }
}

/// Dynamic sizes are checked at run time, and that check may fail.
Speculation::Speculatability poolir::detail::getSpeculatability(PoolingOp op) {
  bool isSafe = llvm::all_of(op->getOperandTypes(), [](Type type) {
    auto shaped = dyn_cast<ShapedType>(type);
    return !shaped || (isa<TensorType>(type) && shaped.hasStaticShape());
  });
  return isSafe ? Speculation::RecursivelySpeculatable
                : Speculation::NotSpeculatable;
}

LogicalResult
poolir::detail::reifyResultShapes(PoolingOp op, OpBuilder &builder,
                                  ReifiedRankedShapedTypeDims &shapes) {
  for (OpResult result : op->getResults())
    shapes.push_back(
        getSizes(builder, op.getLoc(), op.getTiedOpOperand(result)->get()));
  return success();
}

void OutputSizeOp::build(OpBuilder &builder, OperationState &state, Value input,
                         const Window &window) {
  auto unless = [&](int64_t usual, int64_t value) {
    return value == usual ? IntegerAttr() : builder.getI64IntegerAttr(value);
  };
  build(builder, state, builder.getIndexType(), input, window.kernel,
        window.stride, unless(1, window.dilation), unless(0, window.padBegin),
        unless(0, window.padEnd), {}, {});
  detail::addSizeRule(builder, state.attributes, window.rule);
}

Window OutputSizeOp::getWindow() {
  auto get = [](IntegerAttr attr, int64_t usual) {
    return attr ? attr.getInt() : usual;
  };
  return {getKernelAttr().getInt(),  getStrideAttr().getInt(),
          get(getDilationAttr(), 1), get(getPadBeginAttr(), 0),
          get(getPadEndAttr(), 0),   detail::getSizeRule(*this)};
}

OpFoldResult OutputSizeOp::fold(FoldAdaptor adaptor) {
  auto input = dyn_cast_or_null<IntegerAttr>(adaptor.getInput());
  if (!input)
    return {};
  return IntegerAttr::get(getType(),
                          outputSizeOrZero(getWindow(), input.getInt()));
}
