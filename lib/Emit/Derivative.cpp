//===- Derivative.cpp - The derivative of lp ------------------------------===//

#include "Emit/Derivative.h"
#include "mlir/Dialect/Math/IR/Math.h"

namespace poolir {

/// `magnitude` to the power p - 1.
static Value slope(Emitter &b, Value magnitude, double p) {
  if (p == 1)
    return floatLike(b, magnitude, 1);
  if (p == 2)
    return magnitude;
  return math::PowFOp::create(b, magnitude, floatLike(b, magnitude, p - 1));
}

/// B2: 0 where `test` is, and `value` elsewhere.
static Value unlessZero(Emitter &b, Value test, Value value) {
  Value zero = floatLike(b, value, 0);
  return select(b, compare(b, arith::CmpFPredicate::OEQ, test, zero), zero,
                value);
}

Value lpShare(Emitter &b, double p, Value gradient, Value result) {
  return unlessZero(b, result,
                    apply<arith::DivFOp>(b, gradient, slope(b, result, p)));
}

Value lpGradient(Emitter &b, double p, Value shares, Value tap) {
  Value factor = math::CopySignOp::create(
      b, slope(b, math::AbsFOp::create(b, tap), p), tap);
  return unlessZero(b, tap, apply<arith::MulFOp>(b, shares, factor));
}

} // namespace poolir
