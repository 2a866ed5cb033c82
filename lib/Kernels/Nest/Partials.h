//===- Partials.h - Partial reductions in scratch space ---------*- C++ -*-===//

#ifndef POOLIR_KERNELS_NEST_PARTIALS_H
#define POOLIR_KERNELS_NEST_PARTIALS_H

#include "Emit/Taps.h"
#include "Kernels/Nest/Tasks.h"

namespace poolir {

/// An array of partials: their values, and beside them any numbers.
struct Partials {
  Partials() = default;
  /// The values have the reduction's type, unless `type` is given.
  Partials(const Reduction &reduction, Task &task, const Index &size,
           Type type = {})
      : values(task.allocate(type ? type : reduction.accumulator, size)),
        numbers(reduction.hasNumbers()
                    ? task.allocate(reduction.b.getI32Type(), size)
                    : Value()) {}

  Partial load(Emitter &b, Lanes lanes, const Index &offset) const {
    return {poolir::load(b, lanes, values, offset),
            numbers ? poolir::load(b, lanes, numbers, offset) : Value()};
  }
  void store(Emitter &b, Lanes lanes, const Partial &partial,
             const Index &offset) const {
    poolir::store(b, lanes, partial.value, values, offset);
    if (numbers)
      poolir::store(b, lanes, partial.number, numbers, offset);
  }
  /// Loads `count` neighbouring pixels of `inner` elements at each of
  /// `offsets`, and reads less than as much again beyond them. The nth result
  /// has the nth pixel of each. On most CPUs that is faster than a gather
  /// instruction.
  Bundle loadPixels(Emitter &b, int64_t inner, ArrayRef<Index> offsets,
                    int64_t count = 1) const;

  Value values, numbers;
};

} // namespace poolir

#endif // POOLIR_KERNELS_NEST_PARTIALS_H
