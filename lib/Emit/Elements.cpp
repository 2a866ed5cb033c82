//===- Elements.cpp - Conversions of stored floats ------------------------===//

#include "Emit/Elements.h"
#include "mlir/IR/TypeUtilities.h"

namespace poolir {
using namespace arith;

/// The difference of the exponent biases of f32 and f16, in place in an f32.
constexpr int64_t kRebias = (127 - 15) << 23;
/// The bits that the significand of f32 has beyond that of f16.
constexpr int64_t kDroppedBits = 13;

Value widenFloat(Emitter &b, Value stored, bool nativeF16) {
  Type element = getElementTypeOrSelf(stored), f32 = b.getF32Type();
  if (!element.isF16() && !element.isBF16())
    return stored;
  if (element.isF16() && nativeF16)
    return convert(b, stored, f32);
  Value bits =
      ExtUIOp::create(b, typeLike(stored, b.getI32Type()), bitsOf(b, stored));
  if (element.isBF16())
    return bitcast(b, apply<ShLIOp>(b, bits, 16), f32);

  Value magnitude = apply<AndIOp>(b, bits, 0x7fff);
  Value normal =
      apply<AddIOp>(b, apply<ShLIOp>(b, magnitude, kDroppedBits), kRebias);
  Value special = apply<AddIOp>(b, normal, kRebias);
  Value small = convert(b, magnitude, f32);
  small = bitsOf(b, apply<MulFOp>(b, small, floatLike(b, small, 0x1p-24)));
  Value result =
      select(b, isLess(b, magnitude, 0x400), small,
             select(b, isLess(b, magnitude, 0x7c00), normal, special));
  Value sign = apply<ShLIOp>(b, apply<AndIOp>(b, bits, 0x8000), 16);
  return bitcast(b, apply<OrIOp>(b, result, sign), f32);
}

/// Shifts right, rounding to nearest with ties to even.
static Value shiftRounded(Emitter &b, Value bits, int64_t shift) {
  Value odd = apply<AndIOp>(b, apply<ShRUIOp>(b, bits, shift), 1);
  Value bias = apply<AddIOp>(b, odd, (int64_t(1) << (shift - 1)) - 1);
  return apply<ShRUIOp>(b, apply<AddIOp>(b, bits, bias), shift);
}

/// The bits of the f16 nearest to the f32 `value`, in an i32.
static Value roundToHalf(Emitter &b, Value value) {
  Value bits = bitsOf(b, value);
  Value magnitude = apply<AndIOp>(b, bits, INT32_MAX);
  Value normal =
      shiftRounded(b, apply<SubIOp>(b, magnitude, kRebias), kDroppedBits);
  // Adding one half leaves a small value in units of 2^-24, rounded.
  Value half = floatLike(b, value, 0.5);
  Value small = apply<AddFOp>(b, bitcast(b, magnitude, b.getF32Type()), half);
  small = apply<SubIOp>(b, bitsOf(b, small), bitsOf(b, half));
  Value special =
      select(b, isLess(b, magnitude, 0x7f800001), integerLike(b, bits, 0x7c00),
             integerLike(b, bits, 0x7e00));
  Value result = select(
      b, isLess(b, magnitude, (127 - 14) << 23), small,
      select(b, isLess(b, magnitude, (127 + 16) << 23), normal, special));
  return apply<OrIOp>(b, result,
                      apply<AndIOp>(b, apply<ShRUIOp>(b, bits, 16), 0x8000));
}

Value narrowFloat(Emitter &b, Value value, Type element, bool nativeF16,
                  Origin origin) {
  if (element.isBF16() ? b.roundsToBF16 && origin != Origin::Element
                       : !element.isF16() || nativeF16)
    return convert(b, value, element);
  Value bits = bitsOf(b, value);
  if (element.isF16())
    bits = roundToHalf(b, value);
  else if (origin == Origin::Element)
    bits = apply<ShRUIOp>(b, bits, 16);
  else if (origin == Origin::Elements)
    bits = shiftRounded(b, bits, 16);
  else
    bits = select(b, isNan(b, value), integerLike(b, bits, 0x7fc0),
                  shiftRounded(b, bits, 16));
  return bitcast(b, convert(b, bits, b.getI16Type()), element);
}

/// Between sign and magnitude and one's complement, either way.
static Value flipNegatives(Emitter &b, Value bits) {
  int64_t sign = getElementTypeOrSelf(bits).getIntOrFloatBitWidth() - 1;
  return apply<XOrIOp>(b, bits,
                       apply<ShRUIOp>(b, apply<ShRSIOp>(b, bits, sign), 1));
}

/// As integers, negative NaNs lie below -inf and positive ones above +inf.
/// Adding this offset wraps one group around the range, to join the other.
static int64_t keyOffset(const Problem &problem) {
  unsigned precision = cast<FloatType>(problem.element).getFPMantissaWidth();
  int64_t nans = (int64_t(1) << (precision - 1)) - 1;
  bool nanIsGreatest = (problem.spec.picksGreatest()) ==
                       (problem.spec.nan == NanMode::Propagate);
  return nanIsGreatest ? -nans : nans;
}

Value floatToKey(Emitter &b, const Problem &problem, Value stored) {
  return apply<AddIOp>(b, flipNegatives(b, bitsOf(b, stored)),
                       keyOffset(problem));
}

Value keyToFloat(Emitter &b, const Problem &problem, Value key) {
  return bitcast(b, flipNegatives(b, apply<SubIOp>(b, key, keyOffset(problem))),
                 problem.element);
}

} // namespace poolir
