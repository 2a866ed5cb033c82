//===- PoolToAffine.cpp - The conversion pass -----------------------------===//

#include "Conversion/PoolToAffine/Backward.h"
#include "Conversion/PoolToAffine/Forward.h"
#include "Emit/Point.h"
#include "Emit/Tidy.h"
#include "Schedule/Applicability.h"
#include "Schedule/Schedule.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Transforms/WalkPatternRewriteDriver.h"
#include "poolir/Passes.h"

namespace poolir {
#define GEN_PASS_DEF_CONVERTPOOLTOAFFINE
#include "poolir/Passes.h.inc"

/// One loop for each dimension of the destination.
static void emitScalar(Emitter &b, PoolingOp op, const Problem &problem,
                       const Shape &shape, PlanAttr plan) {
  auto valuesOf = [&](ArrayRef<Index> indices) {
    return llvm::map_to_vector(
        indices, [&](const Index &each) { return each.value(b); });
  };
  SmallVector<Span, 0> ranges;
  for (const Index &size : sizesOf(b, op.getDpsInits().front()))
    ranges.push_back({0, size.within(0, kMaxElements)});
  forRanges(b, ranges, [&](ArrayRef<Index> at) {
    Values results =
        emitPoint(b, op, problem, shape, plan, at,
                  [&](Value memref, ArrayRef<Index> indices) -> Value {
                    return memref::LoadOp::create(b, memref, valuesOf(indices));
                  });
    for (auto [result, destination] :
         llvm::zip_equal(results, op.getDpsInits()))
      memref::StoreOp::create(b, result, destination, valuesOf(at));
  });
}

namespace {
struct LowerPooling : OpInterfaceRewritePattern<PoolingOp> {
  using OpInterfaceRewritePattern::OpInterfaceRewritePattern;

  LogicalResult matchAndRewrite(PoolingOp op,
                                PatternRewriter &rewriter) const final {
    Problem problem(op);
    PlanAttr plan = op.getPlan();
    if (!op.hasPureBufferSemantics() || !plan || !isApplicable(problem, plan))
      return rewriter.notifyMatchFailure(op,
                                         "needs memrefs and a fitting plan");
    Emitter b(op.getLoc(), rewriter);
    Operation *before = op->getPrevNode();
    Shape shape(b, op, problem);
    if (plan.getStrategy() == Strategy::Scalar)
      emitScalar(b, op, problem, shape, plan);
    else
      withUnitStrides(b, op, [&](const PoolOperands &operands) {
        if (problem.direction == Direction::Gradient)
          return emitGradient(b, problem, plan, shape, operands);
        if (problem.direction == Direction::Forward)
          return emitForward(b, problem, plan, shape, operands);
        emitUnpool(Kernel(b, problem, plan, shape, operands));
      });
    tidyEmitted(rewriter, before, op);
    rewriter.eraseOp(op);
    return success();
  }
};

struct PoolToAffinePass : impl::ConvertPoolToAffineBase<PoolToAffinePass> {
  using Base::Base;
  friend Scheduler;

  void runOnOperation() override {
    if (failed(attachPlans(Scheduler::fromOptions(*this), getOperation())))
      return signalPassFailure();
    WalkResult planned = getOperation()->walk([&](PoolingOp op) -> WalkResult {
      if (!op.hasPureBufferSemantics())
        return op.emitOpError(
            "expected memrefs, found tensors: run --pool-bufferize first");
      if (!isApplicable(Problem(op), op.getPlan()))
        return op.emitOpError()
               << "expected a plan that applies to it, found " << op.getPlan();
      return success();
    });
    if (planned.wasInterrupted())
      return signalPassFailure();
    RewritePatternSet patterns(&getContext());
    populatePoolToAffinePatterns(patterns);
    walkAndApplyPatterns(getOperation(), std::move(patterns));
  }
};
} // namespace

void populatePoolToAffinePatterns(RewritePatternSet &patterns) {
  patterns.add<LowerPooling>(patterns.getContext());
  patterns.add(lowerOutputSize);
}

} // namespace poolir
