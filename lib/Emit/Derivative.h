//===- Derivative.h - The derivatives of the pooling kinds ------*- C++ -*-===//
//
// The gradient at a tap is a factor of the tap alone, times the sum of the
// shares of the windows that hold it.
//
//===----------------------------------------------------------------------===//

#ifndef POOLIR_EMIT_DERIVATIVE_H
#define POOLIR_EMIT_DERIVATIVE_H

#include "Emit/Reduction.h"

namespace poolir {

/// The share of an avg or lp window whose widened output gradient is
/// `gradient`. For lp, `reduced` is the window's sum of powers.
Value windowShare(const Reduction &reduction, Value gradient,
                  const WindowCounts &counts, Value reduced);

/// The element to store for a sum of shares. For lp, `tap` is the stored input.
Value finishGradient(const Reduction &reduction, Value shares, Value tap);

} // namespace poolir

#endif // POOLIR_EMIT_DERIVATIVE_H
