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

#include "Dialect/Pool/IR/Remarks.h"
#include "Schedule/Remarks.h"
#include "Schedule/Schedule.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "poolir/Passes.h"
#include "llvm/Support/ScopedPrinter.h"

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
  Scheduler scheduler;
  scheduler.forced = symbolizeStrategy(strategy);
  if (!scheduler.forced && strategy != "auto")
    return refuse(
        "strategy",
        "auto, scalar, window, direct, buffered, scatter, scan or registers",
        strategy);
  if (!llvm::is_contained({0, 128, 256, 512}, vectorBits))
    return refuse("vector-bits", "0, 128, 256 or 512", Twine(vectorBits));
  auto isSize = [](uint64_t bytes) { return bytes <= uint64_t(kMaxExtent); };
  if (!isSize(taskBytes))
    return refuse("task-bytes", "from 0 to 2^30", Twine(taskBytes));
  if (!isSize(scratchBytes))
    return refuse("scratch-bytes", "from 0 to 2^30", Twine(scratchBytes));
  Machine &machine = scheduler.machine = Machine::of(*target);
  machine.vectorBits = vectorBits ? vectorBits : machine.vectorBits;
  machine.taskBytes = taskBytes;
  // The other half of the cache holds the rows that are being read.
  machine.scratchBytes =
      scratchBytes ? scratchBytes : machine.caches.firstBytes / 2;
  return scheduler;
}

Choice Scheduler::choose(PoolingOp kernel, std::optional<Strategy> wanted,
                         bool withRemarks) {
  Search search(kernel, machine, wanted);
  std::string key =
      (wanted ? stringifyStrategy(*wanted) : "").str() + search.fingerprint();
  if (auto known = chosen.find(key); known != chosen.end() && !withRemarks)
    return known->second;
  Choice choice = chosen[key] = search.run();
  if (withRemarks)
    explain(kernel.getLoc(), search, choice, machine);
  return choice;
}

void Scheduler::schedule(RewriterBase &rewriter, PoolingOp op) {
  std::optional<Strategy> wanted = forced;
  if (PlanAttr stored = op.getPlanAttr()) {
    std::optional<Plan> plan = stored.getPlan();
    if (plan &&
        (plan->strategy == Strategy::Scalar || Problem(op).isOneKernel()))
      return;
    tell(op.getLoc(), Outcome::Left, "schedule",
         Twine("planning this op anew, because its plan ") +
             (plan ? "is for one kernel, and it takes several"
                   : "is not of this release"),
         /*prints=*/true);
    wanted = plan ? plan->strategy : stored.getHint();
    rewriter.modifyOpInPlace(op, [&] { op->removeAttr("plan"); });
  }

  // The scalar strategy is for reading, so it shows the op as it was written.
  SmallVector<PoolingOp> kernels = {op};
  if (wanted != Strategy::Scalar)
    kernels = decompose(rewriter, op, [&](PoolingOp gradient) {
      Choice choice = choose(gradient, wanted, /*withRemarks=*/false);
      bool isStatic = !ShapedType::isDynamicShape(Problem(gradient).input);
      return (choice.small && isStatic ? choice.small->plan : choice.plan)
                 .strategy == Strategy::Scatter;
    });
  if (!wanted)
    for (PoolingOp kernel : std::exchange(kernels, {}))
      kernels.append(swapAdaptiveGradient(rewriter, kernel));

  auto attach = [&](PoolingOp kernel, const Plan &plan) {
    if (!kernel)
      return;
    rewriter.modifyOpInPlace(kernel, [&] { kernel.setPlan(plan); });
    tell(kernel.getLoc(), Outcome::Done, "schedule",
         "planned: " + llvm::to_string(plan), /*prints=*/false);
  };
  for (PoolingOp kernel : kernels) {
    Choice choice = choose(kernel, wanted, explains);
    if (choice.small) {
      auto [within, beyond] =
          splitBySize(rewriter, kernel, choice.small->bounds);
      attach(within, choice.small->plan);
      kernel = beyond;
    }
    attach(kernel, choice.plan);
  }
}

void Scheduler::scheduleAll(Operation *root) {
  SmallVector<PoolingOp> ops;
  root->walk([&](PoolingOp op) { ops.push_back(op); });
  IRRewriter rewriter(root->getContext());
  for (PoolingOp op : ops)
    schedule(rewriter, op);
}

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
    scheduler->explains = remarks;
    scheduler->scheduleAll(getOperation());
  }
};
} // namespace

} // namespace poolir
