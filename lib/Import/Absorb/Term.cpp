//===- Term.cpp - Arithmetic on constants and one unknown -----------------===//

#include "Import/Absorb/Term.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/TypeUtilities.h"

#include <cmath>

namespace poolir::import {

Term Term::unknown(Dims dims, bool isSigned) {
  Term term(1);
  term.power = 1;
  term.isOdd = isSigned;
  term.isPositive = !isSigned;
  term.dims = std::move(dims);
  return term;
}

std::optional<double> roundTo(Type type, double value) {
  if (type.isF32())
    return float(value);
  if (auto real = dyn_cast<FloatType>(type)) {
    if (real.getWidth() > 64)
      return std::nullopt;
    APFloat rounded(value);
    bool isInexact = false;
    rounded.convert(real.getFloatSemantics(), APFloat::rmNearestTiesToEven,
                    &isInexact);
    return rounded.convertToDouble();
  }
  if (!type.isIntOrIndex())
    return std::nullopt;
  // A double holds whole numbers of up to 53 bits.
  int bits =
      type.isIndex() ? 53 : std::min<int>(type.getIntOrFloatBitWidth(), 53);
  double count = std::ldexp(1, bits);
  double lowest = type.isUnsignedInteger() || bits == 1 ? 0 : -count / 2;
  if (value >= lowest && value < lowest + count && value == std::trunc(value))
    return value;
  return std::nullopt;
}

static double compute(Arithmetic arithmetic, const Comparison &comparison,
                      bool isInteger, ArrayRef<double> operands) {
  double a = operands.front(), b = operands.back();
  bool isUnordered = std::isunordered(a, b);
  switch (arithmetic) {
  case Arithmetic::Add:
    return a + b;
  case Arithmetic::Subtract:
    return a - b;
  case Arithmetic::Multiply:
    return a * b;
  case Arithmetic::Divide:
    return isInteger ? std::trunc(a / b) : a / b;
  case Arithmetic::FloorDivide:
    return std::floor(a / b);
  case Arithmetic::CeilDivide:
    return std::ceil(a / b);
  case Arithmetic::Reciprocal:
    return 1 / a;
  case Arithmetic::Minimum:
    return isUnordered ? NAN : std::min(a, b);
  case Arithmetic::Maximum:
    return isUnordered ? NAN : std::max(a, b);
  case Arithmetic::Absolute:
    return std::abs(a);
  case Arithmetic::Sign:
    return a == 0 || isUnordered ? a : std::copysign(1, a);
  case Arithmetic::Power:
    return std::pow(a, b);
  case Arithmetic::SquareRoot:
    return std::sqrt(a);
  case Arithmetic::Convert:
    return a;
  case Arithmetic::Compare:
    return (comparison.less && a < b) || (comparison.equal && a == b) ||
           (comparison.greater && a > b) ||
           (comparison.unordered && isUnordered);
  case Arithmetic::Select:
    return a != 0 ? operands[1] : b;
  case Arithmetic::And:
    return double(int64_t(a) & int64_t(b));
  case Arithmetic::Or:
    return double(int64_t(a) | int64_t(b));
  }
  llvm_unreachable("unknown arithmetic");
}

/// Whether the integer operands are the numbers that `op` reads them as. Tables
/// hold signless integers as signed ones, but true as 1.
static bool readsSignsAlike(Operation *op, Arithmetic arithmetic,
                            const Comparison &comparison,
                            ArrayRef<Term> operands) {
  if (comparison.isUnsigned || isa<arith::ExtUIOp, arith::UIToFPOp>(op))
    return llvm::all_of(operands, [](const Term &term) {
      return term.factor.all([](double value) { return value >= 0; });
    });
  return !getElementTypeOrSelf(op->getOperand(0)).isInteger(1) ||
         llvm::is_contained(
             {Arithmetic::Select, Arithmetic::And, Arithmetic::Or}, arithmetic);
}

/// Applies the op to the factors. Constants are rounded as at run time; the
/// factor of x is kept exact.
static std::optional<Table> combineFactors(Operation *op, Arithmetic arithmetic,
                                           ArrayRef<Term> operands,
                                           bool rounds) {
  Type type = getElementTypeOrSelf(op->getResult(0));
  std::optional<Comparison> comparison = Comparison{};
  if (arithmetic == Arithmetic::Compare)
    comparison = getComparison(op);
  if (!comparison || !readsSignsAlike(op, arithmetic, *comparison, operands))
    return std::nullopt;
  bool fits = true, isInteger = type.isIntOrIndex();
  auto table = Table::zip(
      llvm::map_to_vector(operands,
                          [](const Term &each) { return &each.factor; }),
      [&](ArrayRef<double> elements) {
        double exact = compute(arithmetic, *comparison, isInteger, elements);
        std::optional<double> held = rounds ? roundTo(type, exact) : exact;
        fits &= held.has_value();
        return held.value_or(0);
      });
  return fits ? table : std::nullopt;
}

/// Sets what `term` has besides its factor, for a conversion.
static bool convertSymbols(Operation *op, Term &term) {
  Type from = getElementTypeOrSelf(op->getOperand(0));
  Type to = getElementTypeOrSelf(op->getResult(0));
  // Narrower types may not hold a product of sizes.
  if (!term.dims)
    return to.isIndex() ||
           (to.isIntOrFloat() && to.getIntOrFloatBitWidth() >= 32);
  if (!isa<FloatType>(from) || !isa<FloatType>(to))
    return from == to;
  term.isRounded = to.getIntOrFloatBitWidth() < from.getIntOrFloatBitWidth();
  return from == to ||
         to.getIntOrFloatBitWidth() != from.getIntOrFloatBitWidth();
}

static bool raiseSymbols(Term &term, std::optional<double> exponent) {
  // The root of a power would hide where that overflows.
  if (!exponent || !(*exponent > 0) || term.hasSizes() ||
      (term.isOdd && *exponent != std::trunc(*exponent)) ||
      (term.power > 1 && *exponent < 1))
    return false;
  term.power *= *exponent;
  term.isOdd &= std::fmod(*exponent, 2) == 1;
  return true;
}

/// The result of the op, but for its factor.
static std::optional<Term> combineSymbols(Operation *op, Arithmetic arithmetic,
                                          ArrayRef<Term> operands) {
  const Term &a = operands.front(), &b = operands.back();
  Term term = a;
  // Where x is above 0, only the factor decides how a term compares with 0.
  bool hasKnownSign = a.isPositive && a.power <= 1 && !a.hasSizes();
  bool comparesWithZero = hasKnownSign && b.getUniform() == 0.0;
  bool holds = false;
  switch (arithmetic) {
  case Arithmetic::Multiply:
    term.power += b.power;
    term.isOdd ^= b.isOdd;
    term.sizes.append(b.sizes);
    term.inverseSizes.append(b.inverseSizes);
    return term;
  case Arithmetic::Divide:
    term.sizes.append(b.inverseSizes);
    term.inverseSizes.append(b.sizes);
    holds = !b.dims && isa<FloatType>(getElementTypeOrSelf(op->getResult(0)));
    break;
  case Arithmetic::Absolute:
    term.isOdd = false;
    return term;
  case Arithmetic::Power:
    holds = raiseSymbols(term, b.getUniform());
    break;
  case Arithmetic::SquareRoot:
    holds = raiseSymbols(term, 0.5);
    break;
  case Arithmetic::Convert:
    holds = convertSymbols(op, term);
    break;
  case Arithmetic::Maximum:
    holds = comparesWithZero;
    break;
  case Arithmetic::Compare:
  case Arithmetic::Sign:
    term.power = 0;
    holds = arithmetic == Arithmetic::Sign ? hasKnownSign : comparesWithZero;
    break;
  case Arithmetic::Select:
    if (std::optional<double> condition = a.factor.getUniform())
      return *condition != 0 ? operands[1] : b;
    break;
  default:
    break;
  }
  return holds ? std::optional(term) : std::nullopt;
}

/// Whether scaling by `factor` is like dividing by a pool op's divisor. Other
/// factors could overflow or underflow on the way to the result.
static bool isModest(double factor) {
  constexpr double kRoundingSlack = 1.01;
  return std::abs(factor) <= kRoundingSlack &&
         std::abs(factor) * INT32_MAX >= 1;
}

std::optional<Term> apply(Operation *op, Arithmetic arithmetic,
                          ArrayRef<Term> operands) {
  // Rounding toward zero, for one, keeps a value from overflowing.
  if (auto truncation = dyn_cast<arith::TruncFOp>(op);
      truncation && truncation.getRoundingmode())
    return std::nullopt;
  if (arithmetic == Arithmetic::Multiply && operands.size() == 3) {
    if (operands.back().getUniform() != 0.0)
      return std::nullopt;
    operands = operands.drop_back();
  }
  if (llvm::all_of(operands, std::mem_fn(&Term::isConstant)))
    return combineFactors(op, arithmetic, operands, /*rounds=*/true);

  std::optional<Dims> dims;
  for (auto [operand, term] : llvm::zip(op->getOperands(), operands)) {
    if (!term.dims)
      continue;
    // Integer arithmetic on x wraps and truncates.
    if (term.isRounded || (dims && dims != term.dims) ||
        shapeOf(operand) != shapeOf(op->getResult(0)) ||
        (term.power != 0 && !isa<FloatType>(getElementTypeOrSelf(operand))))
      return std::nullopt;
    dims = term.dims;
  }
  std::optional<Term> term = combineSymbols(op, arithmetic, operands);
  if (!term)
    return std::nullopt;
  std::optional<Table> factor =
      combineFactors(op, arithmetic, operands, term->power == 0);
  if (!factor || (term->power != 0 && !factor->all(isModest)))
    return std::nullopt;
  term->factor = std::move(*factor);
  term->dims = dims;
  bool scales = llvm::is_contained({Arithmetic::Multiply, Arithmetic::Divide},
                                   arithmetic) &&
                llvm::any_of(operands, [](const Term &each) {
                  return each.power == 0 &&
                         (each.hasSizes() || each.factor.getUniform() != 1.0);
                });
  term->isScaledRoot = (scales && term->power > 0 && term->power < 1) ||
                       llvm::any_of(operands, std::mem_fn(&Term::isScaledRoot));
  term->isPositive = llvm::any_of(operands, std::mem_fn(&Term::isPositive));
  return term;
}

} // namespace poolir::import
