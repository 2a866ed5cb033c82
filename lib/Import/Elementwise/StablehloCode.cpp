//===- StablehloCode.cpp - StableHLO's elementwise ops --------------------===//
//
// Where StableHLO leaves a result open, as for an integer division by 0 or a
// float that no integer holds, it is XLA's.
//
//===----------------------------------------------------------------------===//

#include "Import/Absorb/Evaluator.h"
#include "Import/Elementwise/Code.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/TypeUtilities.h"

#include <cmath>

namespace poolir::import {
using namespace arith;

namespace {
/// An op that is one scalar op, which depends on the elements.
struct Plain {
  StringLiteral name;
  unsigned operands;
  StringLiteral onFloats, onSigned = "", onUnsigned = "", onBooleans = "";

  StringRef on(Type type) const {
    if (isa<FloatType>(type))
      return onFloats;
    if (type.isInteger(1))
      return onBooleans;
    return type.isUnsignedInteger() ? onUnsigned : onSigned;
  }
};
} // namespace

constexpr Plain kPlainOps[] = {
    {"add", 2, "arith.addf", "arith.addi", "arith.addi", "arith.ori"},
    {"subtract", 2, "arith.subf", "arith.subi", "arith.subi"},
    {"multiply", 2, "arith.mulf", "arith.muli", "arith.muli", "arith.andi"},
    {"maximum", 2, "arith.maximumf", "arith.maxsi", "arith.maxui", "arith.ori"},
    {"minimum", 2, "arith.minimumf", "arith.minsi", "arith.minui",
     "arith.andi"},
    {"and", 2, "", "arith.andi", "arith.andi", "arith.andi"},
    {"or", 2, "", "arith.ori", "arith.ori", "arith.ori"},
    {"xor", 2, "", "arith.xori", "arith.xori", "arith.xori"},
    {"abs", 1, "math.absf", "math.absi"},
    {"divide", 2, "arith.divf"},
    {"remainder", 2, "arith.remf"},
    {"power", 2, "math.powf"},
    {"atan2", 2, "math.atan2"},
    {"negate", 1, "arith.negf"},
    {"cbrt", 1, "math.cbrt"},
    {"ceil", 1, "math.ceil"},
    {"cosine", 1, "math.cos"},
    {"exponential", 1, "math.exp"},
    {"exponential_minus_one", 1, "math.expm1"},
    {"floor", 1, "math.floor"},
    {"log", 1, "math.log"},
    {"log_plus_one", 1, "math.log1p"},
    {"round_nearest_afz", 1, "math.round"},
    {"round_nearest_even", 1, "math.roundeven"},
    {"rsqrt", 1, "math.rsqrt"},
    {"sine", 1, "math.sin"},
    {"sqrt", 1, "math.sqrt"},
    {"tan", 1, "math.tan"},
    {"tanh", 1, "math.tanh"},
    // These are CHLO's.
    {"acos", 1, "math.acos"},
    {"acosh", 1, "math.acosh"},
    {"asin", 1, "math.asin"},
    {"asinh", 1, "math.asinh"},
    {"atan", 1, "math.atan"},
    {"atanh", 1, "math.atanh"},
    {"cosh", 1, "math.cosh"},
    {"erf", 1, "math.erf"},
    {"erfc", 1, "math.erfc"},
    {"sinh", 1, "math.sinh"}};

/// The scalar op for a plain op on elements of `type`. It is empty if none is.
static StringRef findPlain(StringRef name, unsigned operands, Type type) {
  for (const Plain &plain : kPlainOps)
    if (plain.name == name && plain.operands == operands)
      return plain.on(type);
  return "";
}

static Value convertToInteger(ScalarBuilder &b, Value x, Type to,
                              bool isUnsigned) {
  unsigned width = to.getIntOrFloatBitWidth();
  APInt lowest = APSInt::getMinValue(width, isUnsigned);
  APInt highest = APSInt::getMaxValue(width, isUnsigned);
  double end = std::ldexp(1, int(width) - !isUnsigned);
  Value code = isUnsigned ? Value(FPToUIOp::create(b, to, x))
                          : Value(FPToSIOp::create(b, to, x));
  code = b.select(b.compare(CmpFPredicate::OGE, x, end), b.integer(to, highest),
                  code);
  code = b.select(b.compare(CmpFPredicate::OLE, x, isUnsigned ? 0 : -end),
                  b.integer(to, lowest), code);
  return b.select(CmpFOp::create(b, CmpFPredicate::UNO, x, x), b.number(to, 0),
                  code);
}

/// `from` and `to` have their signs, and `type` is `to` without.
static Value convert(ScalarBuilder &b, Value x, Type from, Type to, Type type) {
  bool isFloat = isa<FloatType>(from);
  if (x.getType() == type)
    return x;
  if (to.isInteger(1))
    return isFloat ? b.compare(CmpFPredicate::UNE, x, 0)
                   : CmpIOp::create(b, CmpIPredicate::ne, x,
                                    b.number(x.getType(), 0));
  if (isFloat && isa<IntegerType>(to))
    return convertToInteger(b, x, type, to.isUnsignedInteger());
  // Between f16 and bf16, neither is the wider.
  if (isFloat && from.getIntOrFloatBitWidth() == to.getIntOrFloatBitWidth())
    x = ExtFOp::create(b, b.getF32Type(), x);
  return convertScalarToDtype(b, b.getLoc(), x, type,
                              from.isUnsignedInteger() || from.isInteger(1));
}

static Value compare(ScalarBuilder &b, Comparison holds, Type type, Value x,
                     Value y) {
  bool isOrder = holds.less != holds.greater;
  std::string relation = holds.equal ? "eq" : "ne";
  if (isOrder)
    relation = {holds.less ? 'l' : 'g', holds.equal ? 'e' : 't'};
  if (isa<FloatType>(type))
    return CmpFOp::create(
        b, *symbolizeCmpFPredicate((holds.unordered ? "u" : "o") + relation), x,
        y);
  if (isOrder)
    relation.insert(0,
                    type.isUnsignedInteger() || type.isInteger(1) ? "u" : "s");
  return CmpIOp::create(b, *symbolizeCmpIPredicate(relation), x, y);
}

/// With a constant divisor the tests fold away, and the rest can fuse.
static Value divideIntegers(ScalarBuilder &b, Value x, Value y, bool isUnsigned,
                            bool isRemainder) {
  Type type = x.getType();
  auto is = [&](double value) {
    return b.createOrFold<CmpIOp>(CmpIPredicate::eq, y, b.number(type, value));
  };
  Value one = b.number(type, 1), isZero = is(0);
  Value divisor = b.select(isZero, one, y);
  if (!isUnsigned)
    divisor = b.select(is(-1), one, divisor);
  std::string name = isRemainder ? "arith.rem" : "arith.div";
  Value result = b.apply(name + (isUnsigned ? "ui" : "si"), {x, divisor});
  if (!isUnsigned && !isRemainder)
    result =
        b.select(is(-1), b.apply("arith.subi", {b.number(type, 0), x}), result);
  return b.select(isZero, isRemainder ? x : b.number(type, -1), result);
}

using Write = decltype(ElementCode::write);

/// The code of an op whose operands and result all hold `type`.
static Write readUniform(Operation *op, StringRef name, Type type) {
  unsigned count = op->getNumOperands();
  bool isFloat = isa<FloatType>(type);
  bool isInteger = !isFloat && !type.isInteger(1);
  if (StringRef plain = findPlain(name, count, type); !plain.empty())
    return [=](ScalarBuilder &b, ValueRange x) { return b.apply(plain, x); };
  if (name == "clamp" && count == 3)
    return [=](ScalarBuilder &b, ValueRange x) {
      Value above = b.apply(findPlain("maximum", 2, type), {x[1], x[0]});
      return b.apply(findPlain("minimum", 2, type), {above, x[2]});
    };
  if ((name == "divide" || name == "remainder") && count == 2 && isInteger) {
    std::optional<double> known = getUniformValue(op->getOperand(1));
    return [=](ScalarBuilder &b, ValueRange x) {
      return divideIntegers(b, x[0],
                            known ? b.number(x[1].getType(), *known) : x[1],
                            type.isUnsignedInteger(), name == "remainder");
    };
  }
  if (count != 1)
    return {};
  if (name == "square")
    return [=](ScalarBuilder &b, ValueRange x) {
      return b.apply(findPlain("multiply", 2, type), {x[0], x[0]});
    };
  if (name == "logistic" && isFloat)
    return [](ScalarBuilder &b, ValueRange x) { return b.logistic(x[0]); };
  if (name == "sign" && isFloat)
    return [=](ScalarBuilder &b, ValueRange x) {
      return b.select(b.compare(CmpFPredicate::ONE, x[0], 0),
                      b.apply("math.copysign", {b.number(type, 1), x[0]}),
                      x[0]);
    };
  if (name == "negate" && isInteger)
    return [](ScalarBuilder &b, ValueRange x) {
      return b.apply("arith.subi", {b.number(x[0].getType(), 0), x[0]});
    };
  if (name == "not" && !isFloat)
    return [](ScalarBuilder &b, ValueRange x) {
      return b.apply("arith.xori", {x[0], b.number(x[0].getType(), -1)});
    };
  return {};
}

/// The code of `op`, whose result holds `type` once its sign is dropped.
static Write readArithmetic(Operation *op, Type type) {
  StringRef name = op->getName().stripDialect();
  auto from = llvm::map_to_vector(
      op->getOperands(), [](Value each) { return getElementTypeOrSelf(each); });
  Type first = from.front(), to = getElementTypeOrSelf(op->getResult(0));
  if (isStablehlo(op, "convert", 1))
    return [=](ScalarBuilder &b, ValueRange x) {
      return convert(b, x[0], first, to, type);
    };
  if (isStablehlo(op, "select", 3) && first.isInteger(1) && from[1] == to &&
      from[2] == to)
    return [](ScalarBuilder &b, ValueRange x) {
      return b.select(x[0], x[1], x[2]);
    };
  if (!llvm::all_equal(from))
    return {};
  if (std::optional<Comparison> holds = getComparison(op);
      holds && to.isInteger(1))
    return [=](ScalarBuilder &b, ValueRange x) {
      return compare(b, *holds, first, x[0], x[1]);
    };
  if (isStablehlo(op, "is_finite", 1) && isa<FloatType>(first) &&
      to.isInteger(1))
    return [](ScalarBuilder &b, ValueRange x) {
      return b.compare(CmpFPredicate::OLT, b.apply("math.absf", x), HUGE_VAL);
    };
  return first == to ? readUniform(op, name, to) : Write();
}

std::optional<ElementCode> readStablehloCode(Operation *op) {
  if (!llvm::all_of(op->getOperandTypes(), llvm::IsaPred<RankedTensorType>) ||
      !isa<RankedTensorType>(op->getResult(0).getType()))
    return std::nullopt;
  ElementCode code{asSignless(op->getResult(0).getType())};
  if (std::optional<Dims> sources = getRearrangement(op)) {
    if (Value sizes = op->getOperands().back();
        op->getNumOperands() == 2 &&
        getElementTypeOrSelf(sizes).isSignlessInteger() &&
        shapeOf(sizes) == ArrayRef(code.type.getRank()))
      code.sizes = sizes;
    return code.addOperand(op->getOpOperand(0), *sources) ? std::optional(code)
                                                          : std::nullopt;
  }
  for (OpOperand &use : op->getOpOperands())
    if (!code.addBroadcastOperand(use))
      return std::nullopt;
  code.write = readArithmetic(op, code.type.getElementType());
  return code.write ? std::optional(code) : std::nullopt;
}

} // namespace poolir::import
