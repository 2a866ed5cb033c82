//===- Elements.h - Conversions of stored floats ----------------*- C++ -*-===//
//
// None of them needs a helper function from a compiler's support library.
//
//===----------------------------------------------------------------------===//

#ifndef POOLIR_EMIT_ELEMENTS_H
#define POOLIR_EMIT_ELEMENTS_H

#include "Analysis/Problem.h"
#include "Emit/Lanes.h"

namespace poolir {

/// f16 and bf16 become f32; other values pass through.
Value widenFloat(Emitter &b, Value stored, bool nativeF16);
/// What is known of a value that will be rounded to 16 bits.
enum class Origin : uint8_t {
  Any,
  /// It was computed from such elements, so a NaN has no further bits.
  Elements,
  /// It is one.
  Element
};

/// Rounds to the nearest `element`.
Value narrowFloat(Emitter &b, Value value, Type element, bool nativeF16,
                  Origin origin = Origin::Elements);

/// An integer of the same size that orders as the float `stored` does. NaNs are
/// the greatest keys if they win a max or lose a min, and otherwise the least.
Value floatToKey(Emitter &b, const Problem &problem, Value stored);
Value keyToFloat(Emitter &b, const Problem &problem, Value key);

} // namespace poolir

#endif // POOLIR_EMIT_ELEMENTS_H
