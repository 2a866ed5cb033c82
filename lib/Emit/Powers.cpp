//===- Powers.cpp - Powers and roots with a constant exponent -------------===//

#include "Emit/Powers.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/TypeUtilities.h"

namespace poolir {
using namespace arith;

/// The largest exponent that is multiplied out. Beyond it, the first guess at a
/// root is too far off for Newton's method to converge in a few steps.
constexpr double kMaxWholeExponent = 8;

/// What a root has beyond the digits of a narrower result.
constexpr int kGuardBits = 3;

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

Value root(Emitter &b, Value magnitude, double p, FloatType result) {
  if (!isSmallAndWhole(p))
    return math::PowFOp::create(b, magnitude, floatLike(b, magnitude, 1 / p));
  if (p == 1)
    return magnitude;
  if (std::fmod(p, 2) == 0)
    return root(b, math::SqrtOp::create(b, magnitude), p / 2, result);

  auto type = cast<FloatType>(getElementTypeOrSelf(magnitude));
  auto number = [&](double value) { return floatLike(b, magnitude, value); };
  auto times = [&](Value value, double factor) {
    return apply<MulFOp>(b, value, number(factor));
  };
  // Numbers move towards 1 by a power whose root is exact. Then none is
  // subnormal, and no power of an estimate overflows.
  int digits = int(type.getFPMantissaWidth()),
      shift = ceilDiv<int64_t>(digits, int64_t(p)) + 1;
  Value isSmall = compare(b, CmpFPredicate::OLT, magnitude, number(1));
  auto scale = [&](Value value, int exponent) {
    return apply<MulFOp>(b, value,
                         select(b, isSmall, number(std::ldexp(1, exponent)),
                                number(std::ldexp(1, -exponent))));
  };
  // 0, infinity and NaN are their own roots. Estimating that of 0 would pass
  // through subnormal numbers, which some CPUs multiply very slowly.
  const llvm::fltSemantics &format = type.getFloatSemantics();
  Value scaled = scale(magnitude, shift * int(p));
  Value x = limit(b, CmpFPredicate::OGT, scaled,
                  std::ldexp(1, APFloat::semanticsMinExponent(format) + 3));
  x = limit(b, CmpFPredicate::OLT, x,
            std::ldexp(1, APFloat::semanticsMaxExponent(format) - 3));
  Value isOrdinary = compare(b, CmpFPredicate::OEQ, x, scaled);

  // The bits of a float are its logarithm, too small by up to 0.086 of a
  // doubling. Dividing their upper half gives the root to 4.5%.
  int64_t half = type.getWidth() / 2;
  int64_t reciprocal = std::llround(std::ldexp(1 / p, int(half)));
  int64_t one = (type.isF32() ? 0x3f80 : int64_t(0x3ff00000)) << half;
  one -= std::llround(std::ldexp(0.043, digits - 1));
  Value quotient =
      apply<MulIOp>(b, apply<ShRUIOp>(b, bitsOf(b, x), half), reciprocal);
  Value y = bitcast(
      b, apply<AddIOp>(b, quotient, one - (one >> half) * reciprocal), type);
  // A step of Halley's method cubes the relative error, and each of Newton's
  // squares it.
  Value raised = power(b, y, p);
  auto mix = [&](Value less, Value more) {
    return apply<AddFOp>(b, times(less, (p - 1) / (p + 1)), more);
  };
  y = apply<MulFOp>(b, y, apply<DivFOp>(b, mix(raised, x), mix(x, raised)));
  double error = std::pow(0.045, 3) * (p * p - 1) / 12;
  int wanted = std::min(digits, int(result.getFPMantissaWidth()) + kGuardBits);
  while (error > std::ldexp(1, -wanted)) {
    y = apply<AddFOp>(
        b, y,
        times(apply<SubFOp>(b, apply<DivFOp>(b, x, power(b, y, p - 1)), y),
              1 / p));
    error *= error * (p - 1) / 2;
  }
  return select(b, isOrdinary, scale(y, -shift), magnitude);
}

} // namespace poolir
