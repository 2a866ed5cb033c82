//===- Codes.h - Integer codes and their requantization ---------*- C++ -*-===//
//
// None of this needs a helper function from a compiler's support library.
//
//===----------------------------------------------------------------------===//

#ifndef POOLIR_EMIT_CODES_H
#define POOLIR_EMIT_CODES_H

#include "Analysis/Problem.h"
#include "Emit/Lanes.h"

namespace poolir {

/// An integer code in a `type` that is at least as wide.
Value extendCode(Emitter &b, const Quantization &quantization, Value code,
                 Type type);
/// i32 if that holds any code minus `zeroPoint`, and otherwise i64.
Type centeredType(const Problem &problem, int64_t zeroPoint);
/// An integer code minus the input zero point, in a type that holds it.
Value centerCode(Emitter &b, const Quantization &quantization, Value code,
                 Type type);
/// The input's scale over the output's.
double scaleOf(const Quantization &quantization);

/// V7: scales the integer `sum` of up to `mostTaps` taps, divides by the i32
/// `divisor`, rounds once, and gives the output code. Without `hasDoubles` it
/// takes scalars, and computes in integers alone.
Value divideToCode(Emitter &b, const Problem &problem, Value sum, Value divisor,
                   int64_t mostTaps, bool hasDoubles);
/// V9: the integer `sum` as a code of the wider type of the results.
Value sumToCode(Emitter &b, const Problem &problem, Value sum);

/// Rounds a float that is already scaled, and gives the output code.
Value roundToCode(Emitter &b, const Problem &problem, Value quotient);

} // namespace poolir

#endif // POOLIR_EMIT_CODES_H
