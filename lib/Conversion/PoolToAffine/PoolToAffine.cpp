//===- PoolToAffine.cpp - The conversion pass -----------------------------===//
//
//   pool.pool2d ... plan = #pool.plan<strategy = ...> ins(%x) outs(%y)
//
// becomes
//
//   cf.assert ...                       for each dynamic size
//   affine.parallel (%task) { ... }     the strategy's loops, on vectors
//
// An op without a plan is scheduled first. From there on nothing is decided:
// the emitters in the folders beside this file follow the plan.
//
//===----------------------------------------------------------------------===//

#include "Conversion/PoolToAffine/Backward/Backward.h"
#include "Conversion/PoolToAffine/Forward/Forward.h"
#include "Conversion/PoolToAffine/Scalar.h"
#include "Conversion/PoolToAffine/Scan/Scan.h"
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

static void emitStrategy(Kernel &kernel) {
  if (kernel.problem.direction == Direction::Unpool)
    emitUnpool(kernel);
  else if (kernel.plan.getStrategy() == Strategy::Scan)
    emitScan(kernel);
  else if (kernel.plan.getStrategy() == Strategy::Scatter)
    emitScatter(kernel);
  else if (kernel.isForward())
    emitForward(kernel);
  else
    emitGather(kernel);
}

static void emitKernel(Emitter &b, PoolingOp op, const Problem &problem,
                       const Shape &shape) {
  PlanAttr plan = op.getPlan();
  if (plan.getStrategy() == Strategy::Scalar)
    return emitScalar(b, op, problem, shape);
  withUnitStrides(b, op, [&](const PoolOperands &operands) {
    Kernel kernel(b, problem, plan, shape, operands, op.getFusion());
    if (plan.getPlanes())
      emitAcrossPlanes(kernel, emitStrategy);
    else
      emitStrategy(kernel);
  });
}

/// Replaces an op that is one kernel, and has a plan that applies to it.
static void lower(RewriterBase &rewriter, PoolingOp op, bool checksPromises) {
  PlanAttr plan = op.getPlan();
  Problem problem = Problem(op).under(plan);
  assert(isApplicable(problem, plan) && "the plan has been checked");
  Emitter b(op.getLoc(), op, rewriter.getListener());
  b.checksPromises = checksPromises;
  Operation *before = op->getPrevNode();
  Shape shape(b, op, problem);
  if (!shape.isImpossible)
    emitKernel(b, op, problem, shape);
  tidyEmitted(rewriter, before, op);
  rewriter.eraseOp(op);
}

namespace {
struct LowerPooling : OpInterfaceRewritePattern<PoolingOp> {
  explicit LowerPooling(MLIRContext *context, bool checksPromises = false)
      : OpInterfaceRewritePattern(context), checksPromises(checksPromises) {}

  LogicalResult matchAndRewrite(PoolingOp op,
                                PatternRewriter &rewriter) const final {
    PlanAttr plan = op.getPlan();
    if (!op.hasPureBufferSemantics() || !plan ||
        !isApplicable(Problem(op), plan))
      return rewriter.notifyMatchFailure(op,
                                         "needs memrefs and a fitting plan");
    // A stored op may have been planned before it was decomposed, and before
    // plans held the unrolling.
    for (PoolingOp kernel : Scheduler().schedule(rewriter, op)) {
      rewriter.modifyOpInPlace(kernel, [&] {
        kernel->setAttr("plan",
                        withUnrolling(Problem(kernel), kernel.getPlan()));
      });
      lower(rewriter, kernel, checksPromises);
    }
    return success();
  }

  bool checksPromises;
};

struct PoolToAffinePass : impl::ConvertPoolToAffineBase<PoolToAffinePass> {
  using Base::Base;
  friend Scheduler;

  void runOnOperation() override {
    if (failed(scheduleAll(Scheduler::fromOptions(*this), getOperation())))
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
