//===- Search.h - Picking the cheapest candidate ----------------*- C++ -*-===//
//
// The search counts each outline, and then climbs from the best ones through
// their variants. Nothing is timed, so a plan depends on the op and the machine
// alone.
//
//===----------------------------------------------------------------------===//

#ifndef POOLIR_SCHEDULE_SEARCH_H
#define POOLIR_SCHEDULE_SEARCH_H

#include "Schedule/Cost.h"
#include "Schedule/Trial.h"
#include "Transforms/Transforms.h"

#include <deque>

namespace poolir {

/// A plan that has been counted.
struct Candidate {
  Plan plan;
  /// How many variants lead to it from an outline.
  int64_t steps;
  /// At each size of the ladder. There are none if its code is too large.
  llvm::SmallVector<Work, 0> works;
  llvm::SmallVector<Cost, 5> costs;
};

struct Choice {
  /// For small planes, which it transposes.
  struct Version {
    Plan plan;
    SizeBounds bounds;
  };

  /// For all sizes that `small` leaves.
  Plan plan;
  std::optional<Version> small;
};

class Search {
public:
  /// `op` is one kernel. It gets the `wanted` strategy if that is legal.
  Search(PoolingOp op, const Machine &machine, std::optional<Strategy> wanted);

  std::string fingerprint() { return trial.fingerprint(); }
  Choice run();
  /// What `run` has counted, in that order.
  const std::deque<Candidate> &candidates() const { return counted; }

private:
  using Rungs = Interval<size_t>;

  const Candidate &count(const Plan &plan, int64_t steps);
  double idleFactor(const Work &work) const;
  double score(const Candidate &candidate, Rungs rungs) const;
  const Candidate *bestOf(bool transposes, Rungs rungs) const;
  void climb(const Candidate *best, Rungs rungs, int64_t limit);
  const Candidate *improve(bool transposes, Rungs rungs, int64_t ops);
  size_t bestSplit() const;
  SizeBounds boundsFor(const Candidate &small, const Candidate &general,
                       size_t split) const;

  Problem problem;
  const Machine &machine;
  std::optional<Strategy> wanted;
  bool canSplit;
  Tally weights;
  Trial trial;
  llvm::SmallVector<CallSizes, 0> ladder;
  std::deque<Candidate> counted;
};

} // namespace poolir

#endif // POOLIR_SCHEDULE_SEARCH_H
