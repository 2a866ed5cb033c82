//===- LinalgToPool.cpp - linalg's pooling ops as ours --------------------===//

#include "Dialect/Pool/IR/Import.h"
#include "Import/Linalg/Surroundings.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/IR/TypeUtilities.h"
#include "poolir/Passes.h"

using namespace mlir;

namespace poolir {
#define GEN_PASS_DEF_CONVERTLINALGTOPOOL
#include "poolir/Passes.h.inc"

/// The op that joins a tap to the destination, if the body holds no other.
static Operation *getCombiner(linalg::LinalgOp op) {
  Block &body = *op.getBlock();
  Operation &first = body.front();
  Value operands[] = {body.getArgument(2), body.getArgument(0)};
  bool isAlone = body.getOperations().size() == 2 &&
                 llvm::equal(first.getOperands(), operands) &&
                 llvm::equal(first.getResults(), body.back().getOperands());
  return isAlone ? &first : nullptr;
}

static std::optional<Kind> getKind(Operation *combiner) {
  if (isa<arith::MaximumFOp, arith::MaxSIOp, arith::MaxUIOp>(combiner))
    return Kind::Max;
  if (isa<arith::MinimumFOp, arith::MinSIOp, arith::MinUIOp>(combiner))
    return Kind::Min;
  if (isa<arith::AddFOp>(combiner))
    return Kind::Avg;
  return std::nullopt;
}

static SmallVector<Window, 3> getWindows(linalg::LinalgOp op) {
  SmallVector<Window, 3> windows;
  for (int64_t kernel : op.getShape(op.getDpsInputOperand(1)))
    windows.push_back({kernel});
  for (auto [name, field] : {std::pair("strides", &Window::stride),
                             std::pair("dilations", &Window::dilation)})
    if (auto values = op->getAttrOfType<DenseIntElementsAttr>(name))
      for (auto [window, value] : llvm::zip(windows, values))
        window.*field = value.getSExtValue();
  return windows;
}

/// Takes the first `sizes` elements of each dimension that has one.
static Value takeFront(OpBuilder &builder, Location loc, Value tensor,
                       SmallVector<OpFoldResult> sizes) {
  if (llvm::none_of(sizes, [](OpFoldResult size) { return bool(size); }))
    return tensor;
  for (auto [dim, size] : llvm::enumerate(sizes))
    if (!size)
      size = tensor::getMixedSize(builder, loc, tensor, dim);
  SmallVector<OpFoldResult> zeros(sizes.size(), builder.getIndexAttr(0));
  SmallVector<OpFoldResult> ones(sizes.size(), builder.getIndexAttr(1));
  return tensor::ExtractSliceOp::create(builder, loc, tensor, zeros, sizes,
                                        ones);
}

/// Like createPool, but one spatial axis is pooled as an image of height 1.
static Value poolAnyRank(OpBuilder &builder, Location loc, PoolSpec spec,
                         Value input) {
  if (spec.spatialRank > 1)
    return createPool(builder, loc, spec, input)->getResult(0);
  unsigned dim = spec.firstSpatialDim();
  SmallVector<OpFoldResult> sizes = tensor::getMixedSizes(builder, loc, input);
  sizes[dim] = getAsOpFoldResult(builder.createOrFold<OutputSizeOp>(
      loc, getValueOrCreateConstantIndexOp(builder, loc, sizes[dim]),
      spec.windows.front()));
  // The reshapes of this destination cancel, so bufferization returns no view.
  Value destination =
      tensor::EmptyOp::create(builder, loc, sizes, getElementTypeOrSelf(input));

  SmallVector<ReassociationIndices> groups = {{0}, {1, 2}, {3}};
  if (spec.layout == Layout::ChannelsFirst)
    groups = {{0}, {1}, {2, 3}};
  auto asImage = [&](Value row) -> Value {
    auto type = cast<RankedTensorType>(row.getType());
    return tensor::ExpandShapeOp::create(
        builder, loc,
        RankedTensorType(RankedTensorType::Builder(type).insertDim(1, dim)),
        row, groups);
  };
  spec.spatialRank = 2;
  spec.windows.insert(spec.windows.begin(), Window());
  PoolingOp op = createPoolingOp(builder, loc, Direction::Forward, spec,
                                 {asImage(input), asImage(destination)});
  return tensor::CollapseShapeOp::create(builder, loc, op->getResult(0),
                                         groups);
}

/// Pools to the size of `destination`, for which `input` may be oversized.
static Value poolToFit(OpBuilder &builder, Location loc, PoolSpec spec,
                       Value input, Value destination) {
  SmallVector<OpFoldResult> inputCut(spec.rank()), outputCut(spec.rank());
  for (auto [axis, window] : llvm::enumerate(spec.windows)) {
    unsigned dim = spec.firstSpatialDim() + axis;
    int64_t size = cast<ShapedType>(input.getType()).getDimSize(dim);
    OpFoldResult outputs = tensor::getMixedSize(builder, loc, destination, dim);
    if (ShapedType::isStatic(size) &&
        isConstantIntValue(outputs, window.outputSize(size)))
      continue;
    // Pads are attributes, so with them it is the surplus windows that go.
    if (window.padBegin > 0 || window.padEnd > 0) {
      outputCut[dim] = outputs;
      continue;
    }
    AffineExpr count = builder.getAffineSymbolExpr(0);
    inputCut[dim] = affine::makeComposedFoldedAffineApply(
        builder, loc, (count - 1) * window.stride + window.span(), {outputs});
  }
  Value pooled =
      poolAnyRank(builder, loc, spec, takeFront(builder, loc, input, inputCut));
  return takeFront(builder, loc, pooled, outputCut);
}

/// Combines each element of `pooled` with `initial`, in place.
static Value combineWith(OpBuilder &builder, Location loc, Operation *combiner,
                         Value pooled, TypedAttr initial) {
  auto type = cast<RankedTensorType>(pooled.getType());
  Value bound = arith::ConstantOp::create(builder, loc, initial);
  SmallVector<utils::IteratorType> iterators(type.getRank(),
                                             utils::IteratorType::parallel);
  return linalg::GenericOp::create(
             builder, loc, type, ValueRange(), pooled,
             builder.getMultiDimIdentityMap(type.getRank()), iterators,
             [&](OpBuilder &inner, Location, ValueRange elements) {
               Operation *combined = clone(inner, combiner, initial.getType(),
                                           {elements[0], bound});
               linalg::YieldOp::create(inner, loc, combined->getResults());
             })
      .getResult(0);
}

/// Erases `ops` and their producers, as far as they are unused.
static void eraseUnused(RewriterBase &rewriter, SetVector<Operation *> ops) {
  while (!ops.empty()) {
    Operation *op = ops.pop_back_val();
    // Another pooling op may be waiting for its turn.
    if (!op || !isOpTriviallyDead(op) ||
        isa<linalg::ConvolutionOpInterface>(op))
      continue;
    for (Value operand : op->getOperands())
      ops.insert(operand.getDefiningOp());
    rewriter.eraseOp(op);
  }
}

/// What the op computes, apart from its destination's old contents.
static FailureOr<PoolSpec> matchSpec(linalg::LinalgOp op, Layout layout,
                                     PatternRewriter &rewriter) {
  if (!llvm::all_of(op->getOperandTypes(), llvm::IsaPred<RankedTensorType>))
    return rewriter.notifyMatchFailure(op, "an operand is no ranked tensor");
  Operation *combiner = getCombiner(op);
  if (!combiner)
    return rewriter.notifyMatchFailure(
        op, "the input and the output differ in element type");
  std::optional<Kind> kind = getKind(combiner);
  if (!kind)
    return rewriter.notifyMatchFailure(op, isa<arith::AddIOp>(combiner)
                                               ? "an integer sum wraps"
                                               : "the reduction is unknown");
  if (ShapedType::isDynamicShape(op.getShape(op.getDpsInputOperand(1))))
    return rewriter.notifyMatchFailure(op, "the kernel's size is dynamic");
  PoolSpec spec(*kind, layout, getWindows(op));
  spec.divisor = {};
  spec.quantization.isUnsigned = isa<arith::MaxUIOp, arith::MinUIOp>(combiner);
  return spec;
}

/// Whether the static sizes give each element of `result` a window.
static bool hasWindowsFor(const PoolSpec &spec, RankedTensorType input,
                          RankedTensorType result) {
  SmallVector<int64_t> pooled = inferPooledShape(spec, input.getShape());
  for (auto [dim, has, needs] : llvm::enumerate(pooled, result.getShape())) {
    // No slice of an empty tensor is valid.
    if (has == 0 || needs == 0 || (spec.axisOf(dim) && needs > kMaxExtent))
      return false;
    if (ShapedType::isStatic(has) && ShapedType::isStatic(needs) &&
        (spec.axisOf(dim) ? has < needs : has != needs))
      return false;
  }
  return !result.getEncoding();
}

static LogicalResult convert(linalg::LinalgOp op, Layout layout,
                             PatternRewriter &rewriter) {
  FailureOr<PoolSpec> matched = matchSpec(op, layout, rewriter);
  if (failed(matched))
    return failure();
  PoolSpec &spec = *matched;
  Value input = op->getOperand(0), destination = op.getDpsInits().front();
  TypedAttr initial = getUniformValue(destination);
  if (!initial)
    return rewriter.notifyMatchFailure(
        op, "the destination is not filled with a constant");

  if (tensor::PadOp pad = matchAbsorbedPad(spec, input, initial)) {
    input = pad.getSource();
    for (auto [axis, window] : llvm::enumerate(spec.windows)) {
      unsigned dim = spec.firstSpatialDim() + axis;
      window.padBegin = *getConstantIntValue(pad.getMixedLowPad()[dim]);
      window.padEnd = *getConstantIntValue(pad.getMixedHighPad()[dim]);
    }
  }
  auto type = cast<RankedTensorType>(input.getType());
  if (failed(checkImportable(rewriter, op, spec, type)))
    return failure();
  if (!hasWindowsFor(spec, type, cast<RankedTensorType>(destination.getType())))
    return rewriter.notifyMatchFailure(
        op, "the destination is empty or does not fit the input");
  bool startsNeutral =
      isAbsorbed(spec, initial, spec.getEmptyValue(initial.getType()));
  if (!spec.selects() && !startsNeutral)
    return rewriter.notifyMatchFailure(op, "the sum does not start at zero");

  std::optional<Division> division =
      spec.selects() ? std::nullopt : matchDivision(op->getResult(0));
  if (division)
    spec.divisor.constant = division->divisor;
  Value result = poolToFit(rewriter, op.getLoc(), spec, input, destination);
  if (!startsNeutral)
    result =
        combineWith(rewriter, op.getLoc(), getCombiner(op), result, initial);

  if (division) {
    rewriter.replaceAllOpUsesWith(division->op, op->getResults());
    rewriter.eraseOp(division->op);
  }
  SetVector<Operation *> producers;
  for (Value operand : op->getOperands())
    producers.insert(operand.getDefiningOp());
  replaceWithCast(rewriter, op, result);
  eraseUnused(rewriter, std::move(producers));
  return success();
}

template <Layout OpLayout, typename... Ops>
static void addPatterns(RewritePatternSet &patterns) {
  (patterns.add(+[](Ops op, PatternRewriter &rewriter) {
    return convert(op, OpLayout, rewriter);
  }),
   ...);
}

void populateLinalgToPoolPatterns(RewritePatternSet &patterns) {
  using namespace linalg;
  addPatterns<Layout::ChannelsFirst, PoolingNcwMaxOp, PoolingNcwSumOp,
              PoolingNchwMaxOp, PoolingNchwSumOp>(patterns);
  addPatterns<Layout::ChannelsLast, PoolingNwcMaxOp, PoolingNwcMinOp,
              PoolingNwcSumOp, PoolingNwcMaxUnsignedOp, PoolingNwcMinUnsignedOp,
              PoolingNhwcMaxOp, PoolingNhwcMinOp, PoolingNhwcSumOp,
              PoolingNhwcMaxUnsignedOp, PoolingNhwcMinUnsignedOp,
              PoolingNdhwcMaxOp, PoolingNdhwcMinOp, PoolingNdhwcSumOp>(
      patterns);
}

namespace {
struct LinalgToPoolPass : impl::ConvertLinalgToPoolBase<LinalgToPoolPass> {
  using Base::Base;

  void runOnOperation() override {
    RewritePatternSet patterns(&getContext());
    populateLinalgToPoolPatterns(patterns);
    applyImportPatterns(getOperation(), std::move(patterns), remarks);
  }
};
} // namespace
} // namespace poolir
