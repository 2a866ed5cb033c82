//===- Decompose.cpp - One op for each kernel -----------------------------===//
//
// Some ops are best run as other ops. Rewriting them here, ahead of scheduling,
// gives each kernel an op and a plan that can be read and changed:
//
//   pool.pool2d_grad max ... ins(%dy) input(%x) outs(%dx)
//
// becomes
//
//   %i = memref.alloc()
//   pool.fused pool2d max ... indices_only ins(%x) outs(%i)
//   pool.pool2d_grad max ... ins(%dy) indices(%i) outs(%dx)
//   memref.dealloc %i
//
//===----------------------------------------------------------------------===//

#include "Transforms/BodyBuilder.h"
#include "Transforms/Parts.h"
#include "Transforms/Transforms.h"
#include "mlir/Dialect/Math/Transforms/Passes.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace poolir {

/// Whether a sum that keeps the size has the gradient of one with the same
/// `mode`. Its matrix is then circulant or symmetric.
static bool padsAlike(PadMode mode, int64_t begin, int64_t end, int64_t reach) {
  return begin + end == reach && (mode == PadMode::Wrap ||
                                  (mode == PadMode::Symmetric && begin == end));
}

/// The forward op that equals an average's gradient, if there is one. With
/// stride 1 and one divisor for all windows, the windows that hold an element
/// are themselves a window over the output gradient, with the pads mirrored.
static std::optional<PoolSpec> mirror(PoolingOp op, const Problem &problem) {
  PoolSpec spec = problem.spec;
  if (problem.direction != Direction::Gradient || spec.form() != Form::Sum ||
      spec.isAdaptive() || problem.isWhole(spec.spatialRank - 1))
    return std::nullopt;
  if (!op.hasOnlyClauses({"kernel", "strides", "dilations", "pad_begin",
                          "pad_end", "auto_pad", "rounding", "divisor",
                          "empty_value", "pad_mode"}))
    return std::nullopt;
  for (auto [window, output] : llvm::zip(spec.windows, problem.output)) {
    // With stride 1, the pads of SAME do not depend on the size.
    int64_t reach = window.span() - 1;
    int64_t begin = window.resolvedPadBegin(int64_t(1));
    int64_t end = window.resolvedPadEnd(int64_t(1));
    if (window.stride != 1 || std::max(begin, end) > reach ||
        reach > kMaxWindowParameter ||
        (spec.padMode
             ? !padsAlike(*spec.padMode, begin, end, reach)
             : spec.divisor.taps == TapCount::Valid && begin + end > 0))
      return std::nullopt;
    window = {window.kernel, 1, window.dilation, reach - begin, reach - end};
    // No image has a pooled side this small, and the run-time checks say so.
    if (output > 0 && window.outputSize(output) < 1)
      return std::nullopt;
  }
  spec.emptyValue = {};
  return spec;
}

/// Runs an average's gradient as a forward sum over `spec`'s windows. The
/// shares are divided first, since their sum alone may overflow.
static void addAsForward(PartsBuilder &parts, PoolSpec spec) {
  int64_t divisor =
      spec.divisor.taps ? spec.kernelTaps() : spec.divisor.constant;
  spec.divisor = {};
  ShareBodies bodies(parts, divisor);
  parts.add(Direction::Forward, spec, {parts.roles.pooled, parts.roles.image},
            bodies.fusion);
}

/// The same op with shorter windows, if some taps are padding in all windows,
/// and nothing counts or numbers those.
static std::optional<PoolSpec> trimPads(PoolingOp op, const Problem &problem) {
  PoolSpec spec = problem.spec;
  if (problem.direction == Direction::Unpool ||
      spec.divisor.taps.value_or(TapCount::Valid) != TapCount::Valid ||
      spec.indexEncoding == IndexEncoding::Window)
    return std::nullopt;
  bool isTrimmed = false;
  for (auto [window, input, output] :
       llvm::zip(spec.windows, problem.input, problem.output)) {
    if (ShapedType::isDynamic(input) || window.rule != SizeRule::Floor)
      continue;
    int64_t begin = window.padBegin,
            lastStart = (output - 1) * window.stride - begin;
    int64_t first = window.tapsWithin<int64_t>(lastStart, {0, input}).begin,
            end = window.tapsWithin<int64_t>(-begin, {0, input}).end;
    // Only a window that is mostly such taps repays another op.
    if (first >= end || 2 * (end - first) > window.kernel)
      continue;
    Window shorter{end - first, window.stride, window.dilation,
                   begin - first * window.dilation};
    shorter.padEnd = std::max<int64_t>(shorter.leastInput(output) - input, 0);
    if (shorter.padBegin < 0 || shorter.padEnd > kMaxWindowParameter ||
        shorter.outputSize(input) != output)
      continue;
    window = shorter;
    isTrimmed = true;
  }
  return isTrimmed &&
                 op.hasOnlyClauses(
                     {"kernel", "strides", "dilations", "pad_begin", "pad_end",
                      "rounding", "divisor", "p", "nan", "min_count",
                      "empty_value", "index_encoding", "is_unsigned"})
             ? std::optional(spec)
             : std::nullopt;
}

/// LLVM calls the C library for each lane of these functions. MLIR has
/// polynomials for them that are accurate over the whole range (F4).
static void expandMath(FusedOp op) {
  auto isExpanded = [](StringRef name) {
    return llvm::is_contained({"math.exp", "math.tanh", "math.erf"}, name);
  };
  RewritePatternSet patterns(op.getContext());
  populateMathF32ExpansionPatterns(patterns, isExpanded);
  populateMathPolynomialApproximationPatterns(patterns, isExpanded);
  (void)applyPatternsGreedily(op, std::move(patterns));
}

/// Puts the question about a gradient with indices that stands in no block.
static bool wouldScatter(PartsBuilder &parts, const PoolSpec &spec,
                         Type indexType, ScatterTest isScattered) {
  const PoolOperands &roles = parts.roles;
  auto pooled = cast<ShapedType>(roles.pooled.getType());
  Type type = isa<TensorType>(pooled)
                  ? Type(RankedTensorType::get(pooled.getShape(), indexType))
                  : MemRefType::get(pooled.getShape(), indexType);
  Location loc = parts.b.getLoc();
  Block operands;
  OpBuilder builder(loc.getContext());
  OwningOpRef<PoolingOp> gradient = createPoolingOp(
      builder, loc, Direction::Gradient, spec,
      {roles.image, roles.pooled, operands.addArgument(type, loc)},
      parts.fusion);
  return isScattered(*gradient);
}

/// The gradient of a max or min from its input: find the winners again, and
/// send the output gradient to them. A gather wants the smallest indices, and a
/// scatter those that need no decoding.
static void searchThenRoute(PartsBuilder &parts, ScatterTest isScattered) {
  Emitter &b = parts.b;
  const PoolOperands &roles = parts.roles;
  PoolSpec spec = parts.problem.spec;
  spec.indexEncoding = IndexEncoding::Window;
  Type indexType = b.getIntegerType(spec.kernelTaps() <= UINT8_MAX ? 8 : 32);
  // A position spares the gradient its padding, if that repeats taps.
  bool byPosition = spec.repeatsInput()
                        ? spec.repeatsOwnTaps()
                        : spec.isAdaptive() ||
                              wouldScatter(parts, spec, indexType, isScattered);
  if (byPosition) {
    spec.indexEncoding = IndexEncoding::Plane;
    indexType = b.getI32Type();
  }
  Value indices = parts.temporaries.create(roles.pooled, indexType);
  PoolingOp search = parts.add(Direction::Forward, spec,
                               {parts.forwardInput(), indices, indices},
                               {{}, {}, /*indicesOnly=*/true});
  PoolingOp gradient = parts.add(
      Direction::Gradient, spec,
      {roles.image, roles.pooled, written(search).front()}, parts.fusion);
  if (byPosition)
    gradient->setDiscardableAttr(kSearchedAttrName, b.getUnitAttr());
}

/// The parts that have replaced `op`, or none if it stays.
static SmallVector<PoolingOp>
decomposeOnce(RewriterBase &rewriter, PoolingOp op, ScatterTest isScattered) {
  Problem problem(op);
  auto apply = [&](function_ref<void(PartsBuilder &)> rewrite) {
    PartsBuilder parts(rewriter, op);
    rewrite(parts);
    return parts.finish();
  };
  auto respell = [&](const PoolSpec &spec) {
    return apply([&](PartsBuilder &parts) {
      PoolingOp part =
          parts.add(problem.direction, spec, parts.roles, parts.fusion);
      if (Attribute searched = op->getAttr(kSearchedAttrName))
        part->setDiscardableAttr(kSearchedAttrName, searched);
    });
  };
  if (!problem.isOneKernel())
    return apply([&](PartsBuilder &parts) {
      switch (problem.spec.form()) {
      case Form::Selection:
        return searchThenRoute(parts, isScattered);
      case Form::Norm:
      case Form::Sum:
        return splitIntoShares(parts);
      }
    });
  // The others only gain speed.
  if (std::optional<PoolSpec> plain = withoutPadMode(op))
    return respell(*plain);
  if (std::optional<PoolSpec> trimmed = trimPads(op, problem))
    return respell(*trimmed);
  if (mayBeGlobal(op, problem))
    return apply(testForGlobal);
  if (std::optional<PoolSpec> mirrored = mirror(op, problem))
    return apply([&](PartsBuilder &parts) { addAsForward(parts, *mirrored); });
  return {};
}

SmallVector<PoolingOp> decompose(RewriterBase &rewriter, PoolingOp op,
                                 ScatterTest isScattered) {
  SmallVector<PoolingOp> kernels;
  for (PoolingOp part : decomposeOnce(rewriter, op, isScattered))
    llvm::append_range(kernels, decompose(rewriter, part, isScattered));
  if (!kernels.empty())
    return kernels;
  if (auto fused = dyn_cast<FusedOp>(*op))
    expandMath(fused);
  return {op};
}

} // namespace poolir
