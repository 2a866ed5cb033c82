//===- Derivative.cpp - The derivatives of the pooling kinds --------------===//

#include "Emit/Derivative.h"
#include "Emit/Elements.h"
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

Value windowShare(const Reduction &reduction, Value gradient,
                  const WindowCounts &counts, Value reduced) {
  Emitter &b = reduction.b;
  const PoolSpec &spec = reduction.problem.spec;
  Value share = reduction.divide(gradient, counts);
  if (spec.kind != Kind::Lp)
    return share;
  Value result = reduction.root(reduction.divide(reduced, counts));
  return unlessZero(b, result,
                    apply<arith::DivFOp>(b, share, slope(b, result, spec.p)));
}

Value finishGradient(const Reduction &reduction, Value shares, Value tap) {
  Emitter &b = reduction.b;
  const Problem &problem = reduction.problem;
  if (problem.spec.kind == Kind::Lp) {
    Value x = widenFloat(b, tap, reduction.nativeF16);
    Value factor = math::CopySignOp::create(
        b, slope(b, math::AbsFOp::create(b, x), problem.spec.p), x);
    shares = unlessZero(b, x, apply<arith::MulFOp>(b, shares, factor));
  }
  return narrowFloat(b, shares, problem.element, reduction.nativeF16);
}

} // namespace poolir
