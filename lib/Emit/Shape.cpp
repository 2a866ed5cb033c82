//===- Shape.cpp - The run-time checks of dynamic sizes -------------------===//

#include "Emit/Axis.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/IR/Matchers.h"

namespace poolir {

namespace {
/// Emits the checks of one op.
struct Checks {
  void require(Value condition, const Twine &expectation) {
    alwaysFail |= matchPattern(condition, m_Zero());
    if (!op->hasAttr(kCheckedAttrName) && !matchPattern(condition, m_One()))
      cf::AssertOp::create(
          b, condition,
          (op->getName().getStringRef() + " expected " + expectation).str());
  }

  Emitter &b;
  PoolingOp op;
  bool alwaysFail = false;
};
} // namespace

static Value isEqual(Emitter &b, const Index &a, const Index &c) {
  return compare(b, arith::CmpIPredicate::eq, a.value(b), c.value(b));
}

/// An estimate in f32 tells whether the exact product can have wrapped. It is
/// NaN if a size of 0 follows an overflow.
static Value isProductAtMost(Emitter &b, ArrayRef<Index> sizes, int64_t limit) {
  using namespace arith;
  Value product = constant(b, {}, b.getI64IntegerAttr(1));
  Value estimate = constant(b, {}, b.getF32FloatAttr(1));
  for (const Index &size : sizes) {
    Value factor = size.value(b, b.getI64Type());
    product = apply<MulIOp>(b, factor, product);
    estimate = apply<MulFOp>(b, convert(b, factor, b.getF32Type()), estimate);
  }
  return both(
      b,
      b.createOrFold<CmpFOp>(CmpFPredicate::ULE, estimate,
                             floatLike(b, estimate, 0x1p62)),
      compare(b, CmpIPredicate::sle, product, integerLike(b, product, limit)));
}

static void checkLimits(Checks &checks, const Problem &problem,
                        ArrayRef<Index> image, ArrayRef<Index> pooled) {
  Emitter &b = checks.b;
  const PoolSpec &spec = problem.spec;
  for (ArrayRef<Index> sizes : {image, pooled}) {
    for (auto [dim, size] : llvm::enumerate(sizes)) {
      if (spec.axisOf(dim))
        checks.require(
            both(b, isLess(b, 0, size), isLess(b, size, kMaxExtent + 1)),
            "spatial sizes from 1 to 2^30, in the input and the output");
      else
        checks.require(isLess(b, -1, size), "sizes that are not negative");
    }
    checks.require(isProductAtMost(b, sizes, kMaxElements),
                   "at most 2^48 elements");
  }
  bool searches = problem.direction == Direction::Gradient && spec.selects();
  if (problem.indexType || spec.isAdaptive() || searches)
    checks.require(isProductAtMost(
                       b, image.slice(spec.firstSpatialDim(), spec.spatialRank),
                       kMaxExtent),
                   "at most 2^30 elements in a plane");
  if (spec.indexEncoding == IndexEncoding::Tensor &&
      problem.indexType.isInteger(32))
    checks.require(isProductAtMost(b, image, INT32_MAX),
                   "an input that i32 indices can address");
}

/// Checks the further operands of a body that runs over an array of `sizes`.
static void checkBody(Checks &checks, const FusedBody &body,
                      ArrayRef<Index> sizes) {
  Emitter &b = checks.b;
  for (auto [operand, map] : llvm::zip_equal(body.operands, body.maps)) {
    if (map.getResults().empty())
      continue;
    SmallVector<Index> own = sizesOf(b, operand);
    for (auto [size, result] : llvm::zip_equal(own, map.getResults())) {
      auto dim = dyn_cast<AffineDimExpr>(result);
      checks.require(dim ? isEqual(b, size, sizes[dim.getPosition()])
                         : isLess(b, 0, size),
                     "elementwise operands of matching sizes");
    }
  }
}

/// A gradient that folds its borders back numbers their positions too.
static void checkPaddedImage(Checks &checks, const Shape &shape) {
  Emitter &b = checks.b;
  SmallVector<Index> sizes;
  for (const Axis &axis : shape.axes)
    sizes.push_back(axis.padBegin + axis.input + axis.padEnd);
  checks.require(isProductAtMost(b, sizes, kMaxExtent),
                 "at most 2^30 elements in a padded plane");
  sizes.append(shape.outer);
  sizes.push_back(shape.inner);
  checks.require(isProductAtMost(b, sizes, kMaxElements),
                 "at most 2^48 elements with the padding");
}

Shape::Shape(Emitter &b, PoolingOp op, const Problem &problem) {
  const PoolSpec &spec = problem.spec;
  PoolOperands roles = op.getRoles();
  SmallVector<Index> image = sizesOf(b, roles.image);
  SmallVector<Index> pooled = sizesOf(b, roles.pooled);
  Checks checks{b, op};
  checkLimits(checks, problem, image, pooled);
  auto requireSizes = [&](Value operand, ArrayRef<Index> expected,
                          const Twine &expectation) {
    if (!operand)
      return;
    SmallVector<Index> found = sizesOf(b, operand);
    for (auto [size, wanted] : llvm::zip_equal(found, expected))
      checks.require(isEqual(b, size, wanted), expectation);
  };
  requireSizes(roles.indices, pooled, "indices in the pooled shape");
  requireSizes(roles.savedInput, image, "an input in the gradient's shape");
  Fusion fusion = op.getFusion();
  bool isForward = problem.direction == Direction::Forward;
  checkBody(checks, fusion.prologue, isForward ? image : pooled);
  checkBody(checks, fusion.epilogue, isForward ? pooled : image);

  for (auto [dim, size] : llvm::enumerate(image)) {
    std::optional<unsigned> axis = spec.axisOf(dim);
    if (axis && !spec.isAdaptive()) {
      // The bounds hold only after the checks above, which never fold away.
      Index output = spec.windows[*axis].outputSize(size.within(1, kMaxExtent));
      checks.require(isEqual(b, pooled[dim], output),
                     "the pooled size that its window gives on spatial axis " +
                         Twine(*axis));
      // The pooled size is at least 1, so it cannot equal a smaller one.
      checks.alwaysFail |= output.high() < 1;
      axes.emplace_back(spec.windows[*axis], size.within(1, kMaxExtent),
                        output.isConstant() ? output
                                            : pooled[dim].within(1, kMaxExtent),
                        spec.padMode);
    } else if (axis) {
      axes.emplace_back(std::nullopt, size.within(1, kMaxExtent),
                        pooled[dim].within(1, kMaxExtent));
    } else {
      checks.require(isEqual(b, pooled[dim], size),
                     "equal sizes in dimension " + Twine(dim));
      if (axes.empty())
        outer.push_back(size.within(0, kMaxElements));
      else
        inner = size.within(0, kMaxElements);
    }
  }
  if (problem.foldsBorders())
    checkPaddedImage(checks, *this);
  // The operands share sizes, so together they may pass a limit that each
  // keeps.
  auto pooledElements = double(inner.low());
  for (const Index &size : outer)
    pooledElements *= double(size.low());
  for (const Axis &axis : axes)
    pooledElements *= double(axis.output.low());
  isImpossible = checks.alwaysFail || pooledElements > double(kMaxElements);
  weighAxes(problem.numbersTaps());
}

Index Shape::imagePlane() const {
  return productOf(
      llvm::map_to_vector(axes, [](const Axis &axis) { return axis.input; }));
}

Index Shape::pooledPlane() const {
  return productOf(
      llvm::map_to_vector(axes, [](const Axis &axis) { return axis.output; }));
}

void Shape::weighAxes(bool byTap) {
  Index weight = 1;
  for (Axis &axis : llvm::reverse(axes)) {
    axis.indexWeight = weight;
    weight = weight * (byTap && axis.window ? axis.window->kernel : axis.input);
  }
}

} // namespace poolir
