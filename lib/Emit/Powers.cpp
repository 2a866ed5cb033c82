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
  // Numbers move towards 1 by a power whose root is exact. Then none is
  // subnormal, and no power of an estimate overflows.
  int digits = int(type.getFPMantissaWidth()),
      shift = ceilDiv<int64_t>(digits, int64_t(p));
  Value isSmall = compare(b, CmpFPredicate::OLT, magnitude, number(1));
  auto scale = [&](Value value, int exponent) {
    return apply<MulFOp>(b, value,
                         select(b, isSmall, number(std::ldexp(1, exponent)),
                                number(std::ldexp(1, -exponent))));
  };
  Value x = scale(magnitude, shift * int(p));

  // The upper 32 bits of a float are its logarithm, too small by up to 0.086 of
  // a doubling. Dividing them gives the root to 4.2%.
  int64_t lowBits = type.getWidth() - 32;
  double doubling = std::ldexp(1, digits - 1 - int(lowBits));
  double one = (type.isF32() ? 0x3f800000 : 0x3ff00000) - 0.043 * doubling;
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
  // A step of Halley's method cubes the relative error, and each of Newton's
  // squares it.
  Value raised = power(b, y, p);
  auto mix = [&](Value less, Value more) {
    return apply<AddFOp>(b, times(less, (p - 1) / (p + 1)), more);
  };
  y = apply<MulFOp>(b, y, apply<DivFOp>(b, mix(raised, x), mix(x, raised)));
  double error = std::pow(0.042, 3) * (p * p - 1) / 12;
  while (error > std::ldexp(1, -digits)) {
    y = apply<AddFOp>(
        b, y,
        times(apply<SubFOp>(b, apply<DivFOp>(b, x, power(b, y, p - 1)), y),
              1 / p));
    error *= error * (p - 1) / 2;
  }
  y = scale(y, -shift);
  // 0, infinity and NaN are their own roots.
  Value isOrdinary =
      both(b, compare(b, CmpFPredicate::OGT, magnitude, number(0)),
           compare(b, CmpFPredicate::OLT, magnitude, number(HUGE_VAL)));
  return select(b, isOrdinary, y, magnitude);
}

} // namespace poolir
