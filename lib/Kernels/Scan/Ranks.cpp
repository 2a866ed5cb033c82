//===- Ranks.cpp - A tap and its number as one value ----------------------===//

#include "Kernels/Scan/Ranks.h"
#include "Emit/Codes.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace poolir {
using namespace arith;

constexpr int64_t kNumberBits = 30;
static_assert(int64_t(1) << kNumberBits == kMaxExtent);
/// The upper half of the least normal f64. A process may treat smaller ones as
/// zero.
constexpr int64_t kLeastNormal = int64_t(1) << 20;
/// The bits of a quiet NaN. Keys of f32 lie within that distance of zero, so
/// their ranks stay below the bits of the f64 infinity.
constexpr int64_t kFloatNan = 0x7fc00000, kDoubleNan = int64_t(0x7ff8) << 48;
/// A NaN of f16 and of bf16, in the upper half of an i32.
constexpr int64_t kShortNan = 0x7fff0000;

/// The rank of an unsigned i32 `key`, with `bits` bits of `tie` below it.
static Value pack(Emitter &b, Value key, Value tie, int64_t bits) {
  Value low = apply<OrIOp>(b, apply<ShLIOp>(b, key, bits), tie);
  Value high =
      apply<AddIOp>(b, apply<ShRUIOp>(b, key, 32 - bits), kLeastNormal);
  int64_t count = Lanes::of(key).count;
  Value halves = count == 1
                     ? concatenate(b, {low, high})
                     : shuffle(b, {low, high}, 2 * count, [&](int64_t lane) {
                         return lane % 2 * count + lane / 2;
                       });
  Value ranks = vector::BitCastOp::create(
      b, VectorType::get(count, b.getF64Type()), halves);
  return count == 1 ? vector::ExtractOp::create(b, ranks, 0) : ranks;
}

/// The key and the tie again.
static std::pair<Value, Value> unpack(Emitter &b, Value rank, int64_t bits) {
  Type i32 = b.getI32Type();
  Value key = convert(b, apply<ShRUIOp>(b, bitsOf(b, rank), bits), i32);
  return {apply<SubIOp>(b, key, kLeastNormal << (32 - bits)),
          apply<AndIOp>(b, convert(b, bitsOf(b, rank), i32),
                        (int64_t(1) << bits) - 1)};
}

Ranks::Ranks(const Reduction &taps, double numbers)
    : b(taps.b), problem(taps.problem), taps(taps), type(taps.accumulator),
      isMin(!problem.spec.picksGreatest()),
      isShort(numbers + 1 < std::ldexp(1, int(tieBits()) - 1)),
      isPlain(type.isInteger(64)), ranked(problem) {
  assert(taps.withIndices && "values alone need no ranks");
  ranked.spec.kind = Kind::Max;
  ranked.spec.nan = NanMode::Propagate;
  ranked.spec.quantization = {};
  ranked.element = isShort        ? Type(b.getI32Type())
                   : type.isF64() ? Type(b.getI64Type())
                                  : b.getF64Type();
}

Reduction Ranks::reduction() const {
  if (isPlain)
    return taps;
  return Reduction(b, ranked, {}, /*withIndices=*/type.isF64())
      .assumingNumbers();
}

int64_t Ranks::nanKey() const {
  int64_t bits = type.isF64() ? kDoubleNan : kFloatNan;
  return problem.spec.nan == NanMode::Propagate ? bits : -bits;
}

/// The key is the magnitude with its sign applied, so that -0 ties with +0.
Partial Ranks::encodeFloat(const Partial &tap) const {
  int64_t top = type.getIntOrFloatBitWidth() - 1;
  Value bits = bitsOf(b, tap.value), isNanTap = isNan(b, tap.value);
  Value magnitude = apply<AndIOp>(b, bits, llvm::maxIntN(top + 1));
  Value sign = apply<ShRSIOp>(b, bits, top);
  Value flipped = apply<XOrIOp>(b, magnitude, sign);
  Value key =
      isMin ? apply<SubIOp>(b, sign, flipped) : apply<SubIOp>(b, flipped, sign);
  Value tie = apply<SubIOp>(b, apply<ShLIOp>(b, tap.number, 1),
                            convert(b, sign, b.getI32Type()));
  Value nan = integerLike(b, key, nanKey());
  // Of NaNs that propagate the last wins, and of other equal taps the first.
  bool propagates = nanKey() > 0;
  if (type.isF64()) {
    if (propagates)
      nan = apply<OrIOp>(b, nan, ExtUIOp::create(b, key.getType(), tap.number));
    return {select(b, isNanTap, nan, key), tie};
  }
  Value inverted = apply<XOrIOp>(b, tie, INT32_MAX);
  return {pack(b, apply<AddIOp>(b, select(b, isNanTap, nan, key), kFloatNan),
               propagates ? select(b, isNanTap, tie, inverted) : inverted,
               kNumberBits + 1)};
}

Partial Ranks::decodeFloat(const Partial &rank) const {
  Value key = rank.value, tie = rank.number;
  if (!type.isF64()) {
    std::tie(key, tie) = unpack(b, rank.value, kNumberBits + 1);
    key = apply<SubIOp>(b, key, kFloatNan);
    Value inverted = apply<XOrIOp>(b, tie, INT32_MAX);
    tie = nanKey() < 0 ? inverted
                       : select(b,
                                compare(b, CmpIPredicate::eq, key,
                                        integerLike(b, key, nanKey())),
                                tie, inverted);
  }
  int64_t size = type.getIntOrFloatBitWidth();
  Value sign =
      apply<ShLIOp>(b, convert(b, tie, b.getIntegerType(size)), size - 1);
  return {bitcast(b, apply<OrIOp>(b, math::AbsIOp::create(b, key), sign), type),
          apply<ShRUIOp>(b, tie, 1)};
}

/// What makes the 32 bits of an integer code an unsigned key, and back.
static int64_t keyFlips(const Problem &problem) {
  return (!problem.spec.picksGreatest() ? -1 : 0) ^
         (problem.spec.quantization.isUnsigned ? 0 : INT32_MIN);
}

/// The key lies in the upper bits of a signed i32, and the tie below it.
Value Ranks::encodeShort(Value stored, Value number) const {
  int64_t ties = llvm::maxUIntN(tieBits());
  Value bits = apply<ShLIOp>(
      b, ExtUIOp::create(b, number.getType(), bitsOf(b, stored)), tieBits());
  if (!isa<FloatType>(type))
    return apply<XOrIOp>(b, apply<OrIOp>(b, bits, number),
                         ((keyFlips(problem) ^ INT32_MIN) & ~ties) | ties);
  Value magnitude = apply<AndIOp>(b, bits, INT32_MAX);
  Value sign = apply<ShRSIOp>(b, bits, 31);
  Value flipped = apply<XOrIOp>(b, magnitude, sign);
  Value key =
      isMin ? apply<SubIOp>(b, sign, flipped) : apply<SubIOp>(b, flipped, sign);
  Value tie = apply<ShLIOp>(b, number, 1);
  Value inverted = apply<XOrIOp>(b, tie, ties);
  int64_t infinity =
      APFloat::getInf(cast<FloatType>(problem.element).getFloatSemantics())
          .bitcastToAPInt()
          .getSExtValue();
  Value isNanTap = compare(b, CmpIPredicate::sgt, magnitude,
                           integerLike(b, bits, infinity << tieBits()));
  Value nan = nanKey() > 0 ? apply<OrIOp>(b, tie, kShortNan)
                           : apply<OrIOp>(b, inverted, -kShortNan);
  return select(b, isNanTap, nan,
                apply<AddIOp>(b, key, apply<AddIOp>(b, inverted, sign)));
}

Partial Ranks::decodeShort(Value rank) const {
  int64_t ties = llvm::maxUIntN(tieBits());
  Value tie = apply<XOrIOp>(b, apply<AndIOp>(b, rank, ties), ties);
  auto widen = [&](Value bits) {
    Type narrow = b.getIntegerType(32 - tieBits());
    return taps.widen(bitcast(b, convert(b, bits, narrow), problem.element))
        .value;
  };
  if (!isa<FloatType>(type))
    return {widen(apply<ShRUIOp>(
                b, apply<XOrIOp>(b, rank, keyFlips(problem) ^ INT32_MIN),
                tieBits())),
            tie};
  if (nanKey() > 0)
    tie = select(
        b,
        compare(b, CmpIPredicate::sge, rank, integerLike(b, rank, kShortNan)),
        apply<XOrIOp>(b, tie, ties), tie);
  Value magnitude = math::AbsIOp::create(b, apply<ShRSIOp>(b, rank, tieBits()));
  return {widen(apply<OrIOp>(b, magnitude, apply<ShLIOp>(b, tie, 15))),
          apply<ShRUIOp>(b, tie, 1)};
}

Partial Ranks::encode(Value stored, Value number) const {
  if (isPlain)
    return {stored, number};
  if (isShort)
    return {encodeShort(stored, number)};
  Partial tap{taps.widen(stored).value, number};
  if (isa<FloatType>(type))
    return encodeFloat(tap);
  Value code =
      extendCode(b, problem.spec.quantization, tap.value, b.getI32Type());
  return {pack(b, apply<XOrIOp>(b, code, keyFlips(problem)),
               apply<XOrIOp>(b, tap.number, kMaxExtent - 1), kNumberBits)};
}

Partial Ranks::decode(const Partial &rank) const {
  if (isPlain)
    return rank;
  if (isShort)
    return decodeShort(rank.value);
  if (isa<FloatType>(type))
    return decodeFloat(rank);
  auto [key, tie] = unpack(b, rank.value, kNumberBits);
  return {convert(b, apply<XOrIOp>(b, key, keyFlips(problem)), type),
          apply<XOrIOp>(b, tie, kMaxExtent - 1)};
}

} // namespace poolir
