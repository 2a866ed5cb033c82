//===- StablehloToPool.cpp - StableHLO's windows and reductions -----------===//
//
//   %y = stablehlo.reduce_window(%x, -inf) { stablehlo.maximum }
//     =>  %y = pool.pool2d max ... ins(%x)
//   %dx = stablehlo.select_and_scatter(%x, %dy, 0) { GE } { stablehlo.add }
//     =>  %dx = pool.pool2d_grad max ... ins(%dy) input(%x)
//
// Ops are read by name and by their generic attributes, so the dialect need not
// be registered. If it is not, nothing has verified them.
//
//===----------------------------------------------------------------------===//

#include "Import/Absorb/Convert.h"
#include "Import/Absorb/Evaluator.h"
#include "Import/Absorb/Expansions.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/TypeUtilities.h"
#include "poolir/Passes.h"

namespace poolir::import {

constexpr StringLiteral kMalformed = "its operands or attributes are malformed";

/// The one op of a region, if it takes both arguments, which are scalars of
/// `element`, and the region returns its result.
static Operation *getOnlyOp(Operation *parent, unsigned region, Type element) {
  if (region >= parent->getNumRegions() ||
      !parent->getRegion(region).hasOneBlock())
    return nullptr;
  Block &body = parent->getRegion(region).front();
  Type scalar = RankedTensorType::get({}, element);
  if (body.getOperations().size() != 2 ||
      !llvm::equal(body.getArgumentTypes(), ArrayRef({scalar, scalar})))
    return nullptr;
  Operation &op = body.front(), &exit = body.back();
  bool takesBoth =
      llvm::equal(op.getOperands(), body.getArguments()) ||
      llvm::equal(op.getOperands(), llvm::reverse(body.getArguments()));
  bool isReturned = exit.getName().getStringRef() == "stablehlo.return" &&
                    llvm::equal(exit.getOperands(), op.getResults());
  return takesBoth && isReturned ? &op : nullptr;
}

static std::optional<Kind> readKind(Operation *combiner) {
  if (isStablehlo(combiner, "maximum", 2))
    return Kind::Max;
  if (isStablehlo(combiner, "minimum", 2))
    return Kind::Min;
  if (isStablehlo(combiner, "add", 2))
    return Kind::Avg;
  return std::nullopt;
}

/// What reduce and reduce_window have in common.
static OrRefusal<Pooling> describeReduction(Operation *op) {
  if (op->getNumOperands() != 2 || op->getNumResults() != 1)
    return Refusal{"it reduces several tensors together"};
  Value input = op->getOperand(0), start = op->getOperand(1);
  Type element = getElementTypeOrSelf(op->getResult(0));
  if (!isa<RankedTensorType>(op->getResult(0).getType()) ||
      !isa<RankedTensorType>(input.getType()))
    return Refusal{"the input is unranked"};
  if (getElementTypeOrSelf(input) != element ||
      getElementTypeOrSelf(start) != element)
    return Refusal{"the input and the output differ in element type"};
  std::optional<Kind> kind = readKind(getOnlyOp(op, 0, element));
  if (!kind)
    return Refusal{"the body is not one max, min or sum of the taps"};
  Pooling pooling(*kind, input, op->getResult(0));
  pooling.spec.quantization.isUnsigned = element.isUnsignedInteger();
  setStart(pooling, start, "the start value is not a constant");
  return pooling;
}

static OrRefusal<Pooling> describeReduce(Operation *op) {
  OrRefusal<Pooling> pooling = describeReduction(op);
  if (!pooling)
    return Refusal{};
  size_t rank = pooling->axes.size(), kept = shapeOf(op->getResult(0)).size();
  auto dims = getIntegers(op, "dimensions", rank - kept);
  if (!dims)
    return Refusal{kMalformed.str()};
  pooling->isPlainReduction = true;
  pooling->result.axes.clear();
  for (auto [dim, axis] : llvm::enumerate(pooling->axes)) {
    if (llvm::is_contained(*dims, int64_t(dim)))
      axis.makeWhole();
    else
      pooling->result.axes.push_back(int(dim));
  }
  if (inferOutputs(*pooling))
    return Refusal{kMalformed.str()};
  return pooling;
}

static std::optional<Refusal> readWindows(Operation *op, Pooling &pooling) {
  size_t rank = pooling.axes.size();
  auto kernel = getIntegers(op, "window_dimensions", rank);
  auto strides = getIntegers(op, "window_strides", rank, 1);
  auto dilations = getIntegers(op, "window_dilations", rank, 1);
  auto spreads = getIntegers(op, "base_dilations", rank, 1);
  auto pads = getIntegers(op, "padding", 2 * rank, 0);
  if (!kernel || !strides || !dilations || !spreads || !pads)
    return Refusal{kMalformed.str()};
  for (auto [dim, axis] : llvm::enumerate(pooling.axes)) {
    axis.window = {(*kernel)[dim], (*strides)[dim], (*dilations)[dim],
                   (*pads)[2 * dim], (*pads)[2 * dim + 1]};
    axis.spread = (*spreads)[dim];
    axis.isSpatial = !axis.isTrivial();
  }
  return inferOutputs(pooling);
}

static OrRefusal<Pooling> describeReduceWindow(Operation *op) {
  OrRefusal<Pooling> pooling = describeReduction(op);
  if (pooling)
    if (std::optional<Refusal> refusal = readWindows(op, *pooling))
      return *refusal;
  return pooling;
}

/// Whether the selection keeps the first of the largest or of the smallest.
static OrRefusal<Kind> readSelection(Operation *op, Type element) {
  Operation *compare = getOnlyOp(op, 0, element);
  std::optional<Comparison> keeps = getComparison(compare);
  if (!keeps || keeps->less == keeps->greater || keeps->unordered)
    return Refusal{"the selection is not of the largest or the smallest tap"};
  if (!keeps->equal)
    return Refusal{"the selection takes the last of equal taps"};
  bool isInOrder =
      compare->getOperand(0) == compare->getBlock()->getArgument(0);
  return keeps->greater == isInOrder ? Kind::Max : Kind::Min;
}

/// JAX pads the forward input with the identity, and cuts the gradient back.
/// Padding that takes no part differs only in windows that hold nothing else.
static void absorbPadAndSlice(Pooling &gradient) {
  Value padded = gradient.forwardInput, result = gradient.result.tensor;
  std::optional<Padding> pad = getPadding(padded.getDefiningOp());
  if (!pad || !pad->value || !result.hasOneUse())
    return;
  Operation *user = *result.user_begin();
  std::optional<Padding> slice = getPadding(user);
  std::optional<double> value = getUniformValue(pad->value);
  if (!slice || slice->source != result || !value ||
      !isNeutral(gradient, getElementTypeOrSelf(padded), *value))
    return;
  SmallVector<Axis> axes = gradient.axes;
  for (auto [dim, axis] : llvm::enumerate(axes)) {
    int64_t low = pad->low[dim], high = pad->high[dim];
    if (std::min({low, high, axis.window.padBegin, axis.window.padEnd}) < 0 ||
        slice->low[dim] != -low || slice->high[dim] != -high ||
        pad->interior[dim] != 0 || slice->interior[dim] != 0)
      return;
    axis.window.padBegin += low;
    axis.window.padEnd += high;
    axis.isSpatial = !axis.isTrivial();
  }
  gradient.axes = axes;
  gradient.forwardInput = pad->source;
  gradient.result.tensor = user->getResult(0);
}

static OrRefusal<Pooling> describeSelectAndScatter(Operation *op) {
  if (op->getNumOperands() != 3 || op->getNumResults() != 1)
    return Refusal{kMalformed.str()};
  Value image = op->getOperand(0), pooled = op->getOperand(1);
  Type element = getElementTypeOrSelf(image);
  if (std::optional<Refusal> refusal = checkType(image))
    return *refusal;
  if (!isa<FloatType>(element))
    return Refusal{"gradient ops take only floats"};
  if (op->getResult(0).getType() != image.getType() ||
      getElementTypeOrSelf(pooled) != element || checkType(pooled))
    return Refusal{"the input and the output differ in type"};
  OrRefusal<Kind> kind = readSelection(op, element);
  if (!kind)
    return kind.refusal;
  if (readKind(getOnlyOp(op, 1, element)) != Kind::Avg)
    return Refusal{"the scatter does not add"};
  if (getUniformValue(op->getOperand(2)) != 0.0)
    return Refusal{"the sum does not start at zero"};

  Pooling pooling(*kind, image, pooled);
  if (std::optional<Refusal> refusal = readWindows(op, pooling))
    return *refusal;
  if (op->hasAttr("base_dilations") || op->hasAttr("window_dilations"))
    return Refusal{kMalformed.str()};
  for (const Axis &axis : pooling.axes)
    if (std::min(axis.window.padBegin, axis.window.padEnd) < 0)
      return Refusal{"a negative pad cuts the input"};
  pooling.direction = Direction::Gradient;
  pooling.input.tensor = pooled;
  pooling.result.tensor = op->getResult(0);
  pooling.forwardInput = image;
  absorbPadAndSlice(pooling);
  return pooling;
}

static OrRefusal<Pooling> importStablehlo(Operation *op) {
  StringRef name = op->getName().getStringRef();
  if (name == "stablehlo.reduce")
    return describeReduce(op);
  if (name == "stablehlo.reduce_window")
    return describeReduceWindow(op);
  if (name == "stablehlo.select_and_scatter")
    return describeSelectAndScatter(op);
  // How JAX exports windows whose parameters depend on dynamic sizes.
  if (auto target = op->getAttrOfType<StringAttr>("call_target_name");
      target && target == "stablehlo.dynamic_reduce_window")
    return Refusal{"the window's parameters are dynamic"};
  return isStablehlo(op) ? refuseExpansion(op) : Refusal{};
}

} // namespace poolir::import

namespace poolir {
#define GEN_PASS_DEF_CONVERTSTABLEHLOTOPOOL
#include "poolir/Passes.h.inc"

void populateStablehloToPoolPatterns(mlir::RewritePatternSet &patterns) {
  import::addPattern(patterns, import::convertBy(import::importStablehlo));
}

namespace {
struct StablehloToPoolPass
    : impl::ConvertStablehloToPoolBase<StablehloToPoolPass> {
  using Base::Base;

  void runOnOperation() override {
    import::convertAll(getOperation(),
                       import::convertBy(import::importStablehlo), remarks);
  }
};
} // namespace
} // namespace poolir
