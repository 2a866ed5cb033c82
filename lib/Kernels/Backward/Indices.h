//===- Indices.h - Decoding saved indices -----------------------*- C++ -*-===//
//
// Indices come from the user, so each is checked before it is followed.
//
//===----------------------------------------------------------------------===//

#ifndef POOLIR_KERNELS_BACKWARD_INDICES_H
#define POOLIR_KERNELS_BACKWARD_INDICES_H

#include "Emit/Unflatten.h"
#include "Kernels/Nest/Kernel.h"

namespace poolir {

/// Whether `value` lies in [0, bound).
Value isBelow(Emitter &b, Value value, const Index &bound);

/// The quotient, and whether there is no remainder. Only a quotient below 2^31
/// is sure to count as exact.
std::pair<Value, Value> divideExactly(Emitter &b, Value value,
                                      const Index &divisor);

/// The i32 spatial coordinates that some indices name.
struct Decoded {
  Values position;
  Value isValid;
};

/// Decodes `window` indices, or positions within a plane. `starts` has the
/// first tap of the windows on each axis.
Decoded decode(const Kernel &kernel, Value index, ArrayRef<Value> starts);

/// The same for the indices at `place`, which may also be `tensor` ones.
Decoded decodeAt(const Kernel &kernel, const Place &place, Value index,
                 ArrayRef<Value> starts);

} // namespace poolir

#endif // POOLIR_KERNELS_BACKWARD_INDICES_H
