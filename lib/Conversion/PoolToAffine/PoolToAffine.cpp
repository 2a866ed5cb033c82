//===- PoolToAffine.cpp - The conversion pass -----------------------------===//
//
//   pool.pool2d ... plan = #pool.plan<strategy = ...> ins(%x) outs(%y)
//
// becomes
//
//   cf.assert ...                       for each dynamic size
//   affine.parallel (%task) { ... }     the strategy's loops, on vectors
//
// An op without a plan is scheduled first. The emitters are in lib/Kernels.
//
//===----------------------------------------------------------------------===//

#include "Analysis/Applicability.h"
#include "Emit/Axis.h"
#include "Emit/Tidy.h"
#include "Kernels/Lower.h"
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

namespace {
struct LowerPooling : OpInterfaceRewritePattern<PoolingOp> {
  explicit LowerPooling(MLIRContext *context, bool checksPromises = false)
      : OpInterfaceRewritePattern(context), checksPromises(checksPromises) {}

  LogicalResult matchAndRewrite(PoolingOp op,
                                PatternRewriter &rewriter) const final {
    std::optional<Plan> plan = op.getPlan();
    if (!op.hasPureBufferSemantics() || !plan ||
        !isApplicable(Problem(op), *plan))
      return rewriter.notifyMatchFailure(op,
                                         "needs memrefs and a fitting plan");
    Emitter b(op.getLoc(), op, rewriter.getListener());
    b.checksPromises = checksPromises;
    Operation *before = op->getPrevNode();
    emitKernel(b, op, *plan);
    tidyEmitted(rewriter, before, op);
    rewriter.eraseOp(op);
    return success();
  }

  bool checksPromises;
};

struct PoolToAffinePass : impl::ConvertPoolToAffineBase<PoolToAffinePass> {
  using Base::Base;
  friend Scheduler;

  void runOnOperation() override {
    llvm::Expected<Scheduler> scheduler = Scheduler::fromOptions(*this);
    if (!scheduler) {
      emitError(getOperation()->getLoc(), toString(scheduler.takeError()));
      return signalPassFailure();
    }
    scheduler->scheduleAll(getOperation());
    WalkResult planned = getOperation()->walk([&](PoolingOp op) -> WalkResult {
      if (!op.hasPureBufferSemantics())
        return op.emitOpError(
            "expected memrefs, found tensors: run --pool-bufferize first");
      if (!isApplicable(Problem(op), *op.getPlan()))
        return op.emitOpError() << "expected a plan that applies to it, found "
                                << op.getPlanAttr();
      return success();
    });
    if (planned.wasInterrupted())
      return signalPassFailure();
    RewritePatternSet patterns(&getContext());
    patterns.add<LowerPooling>(&getContext(), checkBounds);
    patterns.add(lowerOutputSize);
    walkAndApplyPatterns(getOperation(), std::move(patterns));
  }
};
} // namespace

void populatePoolToAffinePatterns(RewritePatternSet &patterns) {
  patterns.add<LowerPooling>(patterns.getContext());
  patterns.add(lowerOutputSize);
}

} // namespace poolir
