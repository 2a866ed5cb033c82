//===- Cost.h - From work to time -------------------------------*- C++ -*-===//

#ifndef POOLIR_SCHEDULE_COST_H
#define POOLIR_SCHEDULE_COST_H

#include "Schedule/Work.h"

namespace poolir {

/// The nanoseconds that one thread spends on a kernel, by estimate.
struct Cost {
  /// On its instructions, if all data were in the first cache.
  double issue = 0;
  /// On moving its data, if instructions were free.
  double memory = 0;

  /// The two overlap, though not wholly.
  double time() const;
};

/// The nanoseconds that each unit takes on a family of CPUs.
Tally weightsOf(Family family);

Cost costOf(const Work &work, const Tally &weights);

} // namespace poolir

#endif // POOLIR_SCHEDULE_COST_H
