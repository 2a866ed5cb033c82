//===- Problem.cpp - What is known of an op at compile time ---------------===//

#include "Schedule/Problem.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace poolir;

static bool hasDenseRows(const PoolSpec &spec, Value operand) {
  auto type = dyn_cast<MemRefType>(operand.getType());
  if (!type || type.getLayout().isIdentity() ||
      spec.layout == Layout::ChannelsFirst)
    return true;
  SmallVector<int64_t> strides = type.getStridesAndOffset().first;
  return strides.back() == 1 && ShapedType::isStatic(type.getShape().back()) &&
         strides[strides.size() - 2] == type.getShape().back();
}

static int64_t leastBytes(ArrayRef<int64_t> shape, Type element) {
  int64_t bytes = element.getIntOrFloatBitWidth() / 8;
  for (int64_t size : shape)
    bytes *= ShapedType::isStatic(size) ? size : 1;
  return bytes;
}

Problem::Problem(PoolingOp op)
    : spec(op.getSpec()), direction(op.getDirection()) {
  PoolOperands roles = op.getRoles();
  element = getElementTypeOrSelf(roles.image);
  if (roles.indices)
    indexType = getElementTypeOrSelf(roles.indices);
  auto image = cast<ShapedType>(roles.image.getType()).getShape();
  auto pooled = cast<ShapedType>(roles.pooled.getType()).getShape();
  input.assign(image.slice(spec.firstSpatialDim(), spec.spatialRank));
  output.assign(pooled.slice(spec.firstSpatialDim(), spec.spatialRank));
  for (auto [window, from, to] : llvm::zip(spec.windows, input, output))
    if (ShapedType::isStatic(from))
      to = window.outputSize(from);
  if (spec.layout != Layout::ChannelsFirst)
    inner = image.back();
  leastImageBytes = leastBytes(image, element);
  leastPooledBytes = leastBytes(pooled, element);
  denseRows = llvm::all_of(op->getOperands(), [&](Value operand) {
    return hasDenseRows(spec, operand);
  });
}

int64_t Problem::maxTaps(unsigned axis) const {
  if (!spec.isAdaptive())
    return spec.windows[axis].kernel;
  int64_t from = input[axis], to = output[axis];
  if (ShapedType::isDynamic(from))
    return kMaxExtent;
  if (ShapedType::isDynamic(to))
    return from;
  return from % to == 0 ? from / to : std::min(from, from / to + 2);
}

int64_t Problem::maxTaps() const {
  int64_t taps = 1;
  for (unsigned axis = 0; axis < spec.spatialRank; ++axis)
    taps = std::min(taps * maxTaps(axis), kMaxExtent);
  return taps;
}

bool Problem::mayBeCut(unsigned axis) const {
  if (spec.isAdaptive())
    return false;
  const Window &window = spec.windows[axis];
  if (ShapedType::isDynamic(input[axis]))
    return window.padBegin || window.padEnd || window.rule != SizeRule::Floor;
  return window
             .interior(input[axis], output[axis],
                       window.resolvedPadBegin(input[axis]))
             .size() != output[axis];
}

/// The largest magnitude of an integer result before it is scaled and divided.
static double maxMagnitude(const Problem &problem) {
  const Quantization &quantization = problem.spec.quantization;
  auto [low, high] = quantization.codeRange(problem.element);
  int64_t tap = std::max(high - quantization.inputZeroPoint,
                         quantization.inputZeroPoint - low);
  return static_cast<double>(tap *
                             (problem.spec.selects() ? 1 : problem.maxTaps()));
}

bool Problem::comparesKeys() const {
  // Keys tell -0 from +0, which V3 allows and I1 does not.
  return (element.isF16() || element.isBF16()) && spec.selects() &&
         direction == Direction::Forward && !indexType;
}

Type Problem::accumulator() const {
  Builder builder(element.getContext());
  if (comparesKeys())
    return builder.getI16Type();
  if (isa<FloatType>(element) || spec.kind == Kind::Lp)
    return element.isF64() ? element : builder.getF32Type();
  if (spec.selects())
    return element;
  double sum = maxMagnitude(*this);
  unsigned bits = sum <= INT16_MAX ? 16 : sum <= INT32_MAX ? 32 : 64;
  return builder.getIntegerType(bits);
}

FloatType Problem::exactQuotient() const {
  if (spec.quantization.rounding == IntRounding::DoubleRound)
    return {};
  // A quotient n / d that is not a tie lies at least 1 / 2n of itself from one,
  // so a division of exact operands decides rightly, in any rounding mode,
  // while n has a few bits fewer than the significand.
  Builder builder(element.getContext());
  double numerator =
      maxMagnitude(*this) * static_cast<double>(spec.quantization.multiplier);
  if (numerator < 0x1p21 && std::abs(spec.divisor.constant) < (1 << 24))
    return builder.getF32Type();
  return numerator < 0x1p50 ? builder.getF64Type() : FloatType();
}
