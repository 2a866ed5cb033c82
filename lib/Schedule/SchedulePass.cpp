//===- SchedulePass.cpp - Writes plans into the IR ------------------------===//

#include "Schedule/Schedule.h"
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
  Scheduler scheduler{*target, symbolizeStrategy(strategy), taskBytes,
                      scratchBytes};
  if (!scheduler.forced && strategy != "auto")
    return refuse("strategy",
                  "auto, scalar, window, direct, buffered or scatter",
                  strategy);
  if (!llvm::is_contained({0, 128, 256, 512}, vectorBits))
    return refuse("vector-bits", "0, 128, 256 or 512", Twine(vectorBits));
  if (taskBytes < 0 || taskBytes > kMaxExtent)
    return refuse("task-bytes", "from 0 to 2^30", Twine(taskBytes));
  if (scratchBytes < 1 || scratchBytes > kMaxExtent)
    return refuse("scratch-bytes", "from 1 to 2^30", Twine(scratchBytes));
  if (vectorBits)
    scheduler.target.vectorBits = vectorBits;
  return scheduler;
}

LogicalResult attachPlans(llvm::Expected<Scheduler> scheduler,
                          Operation *root) {
  if (!scheduler)
    return emitError(root->getLoc(), toString(scheduler.takeError()));
  root->walk([&](PoolingOp op) {
    if (!op.getPlan())
      op->setAttr("plan", scheduler->plan(Problem(op)));
  });
  return success();
}

namespace {
struct SchedulePass : impl::PoolScheduleBase<SchedulePass> {
  using Base::Base;
  friend Scheduler;

  void runOnOperation() override {
    if (failed(attachPlans(Scheduler::fromOptions(*this), getOperation())))
      signalPassFailure();
  }
};
} // namespace
} // namespace poolir
