//===- Derivative.h - The derivative of lp ----------------------*- C++ -*-===//
//
// For y = (sum |x|^p / n)^(1/p), dy/dx is sign(x) |x|^(p-1) / (n y^(p-1)). That
// is a factor of the window alone times a factor of the tap alone, so the rest
// of the work is the gradient of an average.
//
//===----------------------------------------------------------------------===//

#ifndef POOLIR_EMIT_DERIVATIVE_H
#define POOLIR_EMIT_DERIVATIVE_H

#include "Analysis/Problem.h"
#include "Emit/Lanes.h"

namespace poolir {

/// What an lp window with the given `result` passes on of its output
/// `gradient`, before the divisor.
Value lpShare(Emitter &b, double p, Value gradient, Value result);

/// The gradient at `tap`, whose windows' shares add up to `shares`. This also
/// serves an average that skips NaN.
Value tapGradient(Emitter &b, const PoolSpec &spec, Value shares, Value tap);

} // namespace poolir

#endif // POOLIR_EMIT_DERIVATIVE_H
