//===- Pooling.cpp - A pooling, apart from how it is spelled --------------===//

#include "Import/Absorb/Pooling.h"
#include "Dialect/Pool/IR/Detail.h"
#include "Import/Absorb/Evaluator.h"
#include "mlir/IR/TypeUtilities.h"

#include <cmath>

namespace poolir::import {

double readAs(const PoolSpec &spec, Type type, double value) {
  if (spec.quantization.isUnsigned && value < 0)
    return value + std::ldexp(1, int(type.getIntOrFloatBitWidth()));
  return value;
}

bool isNeutral(const Pooling &pooling, Type type, double value) {
  const PoolSpec &spec = pooling.spec;
  if (!spec.selects())
    return value == double(spec.quantization.inputZeroPoint);
  bool isMax = spec.kind == Kind::Max;
  if (pooling.start)
    return isMax ? value <= *pooling.start : value >= *pooling.start;
  if (isa<IntegerType>(type)) {
    auto [lowest, highest] = spec.quantization.codeRange(type);
    return value == double(isMax ? lowest : highest);
  }
  // An infinity would win against NaNs that are ignored.
  return spec.nan == NanMode::Propagate &&
         value == (isMax ? -HUGE_VAL : HUGE_VAL);
}

void setStart(Pooling &pooling, Value start, StringRef unknown) {
  Type type = getElementTypeOrSelf(start);
  std::optional<double> value = getUniformValue(start);
  bool isSum = !pooling.spec.selects();
  pooling.objection = checkType(pooling.input.tensor);
  if (pooling.objection)
    return;
  if (!value)
    pooling.objection = Refusal{unknown.str()};
  else if (isSum && *value != 0)
    pooling.objection = Refusal{"the sum does not start at zero"};
  else
    pooling.start = readAs(pooling.spec, type, *value);
}

bool isIntegerSum(const Pooling &pooling) {
  return pooling.spec.kind == Kind::Avg && pooling.start &&
         !pooling.spec.divisor.taps &&
         getElementTypeOrSelf(pooling.result.tensor).isInteger();
}

bool mayWrap(const Pooling &pooling) {
  auto bitsOf = [](Value tensor) {
    return int(getElementTypeOrSelf(tensor).getIntOrFloatBitWidth());
  };
  if (pooling.isPlainReduction ||
      !getElementTypeOrSelf(pooling.input.tensor).isInteger() ||
      !llvm::is_contained({16, 32, 64}, bitsOf(pooling.result.tensor)))
    return true;
  double most = std::ldexp(1, bitsOf(pooling.input.tensor) -
                                  !pooling.spec.quantization.isUnsigned);
  for (const Axis &axis : pooling.axes)
    most *= axis.isWhole ? HUGE_VAL : double(axis.window.kernel);
  return most >= std::ldexp(1, bitsOf(pooling.result.tensor) - 1);
}

bool isWithinLimits(const Axis &axis) {
  const Window &window = axis.window;
  return std::min({window.kernel, window.stride, window.dilation,
                   axis.spread}) >= 1 &&
         std::max({window.kernel, window.stride, window.dilation, axis.spread,
                   window.padBegin, window.padEnd}) <= kMaxWindowParameter &&
         std::min(window.padBegin, window.padEnd) >= -kMaxExtent &&
         window.span() <= kMaxExtent &&
         (!axis.isSpatial || axis.outputs <= kMaxExtent);
}

std::optional<Refusal> inferOutputs(Pooling &pooling) {
  for (auto [dim, axis] : llvm::enumerate(pooling.axes)) {
    int64_t size = pooling.input.sizeOf(dim);
    if (!isWithinLimits(axis))
      return Refusal{"the window is empty or too large"};
    if (axis.isWhole || ShapedType::isDynamic(size))
      continue;
    if (axis.isSpatial && (size < 1 || size > kMaxExtent))
      return Refusal{"the input or the output is empty or too large"};
    axis.outputs = size;
    if (axis.isSpatial)
      axis.outputs =
          maxOf(axis.window.outputSize((size - 1) * axis.spread + 1), 0);
  }
  auto type = dyn_cast<TensorType>(pooling.result.tensor.getType());
  auto shape = llvm::map_to_vector(pooling.result.axes, [&](int axis) {
    return pooling.axes[axis].outputs;
  });
  if (!type ||
      type.getElementType() != getElementTypeOrSelf(pooling.input.tensor) ||
      (type.hasRank() && failed(verifyCompatibleShape(type.getShape(), shape))))
    return Refusal{"the result type does not follow from the input"};
  for (auto [axis, size] :
       llvm::zip(pooling.result.axes, shapeOf(pooling.result.tensor)))
    if (ShapedType::isStatic(size))
      pooling.axes[axis].outputs = size;
  return std::nullopt;
}

std::optional<Refusal> checkType(Value tensor) {
  auto type = dyn_cast<RankedTensorType>(tensor.getType());
  if (!type)
    return Refusal{"the input is unranked"};
  if (type.getEncoding())
    return Refusal{"the input has an encoding"};
  Type element = type.getElementType();
  if (auto integer = dyn_cast<IntegerType>(element))
    element = IntegerType::get(type.getContext(), integer.getWidth());
  if (detail::isElementType(element))
    return std::nullopt;
  Refusal refusal;
  llvm::raw_string_ostream(refusal.reason)
      << "pool ops have no element type '" << type.getElementType() << "'";
  return refusal;
}

} // namespace poolir::import
