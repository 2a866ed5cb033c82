//===- Index.cpp - Index arithmetic that folds and knows its bounds -------===//

#include "Emit/Index.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

namespace poolir {

static int64_t saturate(__int128 value) {
  return static_cast<int64_t>(
      std::clamp<__int128>(value, -Index::kUnbounded, Index::kUnbounded));
}

/// The bounds of a product of two bounded values.
static std::pair<int64_t, int64_t> multiplyBounds(__int128 aLow, __int128 aHigh,
                                                  int64_t cLow, int64_t cHigh) {
  auto [low, high] =
      std::minmax({aLow * cLow, aLow * cHigh, aHigh * cLow, aHigh * cHigh});
  return {saturate(low), saturate(high)};
}

/// Arithmetic that wraps, as the generated code's does.
static int64_t multiplyAdd(int64_t a, int64_t c, int64_t addend) {
  return static_cast<int64_t>(uint64_t(a) * uint64_t(c) + uint64_t(addend));
}

Index::Index(Emitter &b, Value value, int64_t low, int64_t high) {
  assert(value.getType().isIndex() && "an Index wraps the index type");
  if (std::optional<int64_t> constant = getConstantIntValue(value)) {
    *this = Index(*constant);
    return;
  }
  emitter = &b;
  terms.push_back({value, 1, low, high});
  lowest = -kUnbounded;
  highest = kUnbounded;
  *this = within(low, high);
}

void Index::checkPromise(int64_t low, int64_t high) const {
  Emitter &b = *emitter;
  auto require = [&](arith::CmpIPredicate predicate, int64_t bound) {
    cf::AssertOp::create(
        b, arith::CmpIOp::create(b, predicate, value(b), Index(bound).value(b)),
        ("an index broke its promise to lie in [" + Twine(low) + ", " +
         Twine(high) + "]")
            .str());
  };
  if (low > lowest)
    require(arith::CmpIPredicate::sge, low);
  if (high < highest)
    require(arith::CmpIPredicate::sle, high);
}

Index Index::within(int64_t low, int64_t high) const {
  if (terms.empty())
    return *this;
  if (emitter->checksPromises)
    checkPromise(low, high);
  Index result = *this;
  result.lowest = std::max(lowest, low);
  result.highest = std::min(highest, high);
  // Contradictory bounds arise only in code that never runs.
  return result.lowest >= result.highest ? Index(result.lowest) : result;
}

Index Index::pinned(int64_t low, int64_t high) const {
  Index bounded = within(low, high);
  if (bounded.terms.empty())
    return bounded;
  return {*emitter, value(*emitter), bounded.lowest, bounded.highest};
}

Index Index::asDivisor() const {
  if (terms.empty())
    return *this;
  Emitter &b = *emitter;
  Index result = isOneValue() ? *this : pinned(lowest, highest);
  // The checks of a size may come later, so this must not trap.
  Value divisor = arith::MaxUIOp::create(b, result.value(b), Index(1).value(b));
  if (result.isOneValue())
    result.terms[0].reciprocal =
        arith::DivUIOp::create(b, Index(-1).value(b), divisor);
  return result;
}

/// The estimate is right, or too small by one.
static Value divideByReciprocal(Emitter &b, Value dividend, Value divisor,
                                Value reciprocal) {
  using namespace arith;
  Value estimate = MulUIExtendedOp::create(b, dividend, reciprocal).getHigh();
  Value rest =
      SubIOp::create(b, dividend, MulIOp::create(b, estimate, divisor));
  Value isShort = CmpIOp::create(b, CmpIPredicate::uge, rest, divisor);
  return AddIOp::create(b, estimate,
                        IndexCastUIOp::create(b, b.getIndexType(), isShort));
}

Index Index::scaled(int64_t factor) const {
  if (factor == 0 || terms.empty())
    return multiplyAdd(offset, factor, 0);
  Index result = *this;
  for (Term &term : result.terms)
    term.factor = multiplyAdd(term.factor, factor, 0);
  result.offset = multiplyAdd(offset, factor, 0);
  std::tie(result.lowest, result.highest) =
      multiplyBounds(lowest, highest, factor, factor);
  return result;
}

Index operator+(const Index &a, const Index &c) {
  Index sum = a;
  sum.emitter = a.emitter ? a.emitter : c.emitter;
  sum.offset = multiplyAdd(a.offset, 1, c.offset);
  for (const Index::Term &term : c.terms) {
    auto *same = llvm::find_if(sum.terms, [&](const Index::Term &each) {
      return each.value == term.value;
    });
    if (same == sum.terms.end())
      sum.terms.push_back(term);
    else
      same->factor = multiplyAdd(same->factor, 1, term.factor);
  }
  llvm::erase_if(sum.terms,
                 [](const Index::Term &term) { return term.factor == 0; });
  if (sum.terms.empty())
    return sum.offset;

  // Terms may have cancelled, so take the better of two bounds.
  __int128 low = sum.offset, high = sum.offset;
  for (const Index::Term &term : sum.terms) {
    auto bounds = multiplyBounds(term.low, term.high, term.factor, term.factor);
    low += bounds.first;
    high += bounds.second;
  }
  sum.lowest = saturate(std::max(low, __int128(a.lowest) + c.lowest));
  sum.highest = saturate(std::min(high, __int128(a.highest) + c.highest));
  return sum;
}

Index operator*(const Index &a, const Index &c) {
  if (a.terms.empty())
    return c.scaled(a.offset);
  if (c.terms.empty())
    return a.scaled(c.offset);
  // Neighbouring values of `a` share one multiplication.
  Emitter &b = *a.emitter;
  Index varying = a - a.offset;
  auto [low, high] =
      multiplyBounds(varying.lowest, varying.highest, c.lowest, c.highest);
  Index product(b, arith::MulIOp::create(b, varying.value(b), c.value(b)), low,
                high);
  std::tie(low, high) =
      multiplyBounds(a.lowest, a.highest, c.lowest, c.highest);
  return (c.scaled(a.offset) + product).within(low, high);
}

Index floorDiv(const Index &a, const Index &divisor) {
  if (!divisor.terms.empty()) {
    if (a.is(0))
      return 0;
    Emitter &b = *divisor.emitter;
    Value dividend = a.value(b), by = divisor.value(b);
    Value reciprocal =
        divisor.isOneValue() ? divisor.terms[0].reciprocal : Value();
    return {b,
            reciprocal ? divideByReciprocal(b, dividend, by, reciprocal)
                       : arith::DivUIOp::create(b, dividend, by),
            0, a.highest};
  }
  int64_t by = divisor.offset;
  assert(by > 0 && "the divisor is positive");
  int64_t low = floorDiv(a.lowest, by), high = floorDiv(a.highest, by);
  if (low == high)
    return low;
  if (llvm::all_of(a.terms, [&](const Index::Term &term) {
        return term.factor % by == 0;
      })) {
    Index quotient = a;
    for (Index::Term &term : quotient.terms)
      term.factor /= by;
    quotient.offset = floorDiv(a.offset, by);
    quotient.lowest = low;
    quotient.highest = high;
    return quotient;
  }
  Emitter &b = *a.emitter;
  SmallVector<Value> operands;
  AffineExpr dividend = Index::toMap(b.getContext(), a, operands).getResult(0);
  return {b,
          affine::AffineApplyOp::create(
              b, AffineMap::get(operands.size(), 0, dividend.floorDiv(by)),
              operands),
          low, high};
}

Index minOf(const Index &a, const Index &c) {
  Index difference = a - c;
  if (difference.highest <= 0 || difference.lowest >= 0)
    return difference.highest <= 0 ? a : c;
  Emitter &b = *difference.emitter;
  return {b, arith::MinSIOp::create(b, a.value(b), c.value(b)),
          std::min(a.lowest, c.lowest), std::min(a.highest, c.highest)};
}

Index maxOf(const Index &a, const Index &c) {
  Index difference = a - c;
  if (difference.highest <= 0 || difference.lowest >= 0)
    return difference.lowest >= 0 ? a : c;
  Emitter &b = *difference.emitter;
  return {b, arith::MaxSIOp::create(b, a.value(b), c.value(b)),
          std::max(a.lowest, c.lowest), std::max(a.highest, c.highest)};
}

/// How deeply `value`, or the deepest value it is computed from, is nested.
static unsigned depthOf(Value value, unsigned effort = 6) {
  unsigned depth = 0;
  Operation *op = value.getDefiningOp();
  if (op && effort > 0 && op->getNumRegions() == 0) {
    for (Value operand : op->getOperands())
      depth = std::max(depth, depthOf(operand, effort - 1));
    return depth;
  }
  for (Region *region = value.getParentRegion(); region;
       region = region->getParentRegion())
    ++depth;
  return depth;
}

AffineMap Index::toMap(MLIRContext *context, ArrayRef<Index> results,
                       SmallVectorImpl<Value> &operands) {
  // Outer terms come first, so that partial sums can leave the inner loops.
  llvm::SmallMapVector<Value, std::pair<unsigned, size_t>, 8> depths;
  for (const Index &result : results)
    for (const Term &term : result.terms)
      depths.try_emplace(term.value, depthOf(term.value), depths.size());
  operands.assign(depths.keys().begin(), depths.keys().end());
  llvm::sort(operands, [&](Value a, Value c) { return depths[a] < depths[c]; });

  SmallVector<AffineExpr> exprs;
  for (const Index &result : results) {
    AffineExpr sum = getAffineConstantExpr(0, context);
    for (auto [position, operand] : llvm::enumerate(operands))
      for (const Term &term : result.terms)
        if (term.value == operand)
          sum = sum + getAffineDimExpr(position, context) * term.factor;
    exprs.push_back(sum + result.offset);
  }
  return AffineMap::get(operands.size(), 0, exprs, context);
}

Value Index::value(Emitter &b) const {
  if (terms.empty())
    return arith::ConstantIndexOp::create(b, offset);
  if (isOneValue())
    return terms[0].value;
  SmallVector<Value> operands;
  AffineMap map = toMap(b.getContext(), *this, operands);
  return affine::AffineApplyOp::create(b, map, operands);
}

Value Index::value(Emitter &b, Type type) const {
  return b.createOrFold<arith::IndexCastOp>(type, value(b));
}

Value isLess(Emitter &b, const Index &a, const Index &c) {
  Index difference = a - c;
  if (difference.high() < 0 || difference.low() >= 0)
    return arith::ConstantOp::create(b, b.getBoolAttr(difference.high() < 0));
  return arith::CmpIOp::create(b, arith::CmpIPredicate::slt, a.value(b),
                               c.value(b));
}

Index productOf(ArrayRef<Index> factors) {
  Index product = 1;
  for (const Index &factor : factors)
    product = product * factor;
  return product;
}

SmallVector<Index> sizesOf(Emitter &b, Value shaped) {
  SmallVector<Index> sizes;
  for (auto [dim, size] :
       llvm::enumerate(cast<ShapedType>(shaped.getType()).getShape()))
    sizes.push_back(
        ShapedType::isStatic(size)
            ? Index(size)
            : Index(b, linalg::createOrFoldDimOp(b, b.getLoc(), shaped, dim)));
  return sizes;
}

} // namespace poolir
