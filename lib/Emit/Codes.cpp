//===- Codes.cpp - Integer codes and their requantization -----------------===//

#include "Emit/Codes.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

namespace poolir {
using namespace arith;

Value extendCode(Emitter &b, const Quantization &quantization, Value code,
                 Type type) {
  return quantization.isUnsigned && getElementTypeOrSelf(code) != type
             ? ExtUIOp::create(b, typeLike(code, type), code)
             : convert(b, code, type);
}

Value centerCode(Emitter &b, const Quantization &quantization, Value code,
                 Type type) {
  return apply<SubIOp>(b, extendCode(b, quantization, code, type),
                       quantization.inputZeroPoint);
}

Type centeredType(const Problem &problem, int64_t zeroPoint) {
  auto [low, high] = problem.spec.quantization.codeRange(problem.element);
  bool fits =
      llvm::isInt<32>(low - zeroPoint) && llvm::isInt<32>(high - zeroPoint);
  return IntegerType::get(problem.element.getContext(), fits ? 32 : 64);
}

/// The results that do not saturate, before the zero point is added.
static std::pair<int64_t, int64_t> resultRange(const Problem &problem) {
  const Quantization &quantization = problem.spec.quantization;
  auto [low, high] = quantization.codeRange(problem.element);
  return {low - quantization.outputZeroPoint,
          high - quantization.outputZeroPoint};
}

static Value toCode(Emitter &b, const Problem &problem, Value result) {
  return convert(
      b, apply<AddIOp>(b, result, problem.spec.quantization.outputZeroPoint),
      problem.element);
}

/// Gives the output code of a rounded result, which may be out of range.
static Value saturateToCode(Emitter &b, const Problem &problem, Value result) {
  auto [low, high] = resultRange(problem);
  return toCode(b, problem,
                apply<MinSIOp>(b, apply<MaxSIOp>(b, result, low), high));
}

Value sumToCode(Emitter &b, const Problem &problem, Value sum) {
  const Quantization &quantization = problem.spec.quantization;
  Type result = problem.resultElement;
  auto [low, high] = quantization.codeRange(result);
  bool narrows = bytesOf(getElementTypeOrSelf(sum)) > bytesOf(result);
  if (!problem.hasNaturalSums() && (narrows || quantization.isUnsigned))
    sum = apply<MaxSIOp>(b, sum, low);
  return narrows ? convert(b, apply<MinSIOp>(b, sum, high), result)
                 : extendCode(b, quantization, sum, result);
}

/// A bound on a quotient's magnitude, beyond which every code saturates.
constexpr int64_t kSaturated = int64_t(1) << 34;

Value roundToCode(Emitter &b, const Problem &problem, Value quotient) {
  const PoolSpec &spec = problem.spec;
  auto [low, high] = resultRange(problem);
  // An f32 does not hold the ends of 32 bits, so those saturate as integers.
  bool saturatesLast = spec.form() == Form::Norm &&
                       problem.element.isInteger(32) &&
                       getElementTypeOrSelf(quotient).isF32();
  if (saturatesLast) {
    quotient = limit(b, CmpFPredicate::OLT, quotient, double(kSaturated));
  } else if (spec.quantization.requantizes() || !spec.divisor.taps ||
             spec.form() == Form::Norm) {
    quotient = limit(b, CmpFPredicate::OGT, quotient, double(low));
    quotient = limit(b, CmpFPredicate::OLT, quotient, double(high));
  }
  auto finish = [&](Value result) {
    return saturatesLast ? saturateToCode(b, problem, result)
                         : toCode(b, problem, result);
  };

  // Only truncation is the same in every rounding mode of the process. A half
  // can be added safely, because Problem::exactQuotient keeps a quotient that
  // is no tie several units in the last place away from one.
  IntRounding rounding = spec.quantization.rounding;
  Type integer = saturatesLast
                     ? b.getI64Type()
                     : centeredType(problem, spec.quantization.outputZeroPoint);
  if (rounding == IntRounding::TowardZero)
    return finish(convert(b, quotient, integer));
  Value half =
      math::CopySignOp::create(b, floatLike(b, quotient, 0.5), quotient);
  Value result = convert(b, AddFOp::create(b, quotient, half), integer);
  if (rounding == IntRounding::HalfEven) {
    Value excess = SubFOp::create(
        b, convert(b, result, getElementTypeOrSelf(quotient)), quotient);
    // A tie went away from zero. If that made it odd, it moves back.
    Value raised = apply<SubIOp>(
        b, result,
        apply<ShRSIOp>(b, result, integer.getIntOrFloatBitWidth() - 1));
    result = select(b, compare(b, CmpFPredicate::OEQ, excess, half),
                    apply<AndIOp>(b, raised, -2), result);
  }
  return finish(result);
}

/// What the first of `double_round`'s two roundings adds to the magnitude of
/// the scaled sum, before the shift.
static int64_t firstRoundingBias(const Quantization &quantization) {
  return quantization.shift > 31 ? int64_t(1) << 30 : 0;
}

/// Divides an i32 of at most `most` by a positive `count`, rounding down.
static Value divideNaturals(Emitter &b, Value dividend, Value count,
                            double most, bool hasDoubles) {
  // The added half keeps a product with the reciprocal clear of the integers.
  constexpr double kMostFloatDividend = 0x1p20;
  APInt known;
  bool isKnown = matchPattern(count, m_ConstantInt(&known));
  if (!hasDoubles ||
      (isKnown && (known.isPowerOf2() || most >= kMostFloatDividend)))
    return apply<DivUIOp>(b, dividend, count);
  Type type = most < kMostFloatDividend ? b.getF32Type() : b.getF64Type();
  Value real = convert(b, dividend, type), divisor = convert(b, count, type);
  return convert(
      b,
      apply<MulFOp>(b, apply<AddFOp>(b, real, floatLike(b, real, 0.5)),
                    apply<DivFOp>(b, floatLike(b, divisor, 1), divisor)),
      b.getI32Type());
}

/// V7 in lanes of 32 and 64 bits, or null if the numbers may outgrow those.
/// With D = divisor * 2^shift, each mode rounds (2 |sum| m + an addend) / 2 D
/// down, and that is a shift followed by a division of small numbers.
static Value shiftThenDivide(Emitter &b, const Problem &problem, Value sum,
                             Value divisor, int64_t mostTaps, bool hasDoubles) {
  const PoolSpec &spec = problem.spec;
  const Quantization &quantization = spec.quantization;
  auto mostCount =
      double(spec.divisor.taps ? std::min(problem.maxTaps(), mostTaps)
                               : std::abs(spec.divisor.constant));
  int shift = int(quantization.shift) + 1;
  double mostScaled =
      2 * problem.mostMagnitude(mostTaps) * double(quantization.multiplier) +
      std::ldexp(mostCount, shift);
  // Beyond this dividend, every code saturates.
  double saturated =
      mostCount *
      (std::ldexp(1, int(problem.element.getIntOrFloatBitWidth())) + 1);
  if (problem.mostMagnitude(mostTaps) > INT32_MAX || mostScaled > 0x1.fp63 ||
      saturated > INT32_MAX)
    return {};

  Type i32 = b.getI32Type(), wide = mostScaled < 0x1p32 ? i32 : b.getI64Type();
  auto widen = [&](Value natural) -> Value {
    return wide == i32
               ? natural
               : b.createOrFold<ExtUIOp>(typeLike(natural, wide), natural);
  };
  Value magnitude = sum = convert(b, sum, i32), isNegative;
  if (!problem.hasNaturalSums())
    magnitude = math::AbsIOp::create(b, sum);
  if (spec.divisor.constant < 0)
    isNegative = compare(b, CmpIPredicate::sgt, sum, integerLike(b, sum, 0));
  else if (!problem.hasNaturalSums())
    isNegative = isLess(b, sum, 0);
  // An empty window counts no taps, and its result is replaced.
  Value count = apply<MaxSIOp>(b, b.createOrFold<math::AbsIOp>(divisor), 1);

  IntRounding rounding = quantization.rounding;
  Value scaled =
      apply<MulIOp>(b, widen(magnitude), 2 * quantization.multiplier);
  int64_t half = rounding == IntRounding::TowardZero
                     ? 0
                     : int64_t(1) << quantization.shift;
  if (rounding == IntRounding::DoubleRound)
    half += 2 * firstRoundingBias(quantization);
  scaled = apply<AddIOp>(b, scaled, apply<MulIOp>(b, widen(count), half));
  // Its ties go up, which is towards zero for a negative quotient.
  if (rounding == IntRounding::DoubleRound && isNegative)
    scaled = apply<AddIOp>(b, scaled, convert(b, isNegative, wide));
  Value dividend = apply<ShRUIOp>(b, scaled, shift);
  double most = std::ldexp(mostScaled, -shift);
  if (most > INT32_MAX)
    dividend = apply<MinUIOp>(b, dividend, int64_t(most = saturated));
  dividend = convert(b, dividend, i32);
  Value quotient = divideNaturals(b, dividend, count, most, hasDoubles);

  if (rounding == IntRounding::HalfEven) {
    // A tie went away from zero. If that made it odd, it moves back.
    Value lost = apply<AndIOp>(b, scaled, int64_t(llvm::maxUIntN(shift)));
    Value isTie =
        both(b, compare(b, CmpIPredicate::eq, lost, integerLike(b, lost, 0)),
             compare(b, CmpIPredicate::eq, dividend,
                     apply<MulIOp>(b, quotient, count)));
    quotient = select(b, isTie, apply<AndIOp>(b, quotient, -2), quotient);
  }
  if (isNegative)
    quotient = select(b, isNegative, apply<MulIOp>(b, quotient, -1), quotient);
  return quantization.requantizes() || !spec.divisor.taps
             ? saturateToCode(b, problem, quotient)
             : toCode(b, problem, quotient);
}

/// The magnitude of V7's quotient as an i64, rounded down and limited to
/// kSaturated. The scaled sum may need 128 bits, but neither division does.
static Value divideMagnitudes(Emitter &b, const Quantization &quantization,
                              Value sum, Value divisor) {
  Type i64 = b.getI64Type(), wide = b.getIntegerType(128);
  Value dividend = math::AbsIOp::create(b, convert(b, sum, i64));
  // An empty window counts no taps, and its result is replaced.
  Value count =
      apply<MaxSIOp>(b, math::AbsIOp::create(b, convert(b, divisor, i64)), 1);
  Value whole = apply<DivUIOp>(b, dividend, count);
  if (!quantization.isScaled())
    return apply<MinUIOp>(b, whole, kSaturated);
  Value rest = apply<MulIOp>(b, apply<RemUIOp>(b, dividend, count),
                             quantization.multiplier);
  Value scaled = apply<AddIOp>(
      b, apply<MulIOp>(b, convert(b, whole, wide), quantization.multiplier),
      convert(b, apply<DivUIOp>(b, rest, count), wide));
  return convert(b,
                 apply<MinUIOp>(b,
                                apply<ShRUIOp>(b, scaled, quantization.shift),
                                kSaturated),
                 i64);
}

/// Corrects an i64 `estimate` of the quotient's magnitude by its exact
/// remainder, since a division of 128-bit integers would be a call.
static Value divideWide(Emitter &b, const Problem &problem, Value sum,
                        Value divisor, Value estimate) {
  const Quantization &quantization = problem.spec.quantization;
  Type i64 = b.getI64Type(), wide = b.getIntegerType(128);
  if (quantization.multiplier == 1 && quantization.shift == 0)
    wide = i64;
  auto magnitude = [&](Value value) {
    return convert(b, math::AbsIOp::create(b, convert(b, value, i64)), wide);
  };
  Value numerator = apply<MulIOp>(b, magnitude(sum), quantization.multiplier);
  Value denominator = apply<ShLIOp>(b, magnitude(divisor), quantization.shift);
  // The estimate errs by at most one, so this is up to two too small.
  Value quotient = apply<SubIOp>(b, estimate, 1);
  Value rest = apply<SubIOp>(
      b, numerator, apply<MulIOp>(b, convert(b, quotient, wide), denominator));
  auto incrementIf = [&](Value condition) {
    quotient = apply<SubIOp>(b, quotient, convert(b, condition, i64));
  };
  for (int correction = 0; correction < 2; ++correction) {
    Value fits = compare(b, CmpIPredicate::sge, rest, denominator);
    rest = select(b, fits, apply<SubIOp>(b, rest, denominator), rest);
    incrementIf(fits);
  }
  Value twice = apply<ShLIOp>(b, rest, 1);
  if (quantization.rounding == IntRounding::HalfAway)
    incrementIf(compare(b, CmpIPredicate::sge, twice, denominator));
  if (quantization.rounding == IntRounding::HalfEven) {
    Value odd = convert(b, apply<AndIOp>(b, quotient, 1), wide);
    incrementIf(compare(b, CmpIPredicate::sgt, apply<OrIOp>(b, twice, odd),
                        denominator));
  }
  Value isNegative = isLess(
      b, apply<XOrIOp>(b, convert(b, sum, i64), convert(b, divisor, i64)), 0);
  if (quantization.rounding == IntRounding::DoubleRound) {
    // Its ties go up, which is towards zero for a negative quotient.
    Value bias = apply<MulIOp>(b, magnitude(divisor),
                               2 * firstRoundingBias(quantization));
    bias = apply<AddIOp>(b, bias, convert(b, isNegative, wide));
    incrementIf(compare(b, CmpIPredicate::sge, apply<AddIOp>(b, twice, bias),
                        denominator));
  }
  return saturateToCode(
      b, problem,
      select(b, isNegative, apply<MulIOp>(b, quotient, -1), quotient));
}

/// The high half of the product of unsigned i16 lanes and an i32 `factor`.
static Value highProduct(Emitter &b, Value lanes, Value factor) {
  Lanes shape = Lanes::of(lanes);
  if (!shape.scalable)
    return MulUIExtendedOp::create(
               b, lanes, splat(b, shape, convert(b, factor, b.getI16Type())))
        .getHigh();
  // Upstream cannot lower that op on scalable vectors.
  Value wide = ExtUIOp::create(b, shape.type(b.getI32Type()), lanes);
  return convert(b, apply<ShRUIOp>(b, apply<MulIOp>(b, wide, factor), 16),
                 b.getI16Type());
}

/// The most taps of an average of bytes whose quotient is the high half of one
/// 16-bit product: 256 * 15 * 15 < 2^16.
constexpr int64_t kMaxReciprocalCount = 15;

/// Divides the unsigned i16 `sum` plus `bias` by an i32 `count`, which is a
/// scalar or at most kMaxReciprocalCount. A reciprocal that is rounded down
/// needs one more in the dividend. With 16 significant bits, the nearest one is
/// exact for every dividend (Robison).
static Value multiplyByReciprocal(Emitter &b, Value sum, Value bias,
                                  Value count, bool isSmall) {
  Type i16 = b.getI16Type(), i32 = b.getI32Type();
  count = apply<MaxSIOp>(b, count, 1);
  auto plus = [&](Value increment) {
    return apply<AddIOp>(b, sum,
                         convert(b, apply<AddIOp>(b, bias, increment), i16));
  };
  Value one = integerLike(b, count, 1);
  if (isSmall) {
    Value real = convert(b, count, b.getF32Type());
    Value reciprocal =
        apply<DivFOp>(b, floatLike(b, real, UINT16_MAX + 0.5), real);
    return highProduct(b, plus(one), convert(b, reciprocal, i32));
  }
  Value shift = apply<SubIOp>(b, integerLike(b, count, 31),
                              math::CountLeadingZerosOp::create(b, count));
  Value unit = apply<ShLIOp>(b, one, shift), scale = apply<ShLIOp>(b, unit, 16);
  // Unlike an integer division, this one may be moved out of loops.
  Value down = convert(
      b,
      apply<DivFOp>(b, convert(b, apply<SubIOp>(b, scale, 1), b.getF64Type()),
                    convert(b, count, b.getF64Type())),
      i32);
  Value deficit = apply<SubIOp>(b, scale, apply<MulIOp>(b, down, count));
  Value isDown = compare(b, CmpIPredicate::sle, deficit, unit);
  Value increment = select(b, isDown, one, integerLike(b, count, 0));
  Value reciprocal = apply<SubIOp>(b, apply<AddIOp>(b, down, 1), increment);
  return apply<ShRUIOp>(b, highProduct(b, plus(increment), reciprocal),
                        convert(b, shift, i16));
}

/// A plain average in the sum's own narrow type. It cannot saturate. LLVM turns
/// a division by a constant into a multiplication itself.
static Value divideByCount(Emitter &b, const Problem &problem, Value sum,
                           Value count, bool isConstant) {
  bool isSigned = !problem.hasNaturalSums();
  Value quotient = isSigned ? math::AbsIOp::create(b, sum) : sum;
  Value bias = problem.spec.quantization.rounding == IntRounding::HalfAway
                   ? apply<ShRUIOp>(b, count, 1)
                   : integerLike(b, count, 0);
  Type i16 = b.getI16Type();
  quotient =
      isConstant
          ? apply<DivUIOp>(b, apply<AddIOp>(b, quotient, convert(b, bias, i16)),
                           convert(b, count, i16))
          : multiplyByReciprocal(b, quotient, bias, count,
                                 problem.maxTaps() <= kMaxReciprocalCount);
  if (isSigned)
    quotient =
        select(b, isLess(b, sum, 0), apply<MulIOp>(b, quotient, -1), quotient);
  return toCode(b, problem, quotient);
}

/// Converts an i64 below 2^51, for which AVX2 has no instruction. Added to the
/// bits of 1.5 * 2^52, it counts units in the last place.
static Value smallToDouble(Emitter &b, Value value) {
  constexpr double kBase = 0x1.8p52;
  Value sum =
      bitcast(b, apply<AddIOp>(b, value, llvm::bit_cast<int64_t>(kBase)),
              b.getF64Type());
  return apply<SubFOp>(b, sum, floatLike(b, sum, kBase));
}

double scaleOf(const Quantization &quantization) {
  return std::ldexp(static_cast<double>(quantization.multiplier),
                    -static_cast<int>(quantization.shift));
}

Value divideToCode(Emitter &b, const Problem &problem, Value sum, Value divisor,
                   int64_t mostTaps, bool hasDoubles) {
  const Quantization &quantization = problem.spec.quantization;
  bool roundsTwice = quantization.rounding == IntRounding::DoubleRound;
  if (getElementTypeOrSelf(sum).isInteger(16)) {
    APInt count;
    bool isConstant =
        matchPattern(divisor, m_ConstantInt(&count)) && !count.isZero();
    // Only the lanes of a vector repay a reciprocal of many digits.
    bool isShared = Lanes::of(divisor).isScalar() && !Lanes::of(sum).isScalar();
    if ((isConstant || isShared || problem.maxTaps() <= kMaxReciprocalCount) &&
        hasDoubles && problem.spec.divisor.taps &&
        !quantization.requantizes() && !roundsTwice &&
        quantization.rounding != IntRounding::HalfEven)
      return divideByCount(b, problem, sum, divisor, isConstant);
    if (problem.hasNaturalSums())
      sum = ExtUIOp::create(b, typeLike(sum, b.getI32Type()), sum);
  }
  if (Value code =
          shiftThenDivide(b, problem, sum, divisor, mostTaps, hasDoubles))
    return code;
  if (!hasDoubles)
    return divideWide(b, problem, sum, divisor,
                      divideMagnitudes(b, quantization, sum, divisor));

  FloatType exact = problem.exactQuotient(mostTaps);
  Type real = exact ? exact : b.getF64Type();
  Value numerator =
      exact && exact.isF64() && getElementTypeOrSelf(sum).isInteger(64)
          ? smallToDouble(b, sum)
          : convert(b, sum, real);
  numerator = apply<MulFOp>(b, numerator,
                            floatLike(b, numerator, scaleOf(quantization)));
  Value quotient = apply<DivFOp>(b, numerator, convert(b, divisor, real));
  if (exact)
    return roundToCode(b, problem, quotient);
  Value estimate = limit(b, CmpFPredicate::OLT,
                         math::AbsFOp::create(b, quotient), double(kSaturated));
  return divideWide(b, problem, sum, splat(b, Lanes::of(sum), divisor),
                    convert(b, estimate, b.getI64Type()));
}

} // namespace poolir
