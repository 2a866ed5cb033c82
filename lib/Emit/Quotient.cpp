//===- Quotient.cpp - The correctly rounded average of a sum --------------===//

#include "Emit/Quotient.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"

namespace poolir {
using namespace arith;

/// The bits of an f32's significand.
constexpr int64_t kFloatDigits = 24;

/// The largest divisor that a division in the accumulator's type serves. An f32
/// must hold it, and for a narrower element also its product with a number
/// halfway between two elements. No inexact quotient then rounds to such a tie.
static int64_t mostPlainDivisor(Type element) {
  int64_t digits = cast<FloatType>(element).getFPMantissaWidth();
  if (digits > kFloatDigits)
    return INT64_MAX;
  return int64_t(1) << (digits == kFloatDigits ? kFloatDigits
                                               : kFloatDigits - digits - 1);
}

static Value productIn(Emitter &b, Type type, ArrayRef<Value> factors) {
  Value product = constant(b, {}, b.getFloatAttr(type, 1));
  for (Value factor : factors)
    product = apply<MulFOp>(b, convert(b, factor, type), product);
  return product;
}

/// The largest divisor of `correctProduct`, and the scale of its correction.
constexpr int64_t kMaxCorrectedDivisor = int64_t(1) << 20;
constexpr double kCorrectionScale = 0x1p22;

/// Corrects the product with the reciprocal by its remainder, which a fused
/// multiplication and addition finds exactly (Markstein). The divisor is a
/// positive integer, so the quotient is a tie or far from one.
static Value correctProduct(Emitter &b, Value sum, Value divisor,
                            bool mayBeEven) {
  Lanes lanes = Lanes::of(sum);
  auto fma = [&](Value a, Value factor, Value addend) {
    return math::FmaOp::create(b, a, splat(b, lanes, factor), addend);
  };
  Value reciprocal = apply<DivFOp>(b, floatLike(b, divisor, 1), divisor);
  Value estimate = apply<MulFOp>(b, sum, reciprocal);
  Value rest = fma(estimate, NegFOp::create(b, divisor), sum);
  Value factor = reciprocal;
  // Only a subnormal quotient of an even divisor can be a tie. Rounding its
  // correction first, to 21 bits more, removes the reciprocal's error.
  if (mayBeEven) {
    rest = apply<MulFOp>(
        b, rest,
        apply<MulFOp>(b, reciprocal, floatLike(b, divisor, kCorrectionScale)));
    factor = floatLike(b, divisor, 1 / kCorrectionScale);
  }
  // The remainder of an infinite sum is NaN, and any number may replace it.
  auto type = cast<FloatType>(divisor.getType());
  APFloat largest = APFloat::getLargest(type.getFloatSemantics());
  rest = limit(b, CmpFPredicate::OLT, rest, largest.convertToDouble());
  return fma(rest, factor, estimate);
}

/// `divisor` is exact, and at most `most` in magnitude.
static Value dividePlainly(const Reduction &reduction, Value sum, Value divisor,
                           int64_t most) {
  Emitter &b = reduction.b;
  APFloat known(0.0), inverse(0.0);
  bool isKnown = matchPattern(divisor, m_ConstantFloat(&known));
  if (isKnown && known.getExactInverse(&inverse))
    return apply<MulFOp>(b, sum, floatLike(b, sum, inverse.convertToDouble()));
  // The reciprocal repays itself only if several lanes share it.
  if (!reduction.nativeFma || most > kMaxCorrectedDivisor ||
      known.isNegative() || Lanes::of(sum).isScalar() ||
      !Lanes::of(divisor).isScalar())
    return apply<DivFOp>(b, sum, divisor);
  return correctProduct(b, sum, divisor,
                        !isKnown || std::fmod(known.convertToDouble(), 2) == 0);
}

/// Of the two f32 around an inexact `wide`, the one whose last bit is set. It
/// is no tie of a narrower type, so it rounds to that type as `wide` does.
static Value roundToOdd(Emitter &b, Value wide) {
  Value nearest = convert(b, wide, b.getF32Type());
  Value exact = math::AbsFOp::create(b, wide);
  Value rounded = math::AbsFOp::create(b, convert(b, nearest, b.getF64Type()));
  auto asMask = [&](CmpFPredicate predicate) {
    return convert(b, compare(b, predicate, rounded, exact), b.getI32Type());
  };
  Value truncated =
      apply<AddIOp>(b, bitsOf(b, nearest), asMask(CmpFPredicate::OGT));
  Value isInexact = apply<AndIOp>(b, asMask(CmpFPredicate::ONE), 1);
  return bitcast(b, apply<OrIOp>(b, truncated, isInexact), b.getF32Type());
}

/// Divides the significand of the f32 `sum` as an integer. A remainder sets the
/// last bit, as in `roundToOdd`.
static Value divideSignificand(Emitter &b, Value sum, Value divisor,
                               bool isNarrowed) {
  // The dividend fills an i64, which leaves the quotient 31 bits or more.
  constexpr int64_t kShift = 62 - kFloatDigits, kFraction = kFloatDigits - 1;
  constexpr int64_t kSpecialExponent = 255;
  Type i64 = b.getI64Type(), f32 = b.getF32Type();
  Value bits = convert(b, bitsOf(b, math::AbsFOp::create(b, sum)), i64);
  Value exponent = apply<MaxSIOp>(b, apply<ShRUIOp>(b, bits, kFraction), 1);
  Value significand = apply<SubIOp>(
      b, bits, apply<ShLIOp>(b, apply<SubIOp>(b, exponent, 1), kFraction));
  Value dividend = apply<ShLIOp>(b, significand, kShift);
  Value count =
      apply<MaxSIOp>(b, math::AbsIOp::create(b, convert(b, divisor, i64)), 1);
  auto sticky = [&](Value kept, Value lost) {
    return apply<OrIOp>(b, kept, apply<MinUIOp>(b, lost, 1));
  };
  Value quotient = sticky(apply<DivUIOp>(b, dividend, count),
                          apply<RemUIOp>(b, dividend, count));

  // Keep two bits more than the result has, which is fewer if it is subnormal,
  // or just the bits of an f32 if that is rounded again.
  int64_t extra = isNarrowed ? 0 : 2;
  Value length = apply<SubIOp>(b, integerLike(b, quotient, 64),
                               math::CountLeadingZerosOp::create(b, quotient));
  Value leastDropped =
      apply<SubIOp>(b, integerLike(b, exponent, kShift + 1 - extra), exponent);
  Value dropped = apply<MaxSIOp>(
      b, apply<SubIOp>(b, length, kFloatDigits + extra), leastDropped);
  Value kept = apply<ShRUIOp>(b, quotient, dropped);
  kept =
      sticky(kept, apply<SubIOp>(b, quotient, apply<ShLIOp>(b, kept, dropped)));
  if (extra) {
    Value odd = apply<AndIOp>(b, apply<ShRUIOp>(b, kept, extra), 1);
    kept = apply<ShRUIOp>(b, apply<AddIOp>(b, apply<AddIOp>(b, kept, odd), 1),
                          extra);
  }
  // The leading bit of `kept` adds one to the exponent.
  Value field = apply<SubIOp>(b, dropped, leastDropped);
  Value magnitude = bitcast(
      b,
      convert(b, apply<AddIOp>(b, apply<ShLIOp>(b, field, kFraction), kept),
              b.getI32Type()),
      f32);
  // Plain division gives the sign, and zeros, infinities and NaN.
  Value estimate = apply<DivFOp>(b, sum, convert(b, divisor, f32));
  Value isOrdinary =
      both(b, compare(b, CmpIPredicate::ne, bits, integerLike(b, bits, 0)),
           compare(b, CmpIPredicate::ne, exponent,
                   integerLike(b, exponent, kSpecialExponent)));
  return select(b, isOrdinary, math::CopySignOp::create(b, magnitude, estimate),
                estimate);
}

Value divideSum(const Reduction &reduction, Value sum,
                const WindowCounts &counts) {
  Emitter &b = reduction.b;
  const Problem &problem = reduction.problem;
  const Divisor &divisor = problem.spec.divisor;
  int64_t most = divisor.taps ? std::min(problem.maxTaps(), counts.mostTaps)
                              : std::abs(divisor.constant);
  if (most <= mostPlainDivisor(problem.element))
    return dividePlainly(reduction, sum,
                         productIn(b, reduction.accumulator, counts.factors),
                         most);

  bool isNarrowed = problem.element != reduction.accumulator;
  if (!reduction.hasDoubles)
    return divideSignificand(b, sum, counts.divisor(b), isNarrowed);
  Type f64 = b.getF64Type();
  Value wide =
      apply<DivFOp>(b, convert(b, sum, f64), productIn(b, f64, counts.factors));
  return isNarrowed ? roundToOdd(b, wide) : convert(b, wide, problem.element);
}

} // namespace poolir
