//===- Problem.cpp - What is known of an op at compile time ---------------===//

#include "Analysis/Problem.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace poolir;

static bool hasDenseRows(const PoolSpec &spec, MemRefType type) {
  if (type.getLayout().isIdentity() || spec.layout == Layout::ChannelsFirst)
    return true;
  SmallVector<int64_t> strides = type.getStridesAndOffset().first;
  return strides.back() == 1 && ShapedType::isStatic(type.getShape().back()) &&
         strides[strides.size() - 2] == type.getShape().back();
}

static int64_t leastSize(ArrayRef<int64_t> shape) {
  int64_t elements = 1;
  for (int64_t size : shape)
    elements *= ShapedType::isStatic(size) ? size : 1;
  return elements;
}

/// Counts the ops that depend on the element. The others leave the inner loops.
static int64_t costOf(const FusedBody &body) {
  // A division, a root or a call takes about as long as this many additions.
  constexpr int64_t kSlowOpCost = 16;
  DenseSet<Value> varying = {body.block->getArgument(0)};
  int64_t cost = 0;
  for (Operation &op : body.block->without_terminator()) {
    if (llvm::none_of(op.getOperands(),
                      [&](Value operand) { return varying.contains(operand); }))
      continue;
    varying.insert_range(op.getResults());
    bool isSlow = isa<arith::DivFOp, arith::RemFOp>(op) ||
                  (isa<math::MathDialect>(op.getDialect()) &&
                   !isa<math::AbsFOp, math::AbsIOp, math::FmaOp>(op));
    cost += isSlow ? kSlowOpCost : 1;
  }
  return cost;
}

bool poolir::isLaidOutLike(Value operand, AffineMap map, Value array) {
  auto type = dyn_cast<ShapedType>(operand.getType());
  auto memref = dyn_cast<MemRefType>(operand.getType());
  ArrayRef<int64_t> shape = cast<ShapedType>(array.getType()).getShape();
  return type && type.getRank() == int64_t(shape.size()) &&
         (!memref || memref.getLayout().isIdentity()) &&
         llvm::all_of(llvm::seq(map.getNumResults()), [&](unsigned dim) {
           return map.getResult(dim) ==
                      getAffineDimExpr(dim, map.getContext()) ||
                  (map.getResult(dim) == 0 && shape[dim] == 1 &&
                   type.getDimSize(dim) == 1);
         });
}

static bool broadcasts(const PoolSpec &spec, const FusedBody &body,
                       Value array) {
  for (auto [operand, map] : llvm::zip_equal(body.operands, body.maps))
    if (!map.isConstant() && !isLaidOutLike(operand, map, array))
      return true;
  return body &&
         llvm::any_of(body.block->getOps<IndexOp>(), [&](IndexOp index) {
           return !spec.axisOf(index.getDim());
         });
}

/// Keys tell -0 from +0, which V3 allows and I1 does not.
static bool allowsKeys(const Problem &problem) {
  return isa<FloatType>(problem.element) && problem.spec.selects() &&
         problem.direction == Direction::Forward && !problem.indexType;
}

bool poolir::allowsF16Maxima(const Problem &problem) {
  return allowsKeys(problem) && problem.element.isF16();
}

Problem::Problem(PoolingOp op)
    : spec(op.getSpec()), direction(op.getDirection()),
      element(op.getElementType()), resultElement(op.getResultElementType()),
      sourceElement(getElementTypeOrSelf(op->getOperand(0))),
      destElement(getElementTypeOrSelf(op.getDpsInits().front())) {
  if (element.isInteger(1)) {
    Builder builder(op.getContext());
    if (resultElement == element) {
      bool isSet = cast<BoolAttr>(spec.getEmptyValue(element)).getValue();
      spec.emptyValue = builder.getI64IntegerAttr(isSet);
      resultElement = builder.getI8Type();
    }
    element = builder.getI8Type();
  }

  PoolOperands roles = op.getRoles();
  if (roles.indices)
    indexType = getElementTypeOrSelf(roles.indices);
  hasOwnPositions = op->hasAttr(kSearchedAttrName) && indexType &&
                    indexType.isInteger(32) &&
                    spec.indexEncoding == IndexEncoding::Plane;
  auto image = cast<ShapedType>(roles.image.getType()).getShape();
  auto pooled = cast<ShapedType>(roles.pooled.getType()).getShape();
  input.assign(image.slice(spec.firstSpatialDim(), spec.spatialRank));
  output.assign(pooled.slice(spec.firstSpatialDim(), spec.spatialRank));
  for (auto [window, from, to] : llvm::zip(spec.windows, input, output))
    if (ShapedType::isStatic(from))
      to = window.outputSize(from);
  if (spec.layout != Layout::ChannelsFirst)
    inner = image.back();
  leastImageBytes =
      leastSize(image) * bytesOf(getElementTypeOrSelf(roles.image));
  leastPooledBytes =
      leastSize(pooled) * bytesOf(getElementTypeOrSelf(roles.pooled));
  for (Value operand :
       {roles.image, roles.pooled, roles.indices, roles.savedInput}) {
    auto type =
        operand ? dyn_cast<MemRefType>(operand.getType()) : MemRefType();
    isContiguous &= !type || type.getLayout().isIdentity();
    denseRows &= !type || hasDenseRows(spec, type);
  }

  Fusion fusion = op.getFusion();
  hasPrologue = bool(fusion.prologue);
  hasEpilogue = bool(fusion.epilogue);
  prologueCost = hasPrologue ? costOf(fusion.prologue) : 0;
  hasBroadcasts = broadcasts(spec, fusion.prologue, op->getOperand(0)) ||
                  broadcasts(spec, fusion.epilogue, op.getDpsInits().front());
  // A broadcast treats the planes of one image differently from the next's.
  ArrayRef<int64_t> planes = image.take_front(spec.firstSpatialDim())
                                 .drop_front(hasBroadcasts ? 1 : 0);
  leastPlanes = leastSize(planes);
  hasDynamicPlanes = ShapedType::isDynamicShape(planes);
  // Keys spare 16-bit floats their widening.
  comparesKeys = allowsKeys(*this) && bytesOf(element) == 2;
}

Problem Problem::under(const Plan &plan) const {
  Problem result = *this;
  // A scan combines each tap so often that one instruction for a maximum, with
  // no test for NaN, repays the conversion.
  if (plan.strategy == Strategy::Scan && !plan.nativeMax)
    result.comparesKeys = allowsKeys(*this);
  result.comparesFloats = plan.widened;
  result.comparesHalves = plan.nativeF16Max && allowsF16Maxima(*this);
  result.comparesKeys &= !result.comparesHalves;
  return result;
}

Problem Problem::acrossPlanes(int64_t count) const {
  assert(inner > 0 && "the pixels have a known size");
  Problem result = *this;
  result.spec.layout = Layout::Blocked;
  // A tensor index would count through the transposed layout.
  if (spec.indexEncoding == IndexEncoding::Tensor)
    result.spec.indexEncoding = IndexEncoding::Plane;
  result.inner = inner * count;
  result.leastPlanes = 1;
  result.leastImageBytes = leastSize(input) * result.inner * bytesOf(element);
  result.leastPooledBytes = leastSize(output) * result.inner * bytesOf(element);
  return result;
}

Problem Problem::withoutBorders(Type sums) const {
  Problem result = *this;
  result.spec.padMode = std::nullopt;
  for (auto [window, size] :
       llvm::zip_equal(result.spec.windows, result.input)) {
    if (ShapedType::isStatic(size))
      size += window.resolvedPadBegin(size) + window.resolvedPadEnd(size);
    bool overhangs = !window.isSame() && window.rule != SizeRule::Floor;
    window = {window.kernel,
              window.stride,
              window.dilation,
              0,
              0,
              overhangs ? SizeRule::CeilKeep : SizeRule::Floor};
  }
  // Only a tap's number tells which copy of an element won.
  if (indexType && spec.indexEncoding != IndexEncoding::Window) {
    result.spec.indexEncoding = IndexEncoding::Window;
    result.indexType = IntegerType::get(sums.getContext(), 32);
  }
  result.element = result.resultElement = accumulator();
  result.destElement = sums;
  result.hasEpilogue = result.hasOwnPositions = false;
  return result;
}

Problem Problem::ofShares() const {
  Problem result = *this;
  result.spec.kind = Kind::Avg;
  result.spec.nan = NanMode::Propagate;
  return result;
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

bool Problem::isWhole(unsigned axis) const {
  if (output[axis] != 1 || spec.isAdaptive())
    return output[axis] == 1;
  return spec.windows[axis].kernel == input[axis] && !mayBeCut(axis);
}

double Problem::mostMagnitude(int64_t mostTaps) const {
  const Quantization &quantization = spec.quantization;
  auto [low, high] = quantization.codeRange(element);
  auto zero = double(quantization.inputZeroPoint);
  double tap = std::max(double(uint64_t(high)) - zero, zero - double(low));
  return tap * double(spec.selects() ? 1 : std::min(maxTaps(), mostTaps));
}

Type Problem::accumulator() const {
  Builder builder(element.getContext());
  if (comparesKeys)
    return builder.getIntegerType(element.getIntOrFloatBitWidth());
  if (isa<FloatType>(element) || spec.form() == Form::Norm)
    return element.isF64() || comparesHalves ? element : builder.getF32Type();
  if (spec.selects())
    return comparesFloats ? builder.getF32Type() : element;
  double sum = mostMagnitude();
  // Rounding adds less than one for each tap.
  double most = hasNaturalSums() ? double(UINT16_MAX - maxTaps()) : INT16_MAX;
  unsigned bits = sum <= most ? 16 : sum <= INT32_MAX ? 32 : 64;
  return builder.getIntegerType(bits);
}

FloatType Problem::exactQuotient(int64_t mostTaps) const {
  if (spec.quantization.rounding == IntRounding::DoubleRound)
    return {};
  // A quotient n / d that is not a tie lies at least 1 / 2n of itself from one,
  // so a division of exact operands decides rightly, in any rounding mode,
  // while n has a few bits fewer than the significand.
  Builder builder(element.getContext());
  double numerator = mostMagnitude(mostTaps) *
                     static_cast<double>(spec.quantization.multiplier);
  if (numerator < 0x1p21 && std::abs(spec.divisor.constant) < (1 << 24))
    return builder.getF32Type();
  return numerator < 0x1p50 ? builder.getF64Type() : FloatType();
}
