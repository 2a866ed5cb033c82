//===- Schedule.h - Giving each op its plan ---------------------*- C++ -*-===//

#ifndef POOLIR_SCHEDULE_SCHEDULE_H
#define POOLIR_SCHEDULE_SCHEDULE_H

#include "Schedule/Search.h"
#include "llvm/ADT/StringMap.h"

namespace poolir {

/// Decomposes ops into kernels, and has a plan searched for each.
class Scheduler {
public:
  /// Reads the options of any pass or pipeline that has the schedule's.
  template <typename Options>
  static llvm::Expected<Scheduler> fromOptions(const Options &options) {
    return create(Target::get(options.target, options.cpu, options.features),
                  options.strategy, options.vectorBits, options.taskBytes,
                  options.scratchBytes);
  }

  /// Schedules each op under `root`.
  void scheduleAll(mlir::Operation *root);

  Machine machine;
  /// Whether to emit a remark for each candidate.
  bool explains = false;

private:
  static llvm::Expected<Scheduler> create(llvm::Expected<Target> target,
                                          llvm::StringRef strategy,
                                          int64_t vectorBits, int64_t taskBytes,
                                          int64_t scratchBytes);
  void schedule(mlir::RewriterBase &rewriter, PoolingOp op);
  Choice choose(PoolingOp kernel, std::optional<Strategy> wanted,
                bool withRemarks);

  /// The strategy to use wherever it applies.
  std::optional<Strategy> forced;
  /// Networks repeat their layers.
  llvm::StringMap<Choice> chosen;
};

} // namespace poolir

#endif // POOLIR_SCHEDULE_SCHEDULE_H
