//===- TosaToPool.cpp - TOSA's pooling ops as ours ------------------------===//

#include "Dialect/Pool/IR/Import.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/IR/TypeUtilities.h"
#include "poolir/Passes.h"

using namespace mlir;

namespace poolir {
#define GEN_PASS_DEF_CONVERTTOSATOPOOL
#include "poolir/Passes.h.inc"

template <typename OpT>
static PoolSpec getSpec(Kind kind, OpT op) {
  SmallVector<Window, 2> windows;
  for (size_t axis : {0, 1})
    windows.push_back({op.getKernel()[axis], op.getStride()[axis], 1,
                       op.getPad()[2 * axis], op.getPad()[2 * axis + 1]});
  return {kind, Layout::ChannelsLast, windows};
}

static LogicalResult replace(PatternRewriter &rewriter, Operation *op,
                             const PoolSpec &spec) {
  Value input = op->getOperand(0);
  auto type = dyn_cast<RankedTensorType>(input.getType());
  if (!type)
    return rewriter.notifyMatchFailure(op, "the input is unranked");
  if (failed(checkImportable(rewriter, op, spec, type)))
    return failure();
  auto result = cast<TensorType>(op->getResult(0).getType());
  if (result.getElementType() != type.getElementType() ||
      failed(verifyCompatibleShape(
          result, type.clone(inferPooledShape(spec, type.getShape())))))
    return rewriter.notifyMatchFailure(
        op, "the result type does not follow from the input");
  replaceWithCast(
      rewriter, op,
      createPool(rewriter, op->getLoc(), spec, input)->getResult(0));
  return success();
}

static LogicalResult convertMax(tosa::MaxPool2dOp op,
                                PatternRewriter &rewriter) {
  PoolSpec spec = getSpec(Kind::Max, op);
  if (isa<FloatType>(getElementTypeOrSelf(op.getInput())) &&
      op.getNanMode() == tosa::NanPropagationMode::IGNORE)
    spec.nan = NanMode::Ignore;
  return replace(rewriter, op, spec);
}

/// TOSA multiplies by a reciprocal that is up to 2^-30 too large. That rounds
/// like V7 while the error in a mean stays below 1 / (2 * taps).
static bool isReciprocalExact(const PoolSpec &spec, IntegerType element) {
  // Only i8 has a zero point, which doubles the range of its means.
  unsigned meanBits = std::max(element.getWidth() - 1, 8U);
  return meanBits < 29 && spec.kernelTaps() < int64_t(1) << (29 - meanBits);
}

static LogicalResult convertAverage(tosa::AvgPool2dOp op,
                                    PatternRewriter &rewriter) {
  PoolSpec spec = getSpec(Kind::Avg, op);
  // The spec allows floats no zero point but 0.
  auto element = dyn_cast<IntegerType>(getElementTypeOrSelf(op.getInput()));
  if (!element)
    return replace(rewriter, op, spec);

  FailureOr<int64_t> inputZero = op.getInputZeroPoint();
  FailureOr<int64_t> outputZero = op.getOutputZeroPoint();
  if (failed(inputZero) || failed(outputZero))
    return rewriter.notifyMatchFailure(op, "a zero point is not a constant");
  if (!isReciprocalExact(spec, element))
    return rewriter.notifyMatchFailure(
        op, "TOSA's reciprocal is inexact for this type and window");
  spec.quantization.inputZeroPoint = *inputZero;
  spec.quantization.outputZeroPoint = *outputZero;
  return replace(rewriter, op, spec);
}

void populateTosaToPoolPatterns(RewritePatternSet &patterns) {
  patterns.add(convertMax).add(convertAverage);
}

namespace {
struct TosaToPoolPass : impl::ConvertTosaToPoolBase<TosaToPoolPass> {
  using Base::Base;

  void runOnOperation() override {
    RewritePatternSet patterns(&getContext());
    populateTosaToPoolPatterns(patterns);
    applyImportPatterns(getOperation(), std::move(patterns), remarks);
  }
};
} // namespace
} // namespace poolir
