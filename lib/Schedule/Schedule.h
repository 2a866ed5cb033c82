//===- Schedule.h - From a problem and a target to a plan -------*- C++ -*-===//

#ifndef POOLIR_SCHEDULE_SCHEDULE_H
#define POOLIR_SCHEDULE_SCHEDULE_H

#include "Schedule/Problem.h"
#include "poolir/Schedule/Target.h"

#include <numeric>

namespace poolir {

class Scheduler {
public:
  /// Reads the options of any pass or pipeline that has the schedule's.
  template <typename Options>
  static llvm::Expected<Scheduler> fromOptions(const Options &options) {
    return create(Target::get(options.target, options.cpu, options.features),
                  options.strategy, options.vectorBits, options.taskBytes,
                  options.scratchBytes);
  }

  PlanAttr plan(const Problem &problem) const;

  Target target;
  /// The strategy to use wherever it applies.
  std::optional<Strategy> forced;
  int64_t taskBytes = 0;
  int64_t scratchBytes = kMaxStackBytes / 2;

private:
  static llvm::Expected<Scheduler> create(llvm::Expected<Target> target,
                                          llvm::StringRef strategy,
                                          int64_t vectorBits, int64_t taskBytes,
                                          int64_t scratchBytes);
};

/// Gives a plan to each op under `root` that has none, or reports why there is
/// no scheduler.
mlir::LogicalResult attachPlans(llvm::Expected<Scheduler> scheduler,
                                mlir::Operation *root);

/// A plan for `helper`, a pass that serves `problem`, on the target of its
/// `plan`.
PlanAttr replan(PlanAttr plan, const Problem &problem, const Problem &helper);

/// How many pixels of `inner` elements fill whole vectors of `width` lanes.
inline int64_t pixelsPerVector(int64_t width, int64_t inner) {
  return width / std::gcd(width, inner);
}

} // namespace poolir

#endif // POOLIR_SCHEDULE_SCHEDULE_H
