//===- LinalgToPool.cpp - linalg ops that are poolings --------------------===//
//
//   %y = linalg.generic                          %y = pool.pool2d max
//     ins(%x at (n, h * 2 + i, w * 2 + j, c))         channels_last
//     outs(-inf at (n, h, w, c))            =>        kernel = [3, 3]
//     { arith.maximumf }                              strides = [2, 2] ins(%x)
//
// The op's name plays no part: its indexing maps give the windows, and its body
// gives the kind.
//
//===----------------------------------------------------------------------===//

#include "Import/Absorb/Convert.h"
#include "Import/Absorb/Evaluator.h"
#include "Import/Absorb/Expansions.h"
#include "Import/Linalg/Body.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "poolir/Passes.h"

namespace poolir::import {

namespace {
/// An index of the form `output * stride + tap * dilation + offset`, where
/// `output` is a parallel loop and `tap` a reduction loop. Either may be
/// absent.
struct Access {
  int output = kNoDim, tap = kNoDim;
  int64_t stride = 1, dilation = 1, offset = 0;
};
} // namespace

static bool isReduction(linalg::LinalgOp op, unsigned loop) {
  return op.getIteratorTypesArray()[loop] == utils::IteratorType::reduction;
}

/// Adds `scale * expr` to `access`, if the sum has that form.
static bool addTerm(linalg::LinalgOp op, AffineExpr expr, int64_t scale,
                    Access &access) {
  if (auto constant = dyn_cast<AffineConstantExpr>(expr)) {
    if (constant.getValue() < 0 || constant.getValue() > kMaxExtent)
      return false;
    access.offset += scale * constant.getValue();
    return access.offset <= kMaxExtent;
  }
  if (auto dim = dyn_cast<AffineDimExpr>(expr)) {
    bool isTap = isReduction(op, dim.getPosition());
    (isTap ? access.dilation : access.stride) = scale;
    return std::exchange(isTap ? access.tap : access.output,
                         int(dim.getPosition())) == kNoDim;
  }
  auto binary = dyn_cast<AffineBinaryOpExpr>(expr);
  if (binary && expr.getKind() == AffineExprKind::Add)
    return addTerm(op, binary.getLHS(), scale, access) &&
           addTerm(op, binary.getRHS(), scale, access);
  auto factor = binary && expr.getKind() == AffineExprKind::Mul
                    ? dyn_cast<AffineConstantExpr>(binary.getRHS())
                    : AffineConstantExpr();
  return factor && factor.getValue() >= 1 &&
         factor.getValue() <= kMaxExtent / scale &&
         addTerm(op, binary.getLHS(), scale * factor.getValue(), access);
}

/// The sizes of the operands' dimensions that `loop` alone indexes.
static SmallVector<Size> getBounds(linalg::LinalgOp op, int loop) {
  SmallVector<Size> sizes;
  for (OpOperand &operand : op->getOpOperands())
    if (auto dim = op.getMatchingIndexingMap(&operand).getResultPosition(
            getAffineDimExpr(loop, op.getContext())))
      sizes.emplace_back(operand.get(), *dim);
  assert(!sizes.empty() && "the verifier wants a bound for each loop");
  return sizes;
}

/// The size that bounds `loop`: a static one if there is any.
static Size getBound(linalg::LinalgOp op, int loop) {
  SmallVector<Size> sizes = getBounds(op, loop);
  for (auto [tensor, dim] : sizes)
    if (ShapedType::isStatic(shapeOf(tensor)[dim]))
      return {tensor, dim};
  return sizes.back();
}

static int64_t getExtent(linalg::LinalgOp op, int loop) {
  if (loop == kNoDim)
    return 1;
  auto [tensor, dim] = getBound(op, loop);
  return shapeOf(tensor)[dim];
}

static OrRefusal<Axis> readAxis(linalg::LinalgOp op, const Access &access,
                                Size size, bool isPlainReduction) {
  Axis axis;
  axis.window = {getExtent(op, access.tap), access.stride, access.dilation,
                 -access.offset};
  axis.outputs = getExtent(op, access.output);
  axis.takesAllThatFit = false;
  if (ShapedType::isDynamic(axis.outputs))
    axis.givenOutputs = getBound(op, access.output);
  int64_t inputs = shapeOf(size.first)[size.second];
  axis.isSpatial = access.tap != kNoDim || !axis.isTrivial() ||
                   (access.output == kNoDim && inputs != 1);
  bool isDynamic = ShapedType::isDynamic(axis.window.kernel);
  if (access.tap == kNoDim || !(isPlainReduction || isDynamic))
    return axis;
  if (!isPlainReduction &&
      (axis.outputs != 1 || access.dilation != 1 || access.offset != 0 ||
       !areEqual(getBound(op, access.tap), size)))
    return Refusal{"the kernel's size is dynamic"};
  axis = Axis();
  axis.makeWhole();
  return axis;
}

/// Sets the axes of `pooling` from the maps of its input and its result.
static std::optional<Refusal> readMaps(linalg::LinalgOp op, OpOperand &input,
                                       Pooling &pooling) {
  // Upstream's verifier compares no sizes once the bound of a loop is dynamic.
  for (int loop : llvm::seq<int>(op.getNumLoops()))
    for (auto [tensor, dim] : getBounds(op, loop))
      if (int64_t size = shapeOf(tensor)[dim];
          ShapedType::isStatic(size) && size != getExtent(op, loop))
        return Refusal{"the operands' sizes disagree"};
  Refusal unlike{"the input is not read in windows, one for each result"};
  Dims axisOfLoop(op.getNumLoops(), kNoDim);
  for (auto [dim, expr] :
       llvm::enumerate(op.getMatchingIndexingMap(&input).getResults())) {
    Access access;
    if (!addTerm(op, expr, 1, access))
      return unlike;
    for (int loop : {access.output, access.tap})
      if (loop != kNoDim && std::exchange(axisOfLoop[loop], dim) != kNoDim)
        return unlike;
    OrRefusal<Axis> axis =
        readAxis(op, access, {input.get(), dim}, pooling.isPlainReduction);
    if (!axis)
      return axis.refusal;
    pooling.axes[dim] = *axis;
  }

  Value result = pooling.result.tensor;
  std::optional<Dims> loops =
      getProjection(op.getIndexingMapMatchingResult(cast<OpResult>(result)));
  if (!loops)
    return unlike;
  for (int loop : llvm::seq<int>(op.getNumLoops()))
    if (getExtent(op, loop) != 1 &&
        (axisOfLoop[loop] == kNoDim ||
         isReduction(op, loop) == llvm::is_contained(*loops, loop)))
      return unlike;
  pooling.result.axes.clear();
  for (auto [loop, size] : llvm::zip(*loops, shapeOf(result))) {
    if (loop == kNoDim && size != 1)
      return unlike;
    pooling.result.axes.push_back(
        loop == kNoDim || isReduction(op, loop) ? kNoDim : axisOfLoop[loop]);
  }
  return std::nullopt;
}

/// Whether an operand is indexed by reduction loops alone, as a window is.
static bool isWindow(linalg::LinalgOp op, OpOperand *operand) {
  ArrayRef<AffineExpr> indices =
      op.getMatchingIndexingMap(operand).getResults();
  return !indices.empty() && llvm::all_of(indices, [&](AffineExpr index) {
    auto dim = dyn_cast<AffineDimExpr>(index);
    return dim && isReduction(op, dim.getPosition());
  });
}

static OrRefusal<Pooling> importLinalg(Operation *operation) {
  auto op = dyn_cast<linalg::LinalgOp>(operation);
  // torch-mlir and IREE have a scatter beside linalg's ops.
  if (op || llvm::is_contained({"tm_tensor", "iree_linalg_ext"},
                               operation->getName().getDialectNamespace()))
    if (Refusal refusal = refuseExpansion(operation); !refusal.reason.empty())
      return refusal;
  if (!op || op.getNumReductionLoops() == 0)
    return Refusal{};
  SmallVector<OpOperand *> read;
  bool slides = false, hasWindow = false, hasUnusedWindow = false;
  for (OpOperand *operand : op.getDpsInputOperands()) {
    bool isUsed = op.payloadUsesValueFromOperand(operand);
    AffineMap map = op.getMatchingIndexingMap(operand);
    slides |= !getProjection(map);
    hasWindow |= isWindow(op, operand);
    hasUnusedWindow |= !isUsed && isWindow(op, operand);
    if (isUsed && map.getNumResults() > 0)
      read.push_back(operand);
  }
  // Convolutions and plain reductions with other bodies get no remark.
  bool hasWindows = slides || hasUnusedWindow;
  auto refuse = [&](StringRef reason) {
    return Refusal{hasWindows && (hasWindow || read.size() == 1) ? reason.str()
                                                                 : ""};
  };
  if (op->getNumResults() == 0 ||
      !llvm::all_of(op->getOperandTypes(), [](Type type) {
        return isa<RankedTensorType>(type) || !isa<ShapedType>(type);
      }))
    return refuse("an operand is no ranked tensor");
  auto used = llvm::filter_to_vector(
      op->getResults(), [](Value result) { return !result.use_empty(); });
  if (used.size() > 1)
    return refuse("it has several results");
  std::optional<Pooling> pooling;
  if (read.size() == 1)
    pooling =
        readBody(op, *read.front(), used.empty() ? op->getResult(0) : used[0]);
  if (!pooling)
    return refuse("the body is not one max, min or sum of the taps");
  pooling->isPlainReduction = !hasWindows;
  if (std::optional<Refusal> refusal = readMaps(op, *read.front(), *pooling))
    return refuse(refusal->reason);
  return *pooling;
}

} // namespace poolir::import

namespace poolir {
#define GEN_PASS_DEF_CONVERTLINALGTOPOOL
#include "poolir/Passes.h.inc"

void populateLinalgToPoolPatterns(mlir::RewritePatternSet &patterns) {
  import::addPattern(patterns, import::convertBy(import::importLinalg));
}

namespace {
struct LinalgToPoolPass : impl::ConvertLinalgToPoolBase<LinalgToPoolPass> {
  using Base::Base;

  void runOnOperation() override {
    import::convertAll(getOperation(), import::convertBy(import::importLinalg),
                       remarks);
  }
};
} // namespace
} // namespace poolir
