//===- Footprint.h - The memory that a nest of loops touches ----*- C++ -*-===//

#ifndef POOLIR_SCHEDULE_FOOTPRINT_H
#define POOLIR_SCHEDULE_FOOTPRINT_H

#include "llvm/ADT/ArrayRef.h"

namespace poolir {

/// The bytes of the cache lines that are touched, and the runs that they form.
struct Footprint {
  double bytes = 0, runs = 0;

  void operator+=(const Footprint &other) {
    bytes += other.bytes;
    runs += other.runs;
  }
  Footprint operator*(double factor) const {
    return {bytes * factor, runs * factor};
  }
};

/// A loop that moves some accesses by `stride` bytes, `count` times.
struct Repetition {
  double stride, count;
};

/// About what accesses of `bytes` at the rising `offsets` touch under `loops`.
Footprint footprintOf(llvm::ArrayRef<double> offsets, double bytes,
                      llvm::ArrayRef<Repetition> loops);

} // namespace poolir

#endif // POOLIR_SCHEDULE_FOOTPRINT_H
