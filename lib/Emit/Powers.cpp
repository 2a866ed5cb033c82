//===- Powers.cpp - Powers and roots with a constant exponent -------------===//

#include "Emit/Powers.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/TypeUtilities.h"

namespace poolir {
using namespace arith;

/// The largest exponent that is multiplied out. Beyond it, the first guess at a
/// root is too far off for Newton's method to converge in a few steps.
constexpr double kMaxWholeExponent = 8;

static bool isSmallAndWhole(double p) {
  return p >= 0 && p <= kMaxWholeExponent && p == std::floor(p);
}

Value power(Emitter &b, Value magnitude, double p) {
  if (!isSmallAndWhole(p))
    return math::PowFOp::create(b, magnitude, floatLike(b, magnitude, p));
  if (p <= 1)
    return p == 1 ? magnitude : floatLike(b, magnitude, 1);
  Value half = power(b, magnitude, std::floor(p / 2));
  Value square = MulFOp::create(b, half, half);
  return std::fmod(p, 2) == 0 ? square : MulFOp::create(b, square, magnitude);
}

Value root(Emitter &b, Value magnitude, double p) {
  if (!isSmallAndWhole(p))
    return math::PowFOp::create(b, magnitude, floatLike(b, magnitude, 1 / p));
  if (p == 1)
    return magnitude;
  if (std::fmod(p, 2) == 0)
    return root(b, math::SqrtOp::create(b, magnitude), p / 2);

  auto type = cast<FloatType>(getElementTypeOrSelf(magnitude));
  auto number = [&](double value) { return floatLike(b, magnitude, value); };
  auto times = [&](Value value, double factor) {
    return apply<MulFOp>(b, value, number(factor));
  };
  // Small numbers, and with them the subnormal ones, are scaled up by a power
  // whose root is exact.
  int digits = int(type.getFPMantissaWidth()),
      shift = ceilDiv<int64_t>(digits, int64_t(p));
  Value isSmall = compare(b, CmpFPredicate::OLT, magnitude, number(0x1p-100));
  Value x = select(b, isSmall, times(magnitude, std::ldexp(1, shift * int(p))),
                   magnitude);

  // The upper 32 bits of a float are nearly its logarithm. Dividing them gives
  // the root to 6%.
  int64_t lowBits = type.getWidth() - 32;
  double one = type.isF32() ? 0x3f800000 : 0x3ff00000;
  Value bits = bitsOf(b, x);
  Value logarithm = convert(
      b, convert(b, apply<ShRUIOp>(b, bits, lowBits), b.getI32Type()), type);
  Value guess = convert(
      b, apply<AddFOp>(b, times(logarithm, 1 / p), number(one - one / p)),
      b.getI32Type());
  Value y = bitcast(
      b,
      apply<ShLIOp>(b, convert(b, guess, getElementTypeOrSelf(bits)), lowBits),
      type);
  // Each step squares the relative error, and multiplies it by (p - 1) / 2.
  double error = 0.07;
  while (error > std::ldexp(1, -digits)) {
    y = apply<AddFOp>(
        b, y,
        times(apply<SubFOp>(b, apply<DivFOp>(b, x, power(b, y, p - 1)), y),
              1 / p));
    error *= error * (p - 1) / 2;
  }
  y = select(b, isSmall, times(y, std::ldexp(1, -shift)), y);
  // 0, infinity and NaN are their own roots.
  Value isOrdinary =
      both(b, compare(b, CmpFPredicate::OGT, magnitude, number(0)),
           compare(b, CmpFPredicate::OLT, magnitude, number(HUGE_VAL)));
  return select(b, isOrdinary, y, magnitude);
}

} // namespace poolir
