//===- Candidates.h - The plans that are worth counting ---------*- C++ -*-===//
//
// Nothing here says which plan is faster. A plan that is missing can never win,
// and one too many costs only compile time.
//
//===----------------------------------------------------------------------===//

#ifndef POOLIR_SCHEDULE_CANDIDATES_H
#define POOLIR_SCHEDULE_CANDIDATES_H

#include "Analysis/Problem.h"
#include "Schedule/Machine.h"

namespace poolir {

/// The legal pairs of a strategy and an axis for the lanes, with and without
/// transposed planes, each with usual parameters. There is at least one without
/// planes. If the `wanted` strategy is legal, all have that.
llvm::SmallVector<Plan, 0> outlines(const Problem &problem,
                                    const Machine &machine,
                                    std::optional<Strategy> wanted = {});

/// The legal plans that differ from `plan` in one choice, and in the tiles that
/// follow from it.
llvm::SmallVector<Plan, 0> variants(const Plan &plan, const Problem &problem,
                                    const Machine &machine);

/// The most pixels of a plane and its results that `plan` should transpose.
/// That bounds its scratch space.
int64_t mostTransposedPixels(const Plan &plan, const Problem &problem,
                             const Machine &machine);

} // namespace poolir

#endif // POOLIR_SCHEDULE_CANDIDATES_H
