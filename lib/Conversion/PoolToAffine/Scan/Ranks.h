//===- Ranks.h - A tap and its number as one value --------------*- C++ -*-===//
//
// Choosing between two taps with indices takes up to a dozen instructions, for
// the rules on ties and NaN (I1). A scan chooses about ten times for each tap,
// so it first turns the tap into a rank, which is greater whenever it wins:
//
//   0 | a key that orders the values | the number, inverted | the sign
//
// Those are the bits of a positive, normal f64. Its maximum is one instruction
// on every target, and takes its operands in any order. An f64 tap needs all 64
// bits for its key, so its number stays beside it and ties go by the order.
//
//===----------------------------------------------------------------------===//

#ifndef POOLIR_CONVERSION_POOLTOAFFINE_SCAN_RANKS_H
#define POOLIR_CONVERSION_POOLTOAFFINE_SCAN_RANKS_H

#include "Emit/Reduction.h"

namespace poolir {

class Ranks {
public:
  /// `taps` is a max or a min with indices.
  explicit Ranks(const Reduction &taps);
  Ranks(const Ranks &) = delete;

  /// The maximum of ranks. Its identity is below that of any tap.
  Reduction reduction() const;
  /// The index of `tap` is below kMaxExtent.
  Partial encode(const Partial &tap) const;
  /// A NaN may come back with other bits.
  Partial decode(const Partial &rank) const;

private:
  Partial encodeFloat(const Partial &tap) const;
  Partial decodeFloat(const Partial &rank) const;
  /// The key of a NaN.
  int64_t nanKey() const;

  Emitter &b;
  const Problem &problem;
  const Type type;
  const bool isMin;
  Problem ranked;
};

} // namespace poolir

#endif // POOLIR_CONVERSION_POOLTOAFFINE_SCAN_RANKS_H
