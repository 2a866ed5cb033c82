//===- Reduction.cpp - A pooling kind as widen, combine and finish --------===//

#include "Emit/Reduction.h"
#include "Emit/Codes.h"
#include "Emit/Elements.h"
#include "Emit/Powers.h"
#include "Emit/Quotient.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/TypeUtilities.h"

namespace poolir {
using namespace arith;

Value WindowCounts::divisor(Emitter &b) const {
  Value product = constant(b, {}, b.getI32IntegerAttr(1));
  for (Value factor : factors)
    product = apply<MulIOp>(b, factor, product);
  return product;
}

Reduction::Reduction(Emitter &b, const Problem &problem, const Plan *plan,
                     bool withIndices)
    : b(b), problem(problem), accumulator(problem.accumulator()),
      withIndices(withIndices), nativeF16(plan && plan->nativeF16),
      nativeFma(plan && plan->nativeFma), hasDoubles(bool(plan)),
      width(plan ? plan->width : 0), nativeMax(!plan || plan->nativeMax),
      mayBeNan(problem.mayBeNan()) {}

Reduction Reduction::assumingNumbers() const {
  Reduction result = *this;
  result.mayBeNan = false;
  return result;
}

static Value center(Emitter &b, const Problem &problem, Value code) {
  const Quantization &quantization = problem.spec.quantization;
  return centerCode(b, quantization, code,
                    centeredType(problem, quantization.inputZeroPoint));
}

/// LLVM undoes a widening of f16 to compare and select the halves, and must
/// then resize every mask. It does not see through this exact doubling.
bool Reduction::doublesTaps() const {
  return problem.comparesFloats && nativeF16 && problem.element.isF16();
}

Partial Reduction::widen(Value stored) const {
  const PoolSpec &spec = problem.spec;
  Value value = stored;
  if (problem.comparesKeys)
    value = floatToKey(b, problem, stored);
  else if (isa<FloatType>(problem.element))
    value = problem.comparesHalves ? stored : widenFloat(b, stored, nativeF16);
  else if (spec.form() == Form::Sum)
    value = centerCode(b, spec.quantization, stored, accumulator);
  else if (spec.form() == Form::Norm)
    value = convert(b, center(b, problem, stored), accumulator);
  else if (accumulator != problem.element)
    value = convert(b, extendCode(b, spec.quantization, stored, b.getI32Type()),
                    accumulator);
  if (doublesTaps())
    value = AddFOp::create(b, value, value);
  Value terms;
  if (spec.skipsNans()) {
    Value isNumber = compare(b, CmpFPredicate::ORD, value, value);
    terms = ExtUIOp::create(b, typeLike(value, b.getI32Type()), isNumber);
    value = select(b, isNumber, value, floatLike(b, value, 0));
  }
  if (spec.form() != Form::Norm)
    return {value, terms};
  if (spec.p != 2)
    value = math::AbsFOp::create(b, value);
  return {power(b, value, spec.p), terms};
}

Partial Reduction::identity(Lanes lanes) const {
  PoolSpec spec = problem.spec;
  spec.emptyValue = {};
  TypedAttr value = b.getZeroAttr(accumulator);
  if (spec.skipsNans())
    return {constant(b, lanes, value),
            constant(b, lanes, b.getI32IntegerAttr(0))};
  if (spec.nan == NanMode::Ignore && isa<FloatType>(accumulator))
    value = b.getFloatAttr(accumulator, std::nan(""));
  else if (spec.selects())
    value = spec.getEmptyValue(accumulator);
  return {constant(b, lanes, value),
          withIndices ? constant(b, lanes, b.getI32IntegerAttr(INT32_MIN))
                      : Value()};
}

static Value numberOf(Emitter &b, const Partial &partial) {
  return partial.number
             ? partial.number
             : constant(b, Lanes::of(partial.value), b.getI32IntegerAttr(0));
}

Partial Reduction::keepIf(Value isValid, const Partial &partial) const {
  Partial none = identity(Lanes::of(partial.value));
  return {blend(b, isValid, partial.value, none.value),
          hasNumbers() ? blend(b, isValid, numberOf(b, partial), none.number)
                       : Value()};
}

/// Whether `challenger` is strictly better; never, if either is NaN.
Value Reduction::beats(Value challenger, Value holder) const {
  bool isMax = problem.spec.picksGreatest();
  if (isa<FloatType>(accumulator))
    return compare(b, isMax ? CmpFPredicate::OGT : CmpFPredicate::OLT,
                   challenger, holder);
  if (problem.spec.quantization.isUnsigned)
    return compare(b, isMax ? CmpIPredicate::ugt : CmpIPredicate::ult,
                   challenger, holder);
  return compare(b, isMax ? CmpIPredicate::sgt : CmpIPredicate::slt, challenger,
                 holder);
}

Value Reduction::selectValue(ArrayRef<Partial> partials) const {
  bool propagates = mayBeNan && problem.spec.nan == NanMode::Propagate;
  Value best = partials.front().value;
  for (const Partial &next : partials.drop_front()) {
    if (propagates && nativeMax) {
      best = problem.spec.picksGreatest()
                 ? apply<MaximumFOp>(b, best, next.value)
                 : apply<MinimumFOp>(b, best, next.value);
      continue;
    }
    // This is one instruction on x86, and gives `next` if either is NaN.
    Value winner = select(b, beats(best, next.value), best, next.value);
    best = mayBeNan && !propagates
               ? select(b, isNan(b, next.value), best, winner)
               : winner;
  }
  if (!propagates || nativeMax)
    return best;
  // The chain above keeps a NaN only if it is the last value. One unordered
  // comparison tests two of the others at once. Its result is all ones, which
  // is a NaN's bits, so it can be ORed into the maximum.
  Value bits = bitsOf(b, best);
  for (size_t first = 0; first + 1 < partials.size(); first += 2) {
    Value found = compare(b, CmpFPredicate::UNO, partials[first].value,
                          partials[first + 1].value);
    bits = apply<OrIOp>(b, bits, convert(b, found, getElementTypeOrSelf(bits)));
  }
  return bitcast(b, bits, accumulator);
}

/// Picks the winner by the specification's rules for ties and NaN (I1).
Partial Reduction::selectWithIndex(const Partial &first, const Partial &second,
                                   Order order) const {
  Value firstIndex = numberOf(b, first), secondIndex = numberOf(b, second);
  bool propagates = problem.spec.nan == NanMode::Propagate;
  auto invert = [&](Value condition) {
    return apply<XOrIOp>(b, condition, -1);
  };
  // Whether `later` replaces `earlier`.
  auto replaces = [&](Value later, Value earlier) {
    Value wins = beats(later, earlier);
    if (!mayBeNan)
      return wins;
    return either(b, wins,
                  propagates
                      ? isNan(b, later)
                      : both(b, isNan(b, earlier), invert(isNan(b, later))));
  };
  Value takeSecond = replaces(second.value, first.value);
  // The identity's index stays negative when a tap's number is added to it.
  if (order == Order::RowMajorWithGaps)
    takeSecond = either(b, takeSecond,
                        compare(b, CmpIPredicate::slt, firstIndex,
                                integerLike(b, firstIndex, 0)));
  if (order == Order::Any) {
    Value isLater = compare(b, CmpIPredicate::ugt, secondIndex, firstIndex);
    // Without mask registers, a select between masks narrows and widens each.
    Value stays = replaces(first.value, second.value);
    Value agree = apply<XOrIOp>(b, stays, takeSecond);
    takeSecond =
        apply<XOrIOp>(b, takeSecond, invert(either(b, agree, isLater)));
  }
  // Of equal numbers either will do, which takes one instruction.
  Value takeValue = mayBeNan ? takeSecond : beats(second.value, first.value);
  return {select(b, takeValue, second.value, first.value),
          select(b, takeSecond, secondIndex, firstIndex)};
}

/// LLVM packs the masks of a vector that is longer than a register into bytes,
/// and unpacks them for each select.
Partial Reduction::selectInPieces(ArrayRef<Partial> partials,
                                  Order order) const {
  SmallVector<SmallVector<Partial>, 0> pieces(
      Lanes::of(partials[0].value).count / width);
  for (const Partial &partial : partials)
    for (auto [piece, value, index] :
         llvm::zip_equal(pieces, split(b, partial.value, width),
                         split(b, numberOf(b, partial), width)))
      piece.push_back({value, index});
  SmallVector<Value> values, indices;
  for (ArrayRef<Partial> piece : pieces) {
    Partial winner = combine(piece, order);
    values.push_back(winner.value);
    indices.push_back(winner.number);
  }
  return {concatenate(b, values), concatenate(b, indices)};
}

/// The sum of partials that are single bytes, if they are. It is taken in 16
/// bits, where a register holds more lanes, and only then widened.
Value Reduction::addBytes(ArrayRef<Partial> partials) const {
  constexpr size_t kMostBytes = 128;
  if (!isInvertible() || bytesOf(accumulator) <= 2 || partials.size() < 3 ||
      partials.size() > kMostBytes)
    return {};
  SmallVector<Value> bytes;
  for (const Partial &partial : partials) {
    Operation *widening = partial.value.getDefiningOp();
    if (!isa_and_nonnull<ExtSIOp, ExtUIOp>(widening) ||
        !getElementTypeOrSelf(widening->getOperand(0)).isInteger(8))
      return {};
    bytes.push_back(widening->getOperand(0));
  }
  const Quantization &quantization = problem.spec.quantization;
  Value sum;
  for (Value byte : bytes) {
    Value term = extendCode(b, quantization, byte, b.getI16Type());
    sum = sum ? AddIOp::create(b, sum, term) : term;
  }
  return extendCode(b, quantization, sum, accumulator);
}

Partial Reduction::combine(ArrayRef<Partial> partials, Order order) const {
  assert(!partials.empty() && "identity() stands for no partials");
  if (partials.size() == 1)
    return {partials[0].value,
            hasNumbers() ? numberOf(b, partials[0]) : Value()};
  if (isIdempotent() && !withIndices)
    return {selectValue(partials)};
  if (Lanes lanes = Lanes::of(partials[0].value);
      withIndices && bytesOf(accumulator) >= 4 && width > 1 &&
      !lanes.scalable && lanes.count > width && lanes.count % width == 0)
    return selectInPieces(partials, order);
  if (Value sum = addBytes(partials))
    return {sum};
  Partial result = partials.front();
  for (const Partial &next : partials.drop_front()) {
    if (withIndices)
      result = selectWithIndex(result, next, order);
    else if (isa<FloatType>(accumulator))
      result.value = AddFOp::create(b, result.value, next.value);
    else
      result.value = AddIOp::create(b, result.value, next.value);
    if (problem.spec.skipsNans())
      result.number = AddIOp::create(b, result.number, next.number);
  }
  return result;
}

Value Reduction::share(Value gradient, const WindowCounts &counts) const {
  // Each factor's reciprocal is computed in the outermost loop that it can be.
  Value scale = constant(b, {}, b.getFloatAttr(accumulator, 1));
  for (Value factor : counts.factors) {
    Value real = convert(b, factor, accumulator);
    scale =
        apply<MulFOp>(b, apply<DivFOp>(b, floatLike(b, real, 1), real), scale);
  }
  return apply<MulFOp>(b, gradient, scale);
}

Value Reduction::root(Value value) const {
  if (problem.spec.form() != Form::Norm)
    return value;
  Type result = isa<FloatType>(problem.element) ? problem.element : accumulator;
  return poolir::root(b, value, problem.spec.p, cast<FloatType>(result));
}

Value Reduction::finishCode(Value reduced, const WindowCounts &counts) const {
  const PoolSpec &spec = problem.spec;
  const Quantization &quantization = spec.quantization;
  Value divisor = counts.divisor(b);
  switch (spec.form()) {
  case Form::Sum:
    if (problem.resultElement != problem.element)
      return sumToCode(b, problem, reduced);
    return divideToCode(b, problem, reduced, divisor, counts.mostTaps,
                        hasDoubles);
  case Form::Selection:
    if (accumulator != problem.element)
      reduced =
          convert(b, convert(b, reduced, b.getI32Type()), problem.element);
    if (!quantization.requantizes())
      return reduced;
    return divideToCode(b, problem, center(b, problem, reduced), divisor, 1,
                        hasDoubles);
  case Form::Norm:
    break;
  }
  Value result =
      root(apply<DivFOp>(b, reduced, convert(b, divisor, accumulator)));
  if (hasDoubles && (quantization.isScaled() || problem.element.isInteger(32)))
    result = convert(b, result, b.getF64Type());
  return roundToCode(
      b, problem,
      apply<MulFOp>(b, result, floatLike(b, result, scaleOf(quantization))));
}

Value Reduction::leaveOutNans(const Partial &window,
                              WindowCounts &counts) const {
  const PoolSpec &spec = problem.spec;
  if (!spec.skipsNans())
    return {};
  Value terms = window.number;
  if (counts.valid)
    counts.factors = {apply<AddIOp>(
        b, terms, apply<SubIOp>(b, counts.divisor(b), counts.valid))};
  else if (spec.divisor.taps)
    counts.factors = {terms};
  return spec.minCount ? isLess(b, terms, spec.minCount) : Value();
}

Value Reduction::finishFloat(const Partial &window, WindowCounts counts) const {
  Value isScarce = leaveOutNans(window, counts);
  Value result = root(divideSum(*this, window.value, counts));
  if (isScarce)
    result = select(b, isScarce, floatLike(b, result, std::nan("")), result);
  return narrowFloat(b, result, problem.element, nativeF16,
                     problem.spec.selects() ? Origin::Element
                                            : Origin::Elements);
}

Value Reduction::finish(const Partial &window,
                        const WindowCounts &counts) const {
  Value reduced = window.value;
  if (doublesTaps())
    reduced = apply<MulFOp>(b, reduced, floatLike(b, reduced, 0.5));
  Value result;
  if (isa<IntegerType>(problem.element))
    result = finishCode(reduced, counts);
  else if (problem.comparesKeys)
    result = keyToFloat(b, problem, reduced);
  else if (problem.comparesHalves)
    result = reduced;
  else
    result = finishFloat({reduced, window.number}, counts);
  if (!counts.isEmpty)
    return result;
  // As integers, since some targets convert f16 and bf16 to select among them.
  Value empty = constant(b, Lanes::of(result),
                         problem.spec.getEmptyValue(problem.resultElement));
  return bitcast(b,
                 select(b, counts.isEmpty, bitsOf(b, empty), bitsOf(b, result)),
                 problem.resultElement);
}

} // namespace poolir
