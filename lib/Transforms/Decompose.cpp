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

#include "Emit/Axis.h"
#include "Emit/Derivative.h"
#include "Emit/Loops.h"
#include "Emit/Tidy.h"
#include "Transforms/BodyBuilder.h"
#include "Transforms/Temporaries.h"
#include "Transforms/Transforms.h"
#include "mlir/Dialect/Math/Transforms/Passes.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace poolir {

bool needsForwardPass(PoolingOp op) {
  return op.getDirection() == Direction::Gradient &&
         op.getSpec().kind != Kind::Avg && !op.getRoles().indices;
}

/// The forward op that equals an average's gradient, if there is one. With
/// stride 1 and one divisor for all windows, the windows that hold an element
/// are themselves a window over the output gradient, with the pads mirrored.
static std::optional<PoolSpec> mirror(const Problem &problem) {
  PoolSpec spec = problem.spec;
  if (problem.direction != Direction::Gradient || spec.kind != Kind::Avg ||
      spec.isAdaptive() || problem.isWhole(spec.spatialRank - 1))
    return std::nullopt;
  for (Window &window : spec.windows) {
    // With stride 1, the pads of SAME do not depend on the size.
    int64_t reach = window.span() - 1;
    int64_t begin = window.resolvedPadBegin(int64_t(1));
    int64_t end = window.resolvedPadEnd(int64_t(1));
    if (window.stride != 1 || std::max(begin, end) > reach ||
        reach > kMaxWindowParameter ||
        (spec.divisor.taps == TapCount::Valid && begin + end > 0))
      return std::nullopt;
    window = {window.kernel, 1, window.dilation, reach - begin, reach - end};
  }
  spec.emptyValue = {};
  if (spec.divisor.taps)
    spec.divisor = {TapCount::Kernel};
  return spec;
}

/// Models often spell global pooling as a large unpadded window. With dynamic
/// sizes only a run-time test can tell, and the two want different plans.
static bool mayBeGlobal(PoolingOp op, const Problem &problem) {
  if (problem.direction != Direction::Forward || problem.spec.isAdaptive() ||
      problem.maxTaps() <= kMaxUnrolledTaps || !op.hasPureBufferSemantics() ||
      ShapedType::isStatic(problem.input.back()) ||
      op->hasAttr(kCheckedAttrName))
    return false;
  return llvm::all_of(llvm::seq(problem.spec.spatialRank), [&](unsigned axis) {
    return !problem.mayBeCut(axis) && problem.output[axis] <= 1 &&
           (problem.input[axis] < 0 ||
            problem.input[axis] == problem.spec.windows[axis].span());
  });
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

namespace {
/// Builds the parts of `op` ahead of it.
class Decomposer {
public:
  Decomposer(RewriterBase &rewriter, PoolingOp op)
      : rewriter(rewriter), b(op.getLoc(), op, rewriter.getListener()), op(op),
        problem(op), roles(op.getRoles()), fusion(op.getFusion()),
        temporaries(b) {}

  /// The parts that replaced the op, or none if it stays.
  SmallVector<PoolingOp> run();

private:
  void emitChecks();
  PoolingOp add(Direction direction, const PoolSpec &spec,
                const PoolOperands &operands, const Fusion &bodies);
  void searchThenRoute();
  void splitLp();
  void testForGlobal();

  RewriterBase &rewriter;
  Emitter b;
  PoolingOp op;
  Problem problem;
  PoolOperands roles;
  Fusion fusion;
  Temporaries temporaries;
  bool isChecked = false;
  SmallVector<PoolingOp> parts;
};
} // namespace

/// The checks are those of the op as the user wrote it, and precede any store.
void Decomposer::emitChecks() {
  isChecked = llvm::any_of(op->getOperandTypes(), [](Type type) {
    auto shaped = dyn_cast<ShapedType>(type);
    return shaped && !shaped.hasStaticShape();
  });
  Operation *before = op->getPrevNode();
  [[maybe_unused]] Shape checked(b, op, problem);
  tidyEmitted(rewriter, before, op);
}

PoolingOp Decomposer::add(Direction direction, const PoolSpec &spec,
                          const PoolOperands &operands, const Fusion &bodies) {
  PoolingOp part =
      createPoolingOp(b, b.getLoc(), direction, spec, operands, bodies);
  part->setDiscardableAttrs(op->getDiscardableAttrDictionary());
  if (isChecked)
    part->setDiscardableAttr(kCheckedAttrName, b.getUnitAttr());
  // A stored plan was made for the gradient proper.
  if (op.getPlan() && direction == Direction::Gradient)
    part->setAttr("plan", op.getPlan());
  return parts.emplace_back(part);
}

/// The gradient of a max or min from its input: find the winners again, in the
/// smallest encoding, and send the output gradient to them.
void Decomposer::searchThenRoute() {
  PoolSpec spec = problem.spec;
  spec.indexEncoding =
      spec.isAdaptive() ? IndexEncoding::Plane : IndexEncoding::Window;
  bool isByte = !spec.isAdaptive() && spec.kernelTaps() <= UINT8_MAX;
  Value indices =
      temporaries.create(roles.pooled, b.getIntegerType(isByte ? 8 : 32));
  PoolingOp search =
      add(Direction::Forward, spec, {roles.savedInput, indices, indices},
          {{}, {}, /*indicesOnly=*/true});
  add(Direction::Gradient, spec,
      {roles.image, roles.pooled, written(search).front()}, fusion);
}

/// See Emit/Derivative.h. 16-bit floats are widened first and rounded last
/// (V5).
void Decomposer::splitLp() {
  PoolSpec spec = problem.spec;
  spec.emptyValue = {};
  Type wide = problem.accumulator();
  AffineMap same = b.getMultiDimIdentityMap(spec.rank());

  BodyBuilder widen(b.getLoc(), problem.element), share(b.getLoc(), wide);
  Fusion forward;
  if (wide != problem.element)
    forward.prologue = widen.finish(convert(widen.b, widen.element(), wide));
  Value gradient =
      share.append(fusion.prologue, share.read(roles.pooled, same));
  forward.epilogue = share.finish(lpShare(
      share.b, spec.p, convert(share.b, gradient, wide), share.element()));
  Value shares = temporaries.create(roles.pooled, wide);
  shares = written(add(Direction::Forward, spec, {roles.savedInput, shares},
                       forward))
               .front();

  BodyBuilder slope(b.getLoc(), wide);
  Value tap = convert(slope.b, slope.read(roles.savedInput, same), wide);
  Value result =
      convert(slope.b, lpGradient(slope.b, spec.p, slope.element(), tap),
              problem.element);
  PoolSpec average(Kind::Avg, spec.layout, spec.spatialRank);
  average.windows = spec.windows;
  average.divisor = spec.divisor;
  add(Direction::Gradient, average, {roles.image, shares},
      {{}, slope.finish(slope.append(fusion.epilogue, result))});
}

void Decomposer::testForGlobal() {
  const PoolSpec &spec = problem.spec;
  SmallVector<Index> sizes = sizesOf(b, roles.image);
  Value isGlobal;
  for (auto [axis, window] : llvm::enumerate(spec.windows))
    isGlobal = both(
        b, isGlobal,
        isLess(b, sizes[spec.firstSpatialDim() + axis], window.span() + 1));
  auto withStaticSizes = [&](Value memref, bool isImage) -> Value {
    auto type = cast<MemRefType>(memref.getType());
    SmallVector<int64_t> shape(type.getShape());
    for (auto [axis, window] : llvm::enumerate(spec.windows))
      shape[spec.firstSpatialDim() + axis] = isImage ? window.span() : 1;
    return memref::CastOp::create(
        b, MemRefType(MemRefType::Builder(type).setShape(shape)), memref);
  };
  ifElse(
      b, isGlobal,
      [&] {
        PoolOperands global{withStaticSizes(roles.image, true),
                            withStaticSizes(roles.pooled, false)};
        if (roles.indices)
          global.indices = fusion.indicesOnly
                               ? global.pooled
                               : withStaticSizes(roles.indices, false);
        add(Direction::Forward, spec, global, fusion);
      },
      [&] { add(Direction::Forward, spec, roles, fusion); });
}

SmallVector<PoolingOp> Decomposer::run() {
  // An op that has a plan runs by it, so it is split only if it has to be.
  std::optional<PoolSpec> mirrored = mirror(problem);
  if (!needsForwardPass(op) &&
      (op.getPlan() || !(mirrored || mayBeGlobal(op, problem))))
    return {};
  emitChecks();
  if (mirrored)
    add(Direction::Forward, *mirrored, {roles.pooled, roles.image}, fusion);
  else if (problem.direction == Direction::Forward)
    testForGlobal();
  else if (problem.spec.selects())
    searchThenRoute();
  else
    splitLp();
  temporaries.release();
  rewriter.replaceOp(op, parts.back()->getResults());
  return parts;
}

SmallVector<PoolingOp> decompose(RewriterBase &rewriter, PoolingOp op) {
  SmallVector<PoolingOp> kernels;
  for (PoolingOp part : Decomposer(rewriter, op).run())
    llvm::append_range(kernels, decompose(rewriter, part));
  if (!kernels.empty())
    return kernels;
  if (auto fused = dyn_cast<FusedOp>(*op))
    expandMath(fused);
  return {op};
}

} // namespace poolir
