//===- QuantizedMean.cpp - TOSA's spelling of an integer mean -------------===//
//
//   %a = tosa.rescale %x to i32                %y = pool.pool2d avg divisor = 1
//   %b = tosa.reduce_sum %a, axis 1                 input_zero_point = ...
//   %c = tosa.reduce_sum %b, axis 2      =>         scale = [m, shift]
//   %y = tosa.rescale %c by m / 2^shift             int_rounding = double_round
//
//===----------------------------------------------------------------------===//

#include "Import/Tosa/QuantizedMean.h"
#include "Import/Absorb/Evaluator.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/IR/TypeUtilities.h"

#include <cmath>

namespace poolir::import {

/// The constants of a rescale that treats all channels alike.
static std::optional<Quantization> readRescale(tosa::RescaleOp op) {
  std::optional<double> multiplier = getUniformValue(op.getMultiplier());
  std::optional<double> shift = getUniformValue(op.getShift());
  FailureOr<int64_t> from = op.getInputZeroPoint(),
                     to = op.getOutputZeroPoint();
  // The shifts that both TOSA and the pool ops allow.
  if (!multiplier || !shift || failed(from) || failed(to) || *multiplier < 1 ||
      *multiplier > INT32_MAX || *shift < 2 || *shift > 62)
    return std::nullopt;
  return Quantization{false, *from, *to, int64_t(*multiplier), int64_t(*shift)};
}

/// The mode that rounds each sum up to `largest` as `op` does.
static std::optional<IntRounding>
matchRounding(tosa::RescaleOp op, const Quantization &scale, double largest) {
  // Up to this shift, TOSA's two modes are one.
  constexpr int64_t kLastSingleShift = 31;
  tosa::RoundingMode mode = op.getRoundingMode();
  if (mode == tosa::RoundingMode::INEXACT_ROUND)
    return std::nullopt;
  if (mode == tosa::RoundingMode::DOUBLE_ROUND ||
      scale.shift <= kLastSingleShift)
    return IntRounding::DoubleRound;
  // A single rounding takes ties up, which shows only if a sum can be one.
  int firstTie =
      int(scale.shift) - 1 - llvm::countr_zero<uint64_t>(scale.multiplier);
  if (largest < std::ldexp(1, firstTie))
    return IntRounding::HalfAway;
  return std::nullopt;
}

/// Follows the sums and reshapes after `sum` to a rescale.
static tosa::RescaleOp followSums(Pooling &sum) {
  View &result = sum.result;
  while (result.tensor.hasOneUse()) {
    Operation *user = *result.tensor.user_begin();
    if (user->getOperand(0) != result.tensor || user->getNumResults() != 1 ||
        !isa<RankedTensorType>(user->getResult(0).getType()))
      break;
    result.tensor = user->getResult(0);
    if (auto rescale = dyn_cast<tosa::RescaleOp>(user))
      return rescale;
    if (auto next = dyn_cast<tosa::ReduceSumOp>(user)) {
      if (int axis = result.axes[next.getAxis()]; axis != kNoDim)
        sum.axes[axis].makeWhole();
      continue;
    }
    std::optional<Dims> sources = getRearrangement(user);
    if (!sources || !isReshape(user))
      break;
    for (int &dim : *sources)
      dim = dim == kNoDim ? kNoDim : result.axes[dim];
    result.axes = *sources;
  }
  return {};
}

OrRefusal<Pooling> asQuantizedMean(Pooling sum) {
  auto widen = sum.input.tensor.getDefiningOp<tosa::RescaleOp>();
  tosa::RescaleOp narrow = widen ? followSums(sum) : tosa::RescaleOp();
  if (!narrow || !getElementTypeOrSelf(sum.input.tensor).isInteger(32))
    return Refusal{};
  if (shapeOf(widen.getInput()) != shapeOf(sum.input.tensor))
    return Refusal{};
  sum.input.tensor = widen.getInput();
  sum.start.reset();
  sum.objection = checkType(sum.input.tensor);
  auto object = [&](StringRef reason) {
    sum.objection = Refusal{reason.str()};
    return sum;
  };
  if (sum.objection)
    return sum;
  Type element = getElementTypeOrSelf(sum.input.tensor);
  std::optional<Quantization> before = readRescale(widen);
  std::optional<Quantization> after = readRescale(narrow);
  if (!before || !after)
    return object("a rescale has no single constant scale and zero point");
  if (before->isScaled() || before->outputZeroPoint != 0 ||
      after->inputZeroPoint != 0 || widen.getOutputUnsigned() ||
      narrow.getInputUnsigned())
    return object("the elements are rescaled before they are summed");
  if (widen.getInputUnsigned() != narrow.getOutputUnsigned() ||
      (element.isUnsignedInteger() && !widen.getInputUnsigned()))
    return object("the input and the output differ in sign");

  double largest = std::ldexp(1, int(element.getIntOrFloatBitWidth()));
  for (auto [number, axis] : llvm::enumerate(sum.axes)) {
    int64_t size = axis.isWhole ? sum.input.sizeOf(number) : 1;
    largest *= ShapedType::isStatic(size) ? double(size) : HUGE_VAL;
  }
  // The zero point is added in i32 too, so half of its range must do.
  double scale = std::ldexp(double(after->multiplier), -int(after->shift));
  if (largest > INT32_MAX || largest * scale > INT32_MAX / 2)
    return object("an integer sum wraps");
  std::optional<IntRounding> rounding = matchRounding(narrow, *after, largest);
  if (!rounding)
    return object("no int_rounding mode rounds as the rescale does");
  Quantization &quantization = sum.spec.quantization = *after;
  quantization.isUnsigned = widen.getInputUnsigned();
  quantization.inputZeroPoint = before->inputZeroPoint;
  quantization.rounding = *rounding;
  return sum;
}

} // namespace poolir::import
