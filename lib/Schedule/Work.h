//===- Work.h - What one call of a kernel executes --------------*- C++ -*-===//
//
// The count sees only emitted IR. It knows nothing of how that came about, so a
// new emitter needs no change here.
//
//===----------------------------------------------------------------------===//

#ifndef POOLIR_SCHEDULE_WORK_H
#define POOLIR_SCHEDULE_WORK_H

#include "Schedule/Traffic.h"

namespace poolir {

struct Work {
  /// What one run of a block executes.
  struct Block {
    Frequency frequency;
    Tally each;
  };

  /// How often each unit occurs in all.
  Tally total() const;

  /// Those that run.
  llvm::SmallVector<Block, 0> blocks;
  Tally traffic;
  /// The ops of all blocks, whether they run or not.
  int64_t codeSize = 0;
  /// The most threads that could share it.
  int64_t mostTasks = 1;
};

/// Counts a function of loops on vectors and memrefs, for any sizes.
class WorkCounter {
public:
  WorkCounter(mlir::Block &function, const Machine &machine);

  /// Long loops are sampled, with about `samples` iterations in all of a nest.
  Work count(const Shapes &shapes, int64_t samples);

private:
  const Machine &machine;
  Control control;
  Traffic traffic;
  llvm::SmallVector<Tally, 0> instructions;
  int64_t codeSize = 0;
};

} // namespace poolir

#endif // POOLIR_SCHEDULE_WORK_H
