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

#include "Emit/Derivative.h"
#include "Transforms/BodyBuilder.h"
#include "Transforms/Parts.h"
#include "Transforms/Transforms.h"
#include "mlir/Dialect/Math/Transforms/Passes.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace poolir {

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
                          "empty_value"}))
    return std::nullopt;
  for (auto [window, output] : llvm::zip(spec.windows, problem.output)) {
    // With stride 1, the pads of SAME do not depend on the size.
    int64_t reach = window.span() - 1;
    int64_t begin = window.resolvedPadBegin(int64_t(1));
    int64_t end = window.resolvedPadEnd(int64_t(1));
    if (window.stride != 1 || std::max(begin, end) > reach ||
        reach > kMaxWindowParameter ||
        (spec.divisor.taps == TapCount::Valid && begin + end > 0))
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
  return isTrimmed && op.hasOnlyClauses({"kernel", "strides", "dilations",
                                         "pad_begin", "pad_end", "rounding",
                                         "divisor", "p", "nan", "empty_value",
                                         "index_encoding", "unsigned"})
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

/// The forward op's input. Its own static sizes need not fit the pooled side's,
/// as those of the image do.
static Value forwardInput(PartsBuilder &parts) {
  return castToShape(parts.b, parts.roles.savedInput,
                     cast<ShapedType>(parts.roles.image.getType()).getShape());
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
  bool byPosition =
      spec.isAdaptive() || wouldScatter(parts, spec, indexType, isScattered);
  if (byPosition) {
    spec.indexEncoding = IndexEncoding::Plane;
    indexType = b.getI32Type();
  }
  Value indices = parts.temporaries.create(roles.pooled, indexType);
  PoolingOp search = parts.add(Direction::Forward, spec,
                               {forwardInput(parts), indices, indices},
                               {{}, {}, /*indicesOnly=*/true});
  PoolingOp gradient = parts.add(
      Direction::Gradient, spec,
      {roles.image, roles.pooled, written(search).front()}, parts.fusion);
  if (byPosition)
    gradient->setDiscardableAttr(kSearchedAttrName, b.getUnitAttr());
}

/// See Emit/Derivative.h. 16-bit floats are widened first and rounded last
/// (V5).
static void splitLp(PartsBuilder &parts) {
  Emitter &b = parts.b;
  const PoolOperands &roles = parts.roles;
  PoolSpec spec = parts.problem.spec;
  spec.emptyValue = {};
  Type wide = parts.problem.accumulator();
  AffineMap same = b.getMultiDimIdentityMap(spec.rank());

  BodyBuilder widen(b.getLoc(), parts.problem.element), share(b.getLoc(), wide);
  Fusion forward;
  if (wide != parts.problem.element)
    forward.prologue = widen.finish(convert(widen.b, widen.element(), wide));
  Value gradient =
      share.append(parts.fusion.prologue, share.read(roles.pooled, same));
  forward.epilogue = share.finish(lpShare(
      share.b, spec.p, convert(share.b, gradient, wide), share.element()));
  Value shares = parts.temporaries.create(roles.pooled, wide);
  shares = written(parts.add(Direction::Forward, spec,
                             {forwardInput(parts), shares}, forward))
               .front();

  BodyBuilder slope(b.getLoc(), wide);
  Value tap = convert(slope.b, slope.read(roles.savedInput, same), wide);
  Value result =
      convert(slope.b, lpGradient(slope.b, spec.p, slope.element(), tap),
              parts.problem.element);
  PoolSpec average(Kind::Avg, spec.layout, spec.spatialRank);
  average.windows = spec.windows;
  average.divisor = spec.divisor;
  parts.add(Direction::Gradient, average, {roles.image, shares},
            {{}, slope.finish(slope.append(parts.fusion.epilogue, result))});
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
  if (!problem.isOneKernel())
    return apply([&](PartsBuilder &parts) {
      switch (problem.spec.form()) {
      case Form::Selection:
        return searchThenRoute(parts, isScattered);
      case Form::Norm:
        return splitLp(parts);
      case Form::Sum:
        llvm_unreachable("the gradient of a sum is one kernel");
      }
    });
  // The others only gain speed.
  if (std::optional<PoolSpec> trimmed = trimPads(op, problem))
    return apply([&](PartsBuilder &parts) {
      PoolingOp part =
          parts.add(problem.direction, *trimmed, parts.roles, parts.fusion);
      if (Attribute searched = op->getAttr(kSearchedAttrName))
        part->setDiscardableAttr(kSearchedAttrName, searched);
    });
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
