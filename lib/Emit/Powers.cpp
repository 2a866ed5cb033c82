//===- Powers.cpp - Powers and roots with a constant exponent -------------===//

#include "Emit/Powers.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/Support/MathExtras.h"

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

/// The sum of `coefficient(k) * x^k` for k below `terms`.
static Value series(Emitter &b, Value x, int terms,
                    function_ref<double(int)> coefficient) {
  Value sum = floatLike(b, x, coefficient(terms - 1));
  for (int k = terms - 1; k-- > 0;)
    sum = apply<AddFOp>(b, apply<MulFOp>(b, sum, x),
                        floatLike(b, x, coefficient(k)));
  return sum;
}

/// The binary logarithm of a positive, finite `x`: a whole number, and a rest
/// of at most a half.
static std::pair<Value, Value> logarithm(Emitter &b, Value x) {
  auto type = cast<FloatType>(getElementTypeOrSelf(x));
  auto number = [&](double value) { return floatLike(b, x, value); };
  int fraction = int(type.getFPMantissaWidth()) - 1;
  int least = APFloat::semanticsMinExponent(type.getFloatSemantics());
  Value isSubnormal =
      compare(b, CmpFPredicate::OLT, x, number(std::ldexp(1, least)));
  Value bits = bitsOf(
      b, apply<MulFOp>(b, x,
                       select(b, isSubnormal, number(std::ldexp(1, fraction)),
                              number(1))));
  // The significand is taken from 1/sqrt(2) to sqrt(2).
  Value exponent = apply<ShRSIOp>(
      b, apply<SubIOp>(b, bits, bitsOf(b, number(llvm::numbers::inv_sqrt2))),
      fraction);
  Value significand = bitcast(
      b, apply<SubIOp>(b, bits, apply<ShLIOp>(b, exponent, fraction)), type);
  Value whole =
      apply<SubFOp>(b, convert(b, convert(b, exponent, b.getI32Type()), type),
                    select(b, isSubnormal, number(fraction), number(0)));
  // ln m = 2 (t + t^3 / 3 + t^5 / 5 + ...), and each term gains five bits.
  Value t = apply<DivFOp>(b, apply<SubFOp>(b, significand, number(1)),
                          apply<AddFOp>(b, significand, number(1)));
  Value rest = series(b, apply<MulFOp>(b, t, t), fraction / 5, [](int k) {
    return 2 * llvm::numbers::log2e / (2 * k + 1);
  });
  return {whole, apply<MulFOp>(b, t, rest)};
}

/// 2^(`exact` + `rest`). Their sum is only used to find the nearest integer, so
/// its rounding costs no accuracy.
static Value exponential(Emitter &b, Value exact, Value rest) {
  auto type = cast<FloatType>(getElementTypeOrSelf(exact));
  int64_t bias = APFloat::semanticsMaxExponent(type.getFloatSemantics());
  auto within = [&](Value value, double most) {
    return limit(b, CmpFPredicate::OLT,
                 limit(b, CmpFPredicate::OGT, value, -most), most);
  };
  // Truncating a positive number is the same in every rounding mode. Two
  // factors reach beyond the range at both ends.
  Value raised = apply<AddFOp>(
      b, within(apply<AddFOp>(b, exact, rest), double(2 * bias - 4)),
      floatLike(b, exact, double(2 * bias) + 0.5));
  Value fields = convert(b, raised, b.getI32Type());
  Value nearest = convert(b, apply<SubIOp>(b, fields, 2 * bias), type);
  Value result = series(
      b, within(apply<AddFOp>(b, apply<SubFOp>(b, exact, nearest), rest), 1),
      type.isF32() ? 8 : 14, [](int k) {
        return std::pow(llvm::numbers::ln2, k) / std::tgamma(k + 1);
      });
  Value half = apply<ShRUIOp>(b, fields, 1);
  for (Value field : {half, apply<SubIOp>(b, fields, half)}) {
    Value bits =
        apply<ShLIOp>(b, convert(b, field, b.getIntegerType(type.getWidth())),
                      int64_t(type.getFPMantissaWidth()) - 1);
    result = apply<MulFOp>(b, result, bitcast(b, bits, type));
  }
  return result;
}

/// 2^(p log2 x), which errs by less than 4 + 2 |p| units in the last place.
static Value generalPower(Emitter &b, Value magnitude, double p) {
  auto type = cast<FloatType>(getElementTypeOrSelf(magnitude));
  auto number = [&](double value) { return floatLike(b, magnitude, value); };
  // A larger exponent takes every number but 1 out of the range as well.
  double most = std::ldexp(1, int(type.getWidth()) + 8);
  p = std::clamp(p, -most, most);
  Value isOrdinary =
      both(b, compare(b, CmpFPredicate::OGT, magnitude, number(0)),
           compare(b, CmpFPredicate::OLT, magnitude, number(HUGE_VAL)));
  auto [whole, rest] =
      logarithm(b, select(b, isOrdinary, magnitude, number(1)));
  // The leading digits of p have an exact product with any exponent.
  constexpr int kLeadingDigits = 12;
  int shift = kLeadingDigits - 1 - std::ilogb(p);
  double leading = std::ldexp(std::trunc(std::ldexp(p, shift)), -shift);
  Value result =
      exponential(b, apply<MulFOp>(b, whole, number(leading)),
                  apply<AddFOp>(b, apply<MulFOp>(b, whole, number(p - leading)),
                                apply<MulFOp>(b, rest, number(p))));
  return select(b, isOrdinary, result,
                p > 0 ? magnitude : apply<DivFOp>(b, number(1), magnitude));
}

Value power(Emitter &b, Value magnitude, double p) {
  if (!isSmallAndWhole(p))
    return generalPower(b, magnitude, p);
  if (p <= 1)
    return p == 1 ? magnitude : floatLike(b, magnitude, 1);
  Value half = power(b, magnitude, std::floor(p / 2));
  Value square = MulFOp::create(b, half, half);
  return std::fmod(p, 2) == 0 ? square : MulFOp::create(b, square, magnitude);
}

Value root(Emitter &b, Value magnitude, double p, FloatType result) {
  if (!isSmallAndWhole(p))
    return generalPower(b, magnitude, 1 / p);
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
