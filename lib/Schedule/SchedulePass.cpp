//===- SchedulePass.cpp - Writes plans into the IR ------------------------===//
//
//   pool.pool2d max channels_last kernel = [2, 2] ...
//
// becomes
//
//   pool.pool2d max channels_last kernel = [2, 2] ...
//     plan = #pool.plan<strategy = direct, lanes = channels, width = 8, ...>
//
//===----------------------------------------------------------------------===//

#include "Schedule/Planner.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "poolir/Passes.h"

using namespace mlir;

namespace poolir {
#define GEN_PASS_DEF_POOLSCHEDULE
#include "poolir/Passes.h.inc"

llvm::Expected<Scheduler>
Scheduler::create(llvm::Expected<Target> target, StringRef strategy,
                  int64_t vectorBits, int64_t taskBytes, int64_t scratchBytes) {
  if (!target)
    return target.takeError();
  auto refuse = [](StringRef name, StringRef expected, const Twine &found) {
    return llvm::createStringError("expected '" + name + "' to be " + expected +
                                   ", found " + found);
  };
  Scheduler scheduler{Machine::of(*target), symbolizeStrategy(strategy),
                      taskBytes, scratchBytes};
  if (!scheduler.forced && strategy != "auto")
    return refuse(
        "strategy",
        "auto, scalar, window, direct, buffered, scatter, scan or registers",
        strategy);
  if (!llvm::is_contained({0, 128, 256, 512}, vectorBits))
    return refuse("vector-bits", "0, 128, 256 or 512", Twine(vectorBits));
  if (taskBytes < 0 || taskBytes > kMaxExtent)
    return refuse("task-bytes", "from 0 to 2^30", Twine(taskBytes));
  if (scratchBytes < 0 || scratchBytes > kMaxExtent)
    return refuse("scratch-bytes", "from 0 to 2^30", Twine(scratchBytes));
  if (vectorBits)
    scheduler.machine.vectorBits = vectorBits;
  return scheduler;
}

SmallVector<PoolingOp> Scheduler::schedule(RewriterBase &rewriter,
                                           PoolingOp op) const {
  Scheduler chosen = *this;
  if (PlanAttr stored = op.getPlanAttr()) {
    std::optional<Plan> plan = stored.getPlan();
    if (plan && plan->strategy == Strategy::Scalar)
      return {op};
    if (!plan || !Problem(op).isOneKernel()) {
      emitRemark(op.getLoc())
          << "planning this op anew, because its plan "
          << (plan ? "is for one kernel, and it takes several"
                   : "is not of this release");
      chosen.forced = plan ? plan->strategy : stored.getHint();
      rewriter.modifyOpInPlace(op, [&] { op->removeAttr("plan"); });
    }
  }
  // The scalar strategy is for reading, so it shows the op as it was written.
  SmallVector<PoolingOp> kernels = {op};
  auto isScattered = [&](const Problem &problem) {
    return chosen.plan(problem, /*acrossPlanes=*/false).strategy ==
           Strategy::Scatter;
  };
  if (chosen.forced != Strategy::Scalar)
    kernels = decompose(rewriter, op, isScattered);
  if (!chosen.forced)
    for (PoolingOp kernel : std::exchange(kernels, {}))
      kernels.append(swapAdaptiveGradient(rewriter, kernel));
  SmallVector<PoolingOp> planned;
  auto attach = [&](PoolingOp kernel, bool acrossPlanes) {
    if (!kernel.getPlan())
      rewriter.modifyOpInPlace(kernel, [&] {
        kernel.setPlan(chosen.plan(Problem(kernel), acrossPlanes));
      });
    planned.push_back(kernel);
  };
  for (PoolingOp kernel : kernels) {
    Problem problem(kernel);
    std::optional<SizeBounds> bounds;
    if (!kernel.getPlan())
      bounds = boundsForPlanes(Planner(chosen, problem));
    auto [within, beyond] = bounds ? splitBySize(rewriter, kernel, *bounds)
                                   : SizeVersions{{}, kernel};
    if (within)
      attach(within, /*acrossPlanes=*/true);
    if (beyond)
      attach(beyond, /*acrossPlanes=*/false);
  }
  return planned;
}

LogicalResult scheduleAll(llvm::Expected<Scheduler> scheduler,
                          Operation *root) {
  if (!scheduler)
    return emitError(root->getLoc(), toString(scheduler.takeError()));
  SmallVector<PoolingOp> ops;
  root->walk([&](PoolingOp op) { ops.push_back(op); });
  IRRewriter rewriter(root->getContext());
  for (PoolingOp op : ops)
    scheduler->schedule(rewriter, op);
  return success();
}

namespace {
struct SchedulePass : impl::PoolScheduleBase<SchedulePass> {
  using Base::Base;
  friend Scheduler;

  void runOnOperation() override {
    if (failed(scheduleAll(Scheduler::fromOptions(*this), getOperation())))
      signalPassFailure();
  }
};
} // namespace
} // namespace poolir
