//===- Derivative.cpp - The derivative of lp ------------------------------===//

#include "Emit/Derivative.h"
#include "Emit/Powers.h"
#include "mlir/Dialect/Math/IR/Math.h"

namespace poolir {

/// B2: 0 where `test` is, and `value` elsewhere.
static Value unlessZero(Emitter &b, Value test, Value value) {
  Value zero = floatLike(b, value, 0);
  return select(b, compare(b, arith::CmpFPredicate::OEQ, test, zero), zero,
                value);
}

Value lpShare(Emitter &b, double p, Value gradient, Value result) {
  return unlessZero(b, result,
                    apply<arith::DivFOp>(b, gradient, power(b, result, p - 1)));
}

static Value lpGradient(Emitter &b, double p, Value shares, Value tap) {
  Value factor = math::CopySignOp::create(
      b, power(b, math::AbsFOp::create(b, tap), p - 1), tap);
  return unlessZero(b, tap, apply<arith::MulFOp>(b, shares, factor));
}

Value tapGradient(Emitter &b, const PoolSpec &spec, Value shares, Value tap) {
  if (spec.form() == Form::Norm)
    shares = lpGradient(b, spec.p, shares, tap);
  return spec.skipsNans()
             ? select(b, isNan(b, tap), floatLike(b, shares, 0), shares)
             : shares;
}

} // namespace poolir
