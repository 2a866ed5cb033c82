//===- Schedule.h - From a problem and a machine to a plan ------*- C++ -*-===//

#ifndef POOLIR_SCHEDULE_SCHEDULE_H
#define POOLIR_SCHEDULE_SCHEDULE_H

#include "Schedule/Machine.h"
#include "mlir/IR/PatternMatch.h"

namespace poolir {

/// The only place that decides how an op is computed.
class Scheduler {
public:
  /// Reads the options of any pass or pipeline that has the schedule's.
  template <typename Options>
  static llvm::Expected<Scheduler> fromOptions(const Options &options) {
    return create(Target::get(options.target, options.cpu, options.features),
                  options.strategy, options.vectorBits, options.taskBytes,
                  options.scratchBytes);
  }

  /// With `acrossPlanes`, the plan transposes planes into channels.
  Plan plan(const Problem &problem, bool acrossPlanes) const;

  /// Decomposes `op`, gives each part a plan, and returns the parts.
  llvm::SmallVector<PoolingOp> schedule(mlir::RewriterBase &rewriter,
                                        PoolingOp op) const;

  Machine machine;
  /// The strategy to use wherever it applies.
  std::optional<Strategy> forced = {};
  int64_t taskBytes = 0;
  /// The room for a row buffer in the first cache; 0 leaves it to the machine.
  int64_t scratchBytes = 0;

private:
  static llvm::Expected<Scheduler> create(llvm::Expected<Target> target,
                                          llvm::StringRef strategy,
                                          int64_t vectorBits, int64_t taskBytes,
                                          int64_t scratchBytes);
};

/// `plan` with its unrolling decided.
Plan withUnrolling(const Problem &problem, Plan plan);

/// Schedules each op under `root`, or reports why there is no scheduler.
mlir::LogicalResult scheduleAll(llvm::Expected<Scheduler> scheduler,
                                mlir::Operation *root);

} // namespace poolir

#endif // POOLIR_SCHEDULE_SCHEDULE_H
