//===- Powers.h - Powers and roots with a constant exponent -----*- C++ -*-===//
//
// `math.powf` calls the C library for each lane. Whole exponents do without it.
//
//===----------------------------------------------------------------------===//

#ifndef POOLIR_EMIT_POWERS_H
#define POOLIR_EMIT_POWERS_H

#include "Emit/Lanes.h"

namespace poolir {

/// `magnitude`, which is not negative, to the power `p`.
Value power(Emitter &b, Value magnitude, double p);

/// The `p`th root of `magnitude`, which is not negative. It is as exact as
/// rounding it to `result` needs.
Value root(Emitter &b, Value magnitude, double p, FloatType result);

} // namespace poolir

#endif // POOLIR_EMIT_POWERS_H
