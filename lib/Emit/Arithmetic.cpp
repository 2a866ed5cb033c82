//===- Arithmetic.cpp - A body's scalar ops, on vectors -------------------===//

#include "Emit/Arithmetic.h"
#include "Dialect/Pool/IR/Bodies.h"
#include "Emit/Elements.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

namespace poolir {
using namespace arith;

static bool isHalf(Type type) { return type.isF16() || type.isBF16(); }

/// Whether computing a result in f32 and rounding that gives the op's own
/// value. From a type with more digits than f32, it would round twice.
static bool survivesWidening(Operation &op) {
  if (auto truncation = dyn_cast<TruncFOp>(op))
    return truncation.getIn().getType().isF32() &&
           !truncation.getRoundingmode();
  if (isa<SIToFPOp, UIToFPOp>(op))
    return op.getOperand(0).getType().getIntOrFloatBitWidth() <= 16;
  return !isa<BitcastOp, ConstantOp, ScalingExtFOp, ScalingTruncFOp,
              math::IsNormalOp>(op);
}

/// Makes the divisor 1 where the division would trap.
static void guardDivisor(Emitter &b, Operation &op, Value dividend,
                         Value &divisor) {
  Type type = op.getResult(0).getType();
  unsigned width = type.isIndex() ? IndexType::kInternalStorageBitWidth
                                  : type.getIntOrFloatBitWidth();
  auto number = [&](const APInt &bits) {
    return constant(b, Lanes::of(divisor), b.getIntegerAttr(type, bits));
  };
  auto equals = [&](Value value, const APInt &bits) {
    return compare(b, CmpIPredicate::eq, value, number(bits));
  };
  Value traps = equals(divisor, APInt::getZero(width));
  if (!isa<RemUIOp>(op)) {
    Value isLowest = equals(dividend, APInt::getSignedMinValue(width));
    traps = either(
        b, traps, both(b, isLowest, equals(divisor, APInt::getAllOnes(width))));
  }
  divisor = select(b, traps, number(APInt(width, 1)), divisor);
}

/// If `op` is the maximum of +0 and another value, as ReLU is, that value.
static Value clampedByZero(Operation &op, ArrayRef<Value> operands) {
  for (size_t side = 0; isa<MaximumFOp>(op) && side < 2; ++side)
    if (matchPattern(op.getOperand(side), m_PosZeroFloat()))
      return operands[1 - side];
  return {};
}

void emitArithmetic(Emitter &b, Operation &op, IRMapping &values,
                    bool nativeF16) {
  Lanes lanes;
  SmallVector<Value> operands;
  for (Value operand : op.getOperands()) {
    operands.push_back(values.lookup(operand));
    if (isa<VectorType>(operands.back().getType()))
      lanes = Lanes::of(operands.back());
  }
  Type type = op.getResult(0).getType(), f32 = b.getF32Type();
  if (isa<SelectOp>(op) && isHalf(type)) {
    Value bits = select(b, operands[0], splat(b, lanes, bitsOf(b, operands[1])),
                        splat(b, lanes, bitsOf(b, operands[2])));
    return values.map(op.getResult(0), bitcast(b, bits, type));
  }

  bool widens = survivesWidening(op);
  for (Value &operand : operands)
    operand =
        splat(b, lanes, widens ? widenFloat(b, operand, nativeF16) : operand);
  if (getScalarDomain(&op) == Domain::Partial && !isa<math::IPowIOp>(op))
    guardDivisor(b, op, operands[0], operands[1]);
  Type computed = widens && isHalf(type) ? f32 : type;
  SmallVector<Value, 2> results;
  if (widens && isa<ExtFOp, TruncFOp>(op)) {
    results = {convert(b, operands.front(), computed)};
  } else if (Value other = clampedByZero(op, operands)) {
    // Exactly maximumf, with NaN and -0, in fewer instructions on x86.
    Value zero = floatLike(b, other, 0);
    results = {
        select(b, compare(b, CmpFPredicate::OLE, other, zero), zero, other)};
  } else {
    Operation *copy = b.clone(op, values);
    copy->setOperands(operands);
    for (Value each : copy->getResults())
      each.setType(
          lanes.type(widens && isHalf(each.getType()) ? f32 : each.getType()));
    // These flags promise things of the real elements, not of unused lanes.
    if (auto flagged = dyn_cast<ArithFastMathInterface>(copy))
      copy->setAttr(flagged.getFastMathAttrName(),
                    b.getAttr<FastMathFlagsAttr>(FastMathFlags::none));
    if (computed == type)
      return;
    results = copy->getResults();
  }
  bool isExact =
      isa<MaximumFOp, MinimumFOp, MaxNumFOp, MinNumFOp, NegFOp, math::AbsFOp>(
          op);
  for (auto [old, result] : llvm::zip_equal(op.getResults(), results))
    values.map(old, narrowFloat(b, result, type, nativeF16,
                                isExact ? Origin::Element : Origin::Any));
}

} // namespace poolir
