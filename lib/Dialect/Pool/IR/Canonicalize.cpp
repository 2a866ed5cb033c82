//===- Canonicalize.cpp - Canonical forms of the ops ----------------------===//

#include "Detail.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace poolir;

/// The spatial sizes of `value`, if all are static and within the limits. An op
/// may have others for a while, once upstream has folded a cast into it.
static std::optional<ArrayRef<int64_t>> staticSpatialSizes(const PoolSpec &spec,
                                                           Value value) {
  ArrayRef<int64_t> sizes =
      cast<ShapedType>(value.getType())
          .getShape()
          .slice(spec.firstSpatialDim(), spec.spatialRank);
  if (ShapedType::isDynamicShape(sizes) ||
      !llvm::all_of(sizes, poolir::detail::isSpatialSize))
    return std::nullopt;
  return sizes;
}

static LogicalResult replace(PatternRewriter &rewriter, PoolingOp op,
                             const PoolSpec &spec, const PoolOperands &roles) {
  PoolingOp replacement =
      createPoolingOp(rewriter, op.getLoc(), op.getDirection(), spec, roles);
  replacement->setDiscardableAttrs(op->getDiscardableAttrDictionary());
  rewriter.replaceOp(op, replacement);
  return success();
}

/// One tap per window, taken as it is.
static LogicalResult foldIdentity(PoolingOp op, PatternRewriter &rewriter) {
  PoolSpec spec = op.getSpec();
  Value input = op.getRoles().image;
  auto isTrivial = [](const Window &window) {
    return window.kernel == 1 && window.stride == 1 && window.padBegin == 0 &&
           window.padEnd == 0;
  };
  if (op.getDirection() != Direction::Forward || op->getNumResults() != 1 ||
      input.getType() != op->getResult(0).getType() || spec.isAdaptive() ||
      !llvm::all_of(spec.windows, isTrivial) || spec.form() == Form::Norm ||
      spec.divisor.constant != 1 || spec.quantization.requantizes() ||
      !op.hasOnlyClauses({"kernel", "strides", "dilations", "pad_begin",
                          "pad_end", "auto_pad", "rounding", "divisor", "nan",
                          "empty_value", "is_unsigned", "input_zero_point",
                          "output_zero_point", "scale", "int_rounding"}))
    return failure();
  rewriter.replaceOp(op, input);
  return success();
}

/// G4 on static sizes gives explicit pads.
static LogicalResult resolveSame(PoolingOp op, PatternRewriter &rewriter) {
  PoolSpec spec = op.getSpec();
  auto sizes = staticSpatialSizes(spec, op.getRoles().image);
  if (spec.isAdaptive() || !spec.windows.front().isSame() || !sizes)
    return failure();
  for (auto [window, size] : llvm::zip(spec.windows, *sizes)) {
    window = {window.kernel, window.stride, window.dilation,
              window.resolvedPadBegin(size), window.resolvedPadEnd(size)};
    if (std::max(window.padBegin, window.padEnd) > kMaxWindowParameter)
      return failure();
  }
  return replace(rewriter, op, spec, op.getRoles());
}

/// Adaptive windows that divide the input evenly slide.
static LogicalResult resolveAdaptive(PoolingOp op, PatternRewriter &rewriter) {
  PoolSpec spec = op.getSpec();
  auto inputs = staticSpatialSizes(spec, op.getRoles().image);
  auto outputs = staticSpatialSizes(spec, op.getRoles().pooled);
  if (!spec.isAdaptive() || op.getDirection() == Direction::Unpool || !inputs ||
      !outputs)
    return failure();
  for (auto [input, output] : llvm::zip(*inputs, *outputs)) {
    if (input % output != 0 || input / output > kMaxWindowParameter)
      return failure();
    spec.windows.push_back({input / output, input / output});
  }
  return replace(rewriter, op, spec, op.getRoles());
}

/// Whether taps that hold `stored` act just as padding does, even in a window
/// that has no others.
static bool actsAsPadding(const PoolSpec &spec, TypedAttr stored) {
  if (spec.selects())
    return spec.nan == NanMode::Propagate && !spec.quantization.requantizes() &&
           stored == spec.getEmptyValue(stored.getType());
  if (spec.divisor.taps == TapCount::Valid || spec.skipsNans())
    return false;
  if (auto real = dyn_cast<FloatAttr>(stored))
    return real.getValue().isZero();
  APSInt code(cast<IntegerAttr>(stored).getValue(),
              spec.quantization.isUnsigned);
  return code == spec.quantization.inputZeroPoint;
}

/// Whether the windows give the same without what their padding holds. `plain`
/// has the divisor that counts it.
static bool ignoresPadding(PoolingOp op, const PoolSpec &spec,
                           const PoolSpec &plain) {
  if (llvm::all_of(spec.windows, [](const Window &window) {
        return !window.isSame() && window.padBegin + window.padEnd == 0;
      }))
    return true;
  PoolOperands roles = op.getRoles();
  bool isForward = op.getDirection() == Direction::Forward;
  if (!spec.repeatsInput())
    return isForward
               ? !roles.indices && !spec.emptyValue &&
                     actsAsPadding(plain, spec.getPadValue(op.getElementType()))
               : roles.indices || !spec.isNonlinear();
  // A tap that is taken twice changes no maximum, but it may win a tie.
  bool ignoresTies =
      isForward ? !roles.indices
                : roles.indices && spec.indexEncoding != IndexEncoding::Window;
  return spec.selects() && ignoresTies && spec.repeatsOwnTaps();
}

std::optional<PoolSpec> poolir::withoutPadMode(PoolingOp op) {
  PoolSpec spec = op.getSpec(), plain = spec;
  plain.padMode = std::nullopt;
  if (plain.divisor.taps == TapCount::Valid)
    plain.divisor.taps = TapCount::Padded;
  if (spec.padMode && ignoresPadding(op, spec, plain))
    return plain;
  return std::nullopt;
}

static LogicalResult dropPadMode(PoolingOp op, PatternRewriter &rewriter) {
  std::optional<PoolSpec> plain = withoutPadMode(op);
  return plain ? replace(rewriter, op, *plain, op.getRoles()) : failure();
}

/// Moves a constant tensor.pad into the op's own pads.
static LogicalResult foldPad(PoolingOp op, PatternRewriter &rewriter) {
  PoolSpec spec = op.getSpec();
  PoolOperands roles = op.getRoles();
  auto pad = roles.image.getDefiningOp<tensor::PadOp>();
  if (!pad || pad.getNofold() || op.getDirection() != Direction::Forward ||
      roles.indices || spec.isAdaptive() ||
      !op.hasOnlyClauses({"kernel", "strides", "dilations", "pad_begin",
                          "pad_end", "rounding", "divisor", "p", "nan",
                          "is_unsigned", "input_zero_point",
                          "output_zero_point", "scale", "int_rounding"}))
    return failure();
  TypedAttr stored;
  Value padding = pad.getConstantPaddingValue();
  // The op refuses an empty input, which a dynamic size could turn out to be.
  auto sizes = staticSpatialSizes(spec, pad.getSource());
  if (!padding || !matchPattern(padding, m_Constant(&stored)) ||
      !isa<FloatAttr, IntegerAttr>(stored) || !actsAsPadding(spec, stored) ||
      !sizes)
    return failure();

  for (auto [dim, low, high] :
       llvm::enumerate(pad.getStaticLow(), pad.getStaticHigh())) {
    std::optional<unsigned> axis = spec.axisOf(dim);
    if (low == 0 && high == 0)
      continue;
    if (!axis || low < 0 || high < 0)
      return failure();
    Window &window = spec.windows[*axis];
    int64_t size = (*sizes)[*axis];
    if (low > kMaxWindowParameter - window.padBegin ||
        high > kMaxWindowParameter - window.padEnd)
      return failure();
    // `ceil` drops a window by where the input ends, which now moves.
    int64_t outputs = window.outputSize(size + low + high);
    window.padBegin += low;
    window.padEnd += high;
    if (window.outputSize(size) != outputs)
      return failure();
  }
  roles.image = pad.getSource();
  return replace(rewriter, op, spec, roles);
}

/// Indices that nothing reads are not computed.
static LogicalResult dropIndices(PoolingOp op, PatternRewriter &rewriter) {
  if (op->getNumResults() != 2 || !op->getResult(1).use_empty())
    return failure();
  PoolOperands roles = op.getRoles();
  roles.indices = {};
  PoolSpec spec = op.getSpec();
  spec.indexEncoding = IndexEncoding::Plane;
  PoolingOp replacement = createPoolingOp(
      rewriter, op.getLoc(), Direction::Forward, spec, roles, op.getFusion());
  replacement->setDiscardableAttrs(op->getDiscardableAttrDictionary());
  rewriter.replaceOp(op, {replacement->getResult(0), Value()});
  return success();
}

namespace {
template <LogicalResult (*Rewrite)(PoolingOp, PatternRewriter &),
          bool KeepsBodies = false>
struct PoolingPattern : OpInterfaceRewritePattern<PoolingOp> {
  using OpInterfaceRewritePattern::OpInterfaceRewritePattern;
  LogicalResult matchAndRewrite(PoolingOp op,
                                PatternRewriter &rewriter) const final {
    // --pool-fuse applies the other rewrites first.
    return isa<FusedOp>(*op) && !KeepsBodies ? failure()
                                             : Rewrite(op, rewriter);
  }
};
} // namespace

void poolir::populateCanonicalizationPatterns(RewritePatternSet &patterns) {
  patterns.add<PoolingPattern<foldIdentity>, PoolingPattern<resolveSame>,
               PoolingPattern<resolveAdaptive>, PoolingPattern<dropPadMode>,
               PoolingPattern<foldPad>, PoolingPattern<dropIndices, true>>(
      patterns.getContext());
}
