//===- TosaToPool.cpp - TOSA's poolings and reductions --------------------===//
//
//   %y = tosa.max_pool2d %x {kernel, stride, pad}
//     =>  %y = pool.pool2d max channels_last kernel = ... ins(%x)
//
//===----------------------------------------------------------------------===//

#include "Import/Absorb/Convert.h"
#include "Import/Absorb/Evaluator.h"
#include "Import/Absorb/Expansions.h"
#include "Import/Tosa/QuantizedMean.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/IR/TypeUtilities.h"
#include "poolir/Passes.h"

namespace poolir::import {

static Pooling describe(Kind kind, Operation *op) {
  Pooling pooling(kind, op->getOperand(0), op->getResult(0));
  Type element = getElementTypeOrSelf(op->getOperand(0));
  pooling.spec.quantization.isUnsigned = element.isUnsignedInteger();
  auto nan = op->getAttrOfType<tosa::NanPropagationModeAttr>("nan_mode");
  if (nan && nan.getValue() == tosa::NanPropagationMode::IGNORE &&
      isa<FloatType>(element))
    pooling.spec.nan = NanMode::Ignore;
  pooling.objection = checkType(op->getOperand(0));
  return pooling;
}

template <typename OpT>
static OrRefusal<Pooling> describeWindows(Kind kind, OpT op) {
  Pooling pooling = describe(kind, op);
  if (pooling.objection)
    return *pooling.objection;
  for (size_t number : {0, 1}) {
    Axis &axis = pooling.axes[1 + number];
    axis.isSpatial = true;
    axis.window = {op.getKernel()[number], op.getStride()[number], 1,
                   op.getPad()[2 * number], op.getPad()[2 * number + 1]};
  }
  if (std::optional<Refusal> refusal = inferOutputs(pooling))
    return *refusal;
  return pooling;
}

/// TOSA multiplies by a reciprocal that is up to 2^-30 too large. That rounds
/// like V7 while the error in a mean stays below 1 / (2 * taps).
static bool isReciprocalExact(ArrayRef<int64_t> kernel, IntegerType element) {
  // Only i8 has a zero point, which doubles the range of its means.
  unsigned meanBits = std::max(element.getWidth() - !element.isUnsigned(), 8U);
  return meanBits < 29 && kernel[0] * kernel[1] < int64_t(1) << (29 - meanBits);
}

static OrRefusal<Pooling> describeAverage(tosa::AvgPool2dOp op) {
  OrRefusal<Pooling> pooling = describeWindows(Kind::Avg, op);
  if (!pooling)
    return pooling;
  pooling->spec.divisor.taps = TapCount::Valid;
  // The spec allows floats no zero point but 0.
  auto element = dyn_cast<IntegerType>(getElementTypeOrSelf(op.getInput()));
  if (!element)
    return pooling;

  std::optional<double> inputZero = getUniformValue(op.getInputZp());
  std::optional<double> outputZero = getUniformValue(op.getOutputZp());
  if (!inputZero || !outputZero)
    return Refusal{"a zero point is not a constant"};
  if (!isReciprocalExact(op.getKernel(), element))
    return Refusal{"TOSA's reciprocal is inexact for this type and window"};
  pooling->spec.quantization.inputZeroPoint = int64_t(*inputZero);
  pooling->spec.quantization.outputZeroPoint = int64_t(*outputZero);
  return pooling;
}

static OrRefusal<Pooling> describeReduction(Kind kind, Operation *op) {
  Pooling pooling = describe(kind, op);
  int64_t number = op->getAttrOfType<IntegerAttr>("axis").getInt();
  if (number < 0 || size_t(number) >= pooling.axes.size() ||
      shapeOf(op->getResult(0)).size() != pooling.axes.size())
    return Refusal{};
  pooling.isPlainReduction = true;
  pooling.axes[number].makeWhole();
  if (inferOutputs(pooling))
    return Refusal{};
  if (kind != Kind::Avg || pooling.objection)
    return pooling;
  if (isa<FloatType>(getElementTypeOrSelf(op->getOperand(0)))) {
    pooling.start = 0;
    return pooling;
  }
  if (OrRefusal<Pooling> mean = asQuantizedMean(pooling))
    return mean;
  pooling.objection = Refusal{"an integer sum wraps"};
  return pooling;
}

static OrRefusal<Pooling> importTosa(Operation *op) {
  if (auto max = dyn_cast<tosa::MaxPool2dOp>(op))
    return describeWindows(Kind::Max, max);
  if (auto average = dyn_cast<tosa::AvgPool2dOp>(op))
    return describeAverage(average);
  if (isa<tosa::ReduceMaxOp>(op))
    return describeReduction(Kind::Max, op);
  if (isa<tosa::ReduceMinOp>(op))
    return describeReduction(Kind::Min, op);
  if (isa<tosa::ReduceSumOp>(op))
    return describeReduction(Kind::Avg, op);
  return isa<tosa::GatherOp, tosa::ScatterOp>(op) ? refuseExpansion(op)
                                                  : Refusal{};
}

} // namespace poolir::import

namespace poolir {
#define GEN_PASS_DEF_CONVERTTOSATOPOOL
#include "poolir/Passes.h.inc"

void populateTosaToPoolPatterns(mlir::RewritePatternSet &patterns) {
  import::addPattern(patterns, import::convertBy(import::importTosa));
}

namespace {
struct TosaToPoolPass : impl::ConvertTosaToPoolBase<TosaToPoolPass> {
  using Base::Base;

  void runOnOperation() override {
    import::convertAll(getOperation(), import::convertBy(import::importTosa),
                       remarks);
  }
};
} // namespace
} // namespace poolir
