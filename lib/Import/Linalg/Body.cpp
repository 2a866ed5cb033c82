//===- Body.cpp - The reduction in a linalg op's body ---------------------===//

#include "Import/Linalg/Body.h"
#include "Import/Absorb/Evaluator.h"

#include <cmath>

namespace poolir::import {

namespace {
struct Combiner {
  Kind kind;
  /// What is joined to the result so far.
  Value tap;
  bool isUnsigned = false;
  bool ignoresNan = false;
};
} // namespace

/// A max or min that is written as a comparison and a choice.
static std::optional<Combiner> readSelect(arith::SelectOp select, Value soFar) {
  Operation *compare = select.getCondition().getDefiningOp();
  std::optional<Comparison> takes = getComparison(compare);
  bool takesIfTrue = select.getFalseValue() == soFar;
  Value tap = takesIfTrue ? select.getTrueValue() : select.getFalseValue();
  if (!takes || (!takesIfTrue && select.getTrueValue() != soFar))
    return std::nullopt;
  if (llvm::equal(compare->getOperands(), ArrayRef({soFar, tap})))
    takes = takes->swapped();
  else if (!llvm::equal(compare->getOperands(), ArrayRef({tap, soFar})))
    return std::nullopt;
  // A NaN that is taken would be replaced by the next tap, so order would
  // count.
  bool isFloat = isa<FloatType>(tap.getType());
  if (takes->less == takes->greater ||
      (isFloat && takes->unordered == takesIfTrue))
    return std::nullopt;
  return Combiner{takes->greater == takesIfTrue ? Kind::Max : Kind::Min, tap,
                  takes->isUnsigned, isFloat};
}

static std::optional<Combiner> readCombiner(Operation *op, Value soFar) {
  using namespace arith;
  if (auto select = dyn_cast<SelectOp>(op))
    return readSelect(select, soFar);
  if (op->getNumOperands() != 2 ||
      !llvm::is_contained(op->getOperands(), soFar))
    return std::nullopt;
  Combiner combiner{Kind::Avg, op->getOperand(op->getOperand(0) == soFar),
                    isa<MaxUIOp, MinUIOp>(op), isa<MaxNumFOp, MinNumFOp>(op)};
  if (isa<MaximumFOp, MaxNumFOp, MaxSIOp, MaxUIOp>(op))
    combiner.kind = Kind::Max;
  else if (isa<MinimumFOp, MinNumFOp, MinSIOp, MinUIOp>(op))
    combiner.kind = Kind::Min;
  else if (!isa<AddFOp, AddIOp>(op))
    return std::nullopt;
  return combiner;
}

std::optional<Pooling> readBody(linalg::LinalgOp op, OpOperand &input,
                                OpResult result) {
  OpOperand *destination = op.getDpsInitOperand(result.getResultNumber());
  Operation *last =
      op.getMatchingYieldValue(destination)->get().getDefiningOp();
  std::optional<Combiner> combiner;
  if (last && isMemoryEffectFree(op))
    combiner = readCombiner(last, op.getMatchingBlockArgument(destination));
  if (!combiner)
    return std::nullopt;

  Pooling pooling(combiner->kind, input.get(), result);
  pooling.spec.quantization.isUnsigned = combiner->isUnsigned;
  if (combiner->ignoresNan)
    pooling.spec.nan = NanMode::Ignore;
  setStart(pooling, destination->get(),
           "the destination is not filled with a constant");
  // No comparison replaces a NaN that is there from the start.
  if (isa<arith::SelectOp>(last) && pooling.start && std::isnan(*pooling.start))
    return std::nullopt;

  Value element = op.getMatchingBlockArgument(&input);
  Evaluator evaluator;
  evaluator.assume(element, Term::unknown({}));
  std::optional<Term> tap = evaluator.evaluate(combiner->tap);
  if (tap && tap->dims && !tap->isRounded && !tap->hasSizes() &&
      tap->factor.getUniform()) {
    pooling.tap = *tap;
    pooling.tap.factor = tap->factor.at({});
  } else if (element.getType() == combiner->tap.getType()) {
    return std::nullopt;
  } else if (Operation *cast = combiner->tap.getDefiningOp();
             isa_and_nonnull<arith::ExtSIOp, arith::ExtUIOp>(cast) &&
             cast->getOperand(0) == element && isIntegerSum(pooling)) {
    pooling.spec.quantization.isUnsigned = isa<arith::ExtUIOp>(cast);
  } else if (!pooling.objection) {
    pooling.objection =
        Refusal{"the input and the output differ in element type"};
  }
  return pooling;
}

} // namespace poolir::import
