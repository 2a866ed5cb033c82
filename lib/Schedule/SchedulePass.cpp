//===- SchedulePass.cpp - Writes plans into the IR ------------------------===//

#include "Schedule/Schedule.h"
#include "poolir/Passes.h"

using namespace mlir;

namespace poolir {
#define GEN_PASS_DEF_POOLSCHEDULE
#include "poolir/Passes.h.inc"

namespace {
struct SchedulePass : impl::PoolScheduleBase<SchedulePass> {
  using Base::Base;
  friend Scheduler;

  void runOnOperation() override {
    llvm::Expected<Scheduler> scheduler = Scheduler::fromOptions(*this);
    if (!scheduler) {
      emitError(getOperation()->getLoc(), toString(scheduler.takeError()));
      return signalPassFailure();
    }
    getOperation()->walk([&](PoolingOp op) {
      if (!op.getPlan())
        op->setAttr("plan", scheduler->plan(Problem(op)));
    });
  }
};
} // namespace
} // namespace poolir
