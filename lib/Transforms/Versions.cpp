//===- Versions.cpp - Run-time tests of dynamic sizes ---------------------===//
//
// Some sizes want a plan of their own. Where they are dynamic,
//
//   pool.pool2d ... ins(%x : memref<1x64x?x?xf32>)
//
// becomes
//
//   scf.if %are_those_sizes { pool.pool2d ... } else { pool.pool2d ... }
//
// and each copy is scheduled for its case.
//
//===----------------------------------------------------------------------===//

#include "Dialect/Pool/IR/Detail.h"
#include "Emit/Loops.h"
#include "Transforms/Parts.h"
#include "Transforms/Transforms.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/TypeUtilities.h"

namespace poolir {

/// Marks the `scf.if` of a test for a global window, so that it is made once.
constexpr StringLiteral kGlobalTestAttrName = "pool.global_test";

/// The image's sizes if its one window is all of it.
static SmallVector<int64_t, 3> globalInput(const Problem &problem) {
  SmallVector<int64_t, 3> input = problem.input;
  for (auto [size, window] : llvm::zip(input, problem.spec.windows))
    size = window.span();
  return input;
}

/// A size of `memref`, static if its type or one that it was cast from has it.
static int64_t knownSize(Value memref, unsigned dim) {
  auto type = dyn_cast<MemRefType>(memref.getType());
  if (type && dim < type.getRank() && !type.isDynamicDim(dim))
    return type.getDimSize(dim);
  auto cast = memref.getDefiningOp<memref::CastOp>();
  return cast ? knownSize(cast.getSource(), dim) : ShapedType::kDynamic;
}

/// Whether no static size of an operand rules out a global window.
static bool allowsGlobal(PoolingOp op, const Problem &problem) {
  const PoolSpec &spec = problem.spec;
  SmallVector<int64_t, 3> input = globalInput(problem),
                          ones(spec.spatialRank, 1);
  auto fits = [&](Value operand, AffineMap map, ArrayRef<int64_t> spatial) {
    return !operand ||
           llvm::all_of(llvm::seq(map.getNumResults()), [&](unsigned own) {
             auto dim = dyn_cast<AffineDimExpr>(map.getResult(own));
             auto axis = dim ? spec.axisOf(dim.getPosition()) : std::nullopt;
             return !axis || succeeded(verifyCompatibleDims(
                                 {knownSize(operand, own), spatial[*axis]}));
           });
  };
  auto bodyFits = [&](const FusedBody &body, bool isOverImage) {
    return llvm::all_of(llvm::seq(body.operands.size()), [&](size_t each) {
      return fits(body.operands[each], body.maps[each],
                  isOverImage ? input : ones);
    });
  };
  auto same = AffineMap::getMultiDimIdentityMap(spec.rank(), op->getContext());
  PoolOperands roles = op.getRoles();
  Fusion fusion = op.getFusion();
  bool isForward = problem.direction == Direction::Forward;
  return fits(roles.image, same, input) && fits(roles.pooled, same, ones) &&
         fits(roles.indices, same, ones) &&
         bodyFits(fusion.prologue, isForward) &&
         bodyFits(fusion.epilogue, !isForward);
}

/// Whether an image of the window's span is within every limit on sizes, as it
/// must be once its type states them.
static bool isSpanWithinLimits(PoolingOp op, const Problem &problem) {
  SmallVector<int64_t> shape(
      cast<ShapedType>(op.getRoles().image.getType()).getShape());
  llvm::copy(globalInput(problem), &shape[problem.spec.firstSpatialDim()]);
  return detail::staticProduct(shape) <= kMaxExtent;
}

bool mayBeGlobal(PoolingOp op, const Problem &problem) {
  if (!op.hasPureBufferSemantics() || problem.direction == Direction::Unpool ||
      ShapedType::isStatic(problem.output.back()) ||
      op->getParentOp()->hasAttr(kGlobalTestAttrName) ||
      !allowsGlobal(op, problem))
    return false;
  if (problem.spec.isAdaptive())
    return true;
  // Models often spell global pooling as a large unpadded window.
  return (problem.direction == Direction::Forward ||
          problem.spec.form() == Form::Sum) &&
         problem.maxTaps() > kMaxUnrolledTaps &&
         isSpanWithinLimits(op, problem) &&
         llvm::none_of(llvm::seq(problem.spec.spatialRank),
                       [&](unsigned axis) { return problem.mayBeCut(axis); });
}

void testForGlobal(PartsBuilder &parts) {
  Emitter &b = parts.b;
  const PoolSpec &spec = parts.problem.spec;
  const PoolOperands &roles = parts.roles;
  SmallVector<int64_t, 3> input = globalInput(parts.problem),
                          ones(spec.spatialRank, 1);
  // Valid sizes are at least the window's span, so "at most" means "equal".
  SmallVector<Index> sizes =
      sizesOf(b, spec.isAdaptive() ? roles.pooled : roles.image);
  Value isGlobal;
  for (auto [axis, least] : llvm::enumerate(spec.isAdaptive() ? ones : input))
    isGlobal = both(b, isGlobal,
                    isLess(b, sizes[spec.firstSpatialDim() + axis], least + 1));

  auto withSizes = [&](Value memref, ArrayRef<int64_t> spatial) -> Value {
    if (!memref)
      return memref;
    SmallVector<int64_t> shape(cast<MemRefType>(memref.getType()).getShape());
    for (auto [axis, size] : llvm::enumerate(spatial))
      if (int64_t &own = shape[spec.firstSpatialDim() + axis];
          ShapedType::isDynamic(own))
        own = size;
    return castToShape(b, memref, shape);
  };
  auto test = scf::IfOp::create(b, isGlobal, /*withElseRegion=*/true);
  test->setDiscardableAttr(kGlobalTestAttrName, b.getUnitAttr());
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPoint(test.thenYield());
  parts.add(parts.problem.direction, spec,
            {withSizes(roles.image, input), withSizes(roles.pooled, ones),
             withSizes(roles.indices, ones),
             withSizes(roles.savedInput, input)},
            parts.fusion);
  b.setInsertionPoint(test.elseYield());
  parts.add(parts.problem.direction, spec, roles, parts.fusion);
}

SizeVersions splitBySize(RewriterBase &rewriter, PoolingOp op,
                         const SizeBounds &bounds) {
  Problem problem(op);
  auto leastPixels = [](ArrayRef<int64_t> sizes) {
    return llvm::product_of(llvm::map_range(
        sizes, [](int64_t size) { return std::max<int64_t>(size, 1); }));
  };
  bool hasPlanes = problem.leastPlanes >= bounds.leastPlanes;
  if (problem.input.back() > bounds.mostColumns ||
      (!hasPlanes && !problem.hasDynamicPlanes) ||
      leastPixels(problem.input) + leastPixels(problem.output) >
          bounds.mostPixels)
    return {{}, op};
  if (hasPlanes && !ShapedType::isDynamicShape(problem.input) &&
      !ShapedType::isDynamicShape(problem.output))
    return {op, {}};
  if (!op.hasPureBufferSemantics())
    return {{}, op};

  PartsBuilder parts(rewriter, op);
  Emitter &b = parts.b;
  const PoolSpec &spec = problem.spec;
  SmallVector<Index> image = sizesOf(b, parts.roles.image),
                     pooled = sizesOf(b, parts.roles.pooled);
  auto spatial = [&](ArrayRef<Index> sizes) {
    return sizes.slice(spec.firstSpatialDim(), spec.spatialRank);
  };
  Value isWithin =
      both(b, isLess(b, spatial(image).back(), bounds.mostColumns + 1),
           isLess(b, productOf(spatial(image)) + productOf(spatial(pooled)),
                  bounds.mostPixels + 1));
  if (!hasPlanes)
    isWithin = both(
        b, isWithin,
        isLess(b, bounds.leastPlanes - 1,
               productOf(ArrayRef(image).take_front(spec.firstSpatialDim()))));
  SizeVersions versions;
  auto add = [&] {
    return parts.add(problem.direction, spec, parts.roles, parts.fusion);
  };
  ifElse(
      b, isWithin, [&] { versions.within = add(); },
      [&] { versions.beyond = add(); });
  parts.finish();
  return versions;
}

} // namespace poolir
