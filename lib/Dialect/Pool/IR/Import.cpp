//===- Import.cpp - What conversions into the dialect share ---------------===//

#include "Import.h"
#include "Detail.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Rewrite/PatternApplicator.h"

using namespace mlir;
using namespace poolir;

static bool isWithinLimits(const Window &window) {
  return std::min({window.kernel, window.stride, window.dilation}) >= 1 &&
         std::min(window.padBegin, window.padEnd) >= 0 &&
         std::max({window.kernel, window.stride, window.dilation,
                   window.padBegin, window.padEnd}) <= kMaxWindowParameter &&
         window.span() <= kMaxExtent;
}

static bool isWithinLimits(const PoolSpec &spec, ArrayRef<int64_t> shape) {
  return llvm::all_of(shape.slice(spec.firstSpatialDim(), spec.spatialRank),
                      poolir::detail::isSpatialSize) &&
         poolir::detail::staticProduct(shape) <= kMaxElements;
}

LogicalResult poolir::checkImportable(RewriterBase &rewriter, Operation *source,
                                      const PoolSpec &spec,
                                      RankedTensorType input) {
  Type element = input.getElementType();
  if (!detail::isElementType(element))
    return rewriter.notifyMatchFailure(source, [&](Diagnostic &reason) {
      reason << "pool ops have no element type " << element;
    });
  if (input.getEncoding())
    return rewriter.notifyMatchFailure(source, "the input has an encoding");
  if (!llvm::all_of(spec.windows,
                    [](const Window &each) { return isWithinLimits(each); }) ||
      spec.kernelTaps() > kMaxExtent)
    return rewriter.notifyMatchFailure(source,
                                       "the window is empty or too large");
  if (!isWithinLimits(spec, input.getShape()) ||
      !isWithinLimits(spec, inferPooledShape(spec, input.getShape())))
    return rewriter.notifyMatchFailure(
        source, "the input or the output is empty or too large");
  return success();
}

void poolir::replaceWithCast(RewriterBase &rewriter, Operation *source,
                             Value value) {
  Type type = source->getResult(0).getType();
  if (value.getType() != type)
    value = tensor::CastOp::create(rewriter, source->getLoc(), type, value);
  rewriter.replaceOp(source, value);
}

namespace {
struct RemarkListener : RewriterBase::Listener {
  void notifyMatchFailure(Location loc,
                          function_ref<void(Diagnostic &)> explain) override {
    InFlightDiagnostic remark = emitRemark(loc, "not converted to pool: ");
    explain(*remark.getUnderlyingDiagnostic());
  }
};
} // namespace

void poolir::applyImportPatterns(Operation *scope, RewritePatternSet patterns,
                                 bool remarks) {
  FrozenRewritePatternSet frozen(std::move(patterns));
  // A pattern may erase the neighbours of its root, which a walk cannot bear.
  SmallVector<Operation *> roots;
  scope->walk([&](Operation *op) {
    if (frozen.getOpSpecificNativePatterns().contains(op->getName()))
      roots.push_back(op);
  });
  PatternApplicator applicator(frozen);
  applicator.applyDefaultCostModel();
  RemarkListener listener;
  PatternRewriter rewriter(scope->getContext());
  if (remarks)
    rewriter.setListener(&listener);
  for (Operation *root : roots)
    (void)applicator.matchAndRewrite(root, rewriter);
}
