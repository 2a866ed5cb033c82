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
// A tap of 8 or 16 bits has an i32 for its rank, if that has room for the
// number. An i64 is its own rank, with its number beside it.
//
//===----------------------------------------------------------------------===//

#ifndef POOLIR_KERNELS_SCAN_RANKS_H
#define POOLIR_KERNELS_SCAN_RANKS_H

#include "Emit/Reduction.h"

namespace poolir {

class Ranks {
public:
  /// `taps` is a max or a min with indices, which are below `numbers`.
  Ranks(const Reduction &taps, double numbers);
  Ranks(const Ranks &) = delete;

  /// The maximum of ranks. Its identity is below that of any tap.
  Reduction reduction() const;
  Partial encode(Value stored, Value number) const;
  /// A NaN may come back with other bits.
  Partial decode(const Partial &rank) const;

private:
  Partial encodeFloat(const Partial &tap) const;
  Partial decodeFloat(const Partial &rank) const;
  Value encodeShort(Value stored, Value number) const;
  Partial decodeShort(Value rank) const;
  /// The bits of an i32 rank that the key leaves.
  int64_t tieBits() const { return 32 - 8 * bytesOf(problem.element); }
  /// The key of a NaN.
  int64_t nanKey() const;

  Emitter &b;
  const Problem &problem;
  const Reduction taps;
  const Type type;
  const bool isMin, isShort, isPlain;
  Problem ranked;
};

} // namespace poolir

#endif // POOLIR_KERNELS_SCAN_RANKS_H
