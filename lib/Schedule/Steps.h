//===- Steps.h - What one step of each strategy may do ----------*- C++ -*-===//
//
// These are the fields that the search varies. Their usual values must be fair,
// or a good strategy loses for its defaults. Each `problem` is the one that the
// kernel solves, after any transposition of planes.
//
//===----------------------------------------------------------------------===//

#ifndef POOLIR_SCHEDULE_STEPS_H
#define POOLIR_SCHEDULE_STEPS_H

#include "Analysis/Problem.h"
#include "Schedule/Machine.h"

namespace poolir {

/// Of the powers of two up to `most`, the largest whose groups cover `size`
/// with little work done twice.
int64_t groupFor(int64_t size, int64_t most);

/// `plan`, which has its strategy, lanes and width, with a usual step.
Plan withUsualStep(Plan plan, const Problem &problem, const Machine &machine);

/// `plan` with one field of its step changed, in each way. They may be illegal.
llvm::SmallVector<Plan, 0> otherSteps(const Plan &plan, const Problem &problem,
                                      const Machine &machine);

/// The most steps of a row that are written out, within a limit on the code.
int64_t stepsToUnroll(const Plan &plan, const Problem &problem);

/// Whether one step would be more straight-line code than compiles quickly.
bool isOversized(const Plan &plan, const Problem &problem);

} // namespace poolir

#endif // POOLIR_SCHEDULE_STEPS_H
