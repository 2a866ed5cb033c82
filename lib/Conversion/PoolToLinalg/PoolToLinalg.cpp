//===- PoolToLinalg.cpp - Every op in upstream dialects -------------------===//

#include "Emit/Point.h"
#include "Emit/Tidy.h"
#include "Transforms/Transforms.h"
#include "mlir/Conversion/AffineToStandard/AffineToStandard.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "mlir/Transforms/WalkPatternRewriteDriver.h"
#include "poolir/Passes.h"

namespace poolir {
#define GEN_PASS_DEF_CONVERTPOOLTOLINALG
#include "poolir/Passes.h.inc"

static Value readElement(Emitter &b, Value shaped, ValueRange indices) {
  if (isa<TensorType>(shaped.getType()))
    return tensor::ExtractOp::create(b, shaped, indices);
  return memref::LoadOp::create(b, shaped, indices);
}

/// Turns the affine loops under `op` into scf ones. A host that tiles or
/// outlines the op would leave their bounds outside the scope that makes them
/// affine.
static void lowerAffineLoops(Emitter &b, Operation *op) {
  SmallVector<Operation *> loops;
  op->walk([&](Operation *each) {
    if (isa<affine::AffineForOp, affine::AffineYieldOp>(each))
      loops.push_back(each);
  });
  RewritePatternSet patterns(op->getContext());
  populateAffineToStdConversionPatterns(patterns);
  GreedyRewriteConfig config;
  config.setStrictness(GreedyRewriteStrictness::ExistingOps)
      .enableFolding(false)
      .setListener(dyn_cast_or_null<RewriterBase::Listener>(b.getListener()));
  (void)applyOpPatternsGreedily(loops, std::move(patterns), config);
}

/// One parallel loop for each dimension of the destinations.
static Values emitGeneric(Emitter &b, PoolingOp op, const Problem &problem,
                          const Shape &shape) {
  SmallVector<Index> sizes = sizesOf(b, op.getDpsInits().front());
  SmallVector<AffineMap> maps(op.getNumDpsInits(),
                              b.getMultiDimIdentityMap(sizes.size()));
  SmallVector<utils::IteratorType> iterators(sizes.size(),
                                             utils::IteratorType::parallel);
  // The body is built once the op is in place, so that it can see its scope.
  auto generic = linalg::GenericOp::create(
      b, op->getResultTypes(), ValueRange(), op.getDpsInits(), maps, iterators,
      [](OpBuilder &, Location, ValueRange) {});
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToEnd(generic.getBody());
  SmallVector<Index> coordinates;
  for (auto [dim, size] : llvm::enumerate(sizes))
    coordinates.emplace_back(b, linalg::IndexOp::create(b, dim), 0,
                             minOf(size.high(), kMaxElements) - 1);
  linalg::YieldOp::create(b, emitPoint(b, op, problem, shape, /*plan=*/nullptr,
                                       coordinates,
                                       [&](Value shaped, ArrayRef<Index> at) {
                                         Values indices;
                                         for (const Index &each : at)
                                           indices.push_back(each.value(b));
                                         return readElement(b, shaped, indices);
                                       }));
  lowerAffineLoops(b, generic);
  return generic.getResults();
}

/// Writes the value `at` to the place that its index names, if there is one.
/// `soFar` holds the destination if that is a tensor.
static Values unpoolOne(Emitter &b, PoolingOp op, ValueRange at,
                        ValueRange soFar) {
  PoolSpec spec = op.getSpec();
  PoolOperands roles = op.getRoles();
  SmallVector<Index> sizes = sizesOf(b, roles.image);
  Value rest = arith::IndexCastOp::create(b, b.getIndexType(),
                                          readElement(b, roles.indices, at));
  Values place(at);
  for (unsigned dim : llvm::reverse(llvm::seq(spec.rank()))) {
    if (spec.indexEncoding == IndexEncoding::Plane && !spec.axisOf(dim))
      continue;
    // Unsigned, so that a negative index is too large.
    place[dim] = arith::RemUIOp::create(b, rest, sizes[dim].value(b));
    rest = arith::DivUIOp::create(b, rest, sizes[dim].value(b));
  }
  Value isInRange =
      compare(b, arith::CmpIPredicate::eq, rest, Index(0).value(b));
  Value value = readElement(b, roles.pooled, at);
  if (soFar.empty()) {
    ifElse(b, isInRange,
           [&] { memref::StoreOp::create(b, value, roles.image, place); });
    return {};
  }
  value = select(b, isInRange, value, readElement(b, soFar[0], place));
  return {tensor::InsertOp::create(b, value, soFar[0], place)};
}

/// I3: a flat index may name any element, so a gather would search them all.
static Values emitScatter(Emitter &b, PoolingOp op, const Problem &problem) {
  PoolOperands roles = op.getRoles();
  Value zero = arith::ConstantOp::create(b, b.getZeroAttr(problem.destElement));
  auto zeros = linalg::FillOp::create(b, zero, roles.image);
  Values ends;
  for (const Index &size : sizesOf(b, roles.pooled))
    ends.push_back(size.value(b));
  return scf::buildLoopNest(
             b, b.getLoc(), Values(ends.size(), Index(0).value(b)), ends,
             Values(ends.size(), Index(1).value(b)), zeros.getResults(),
             [&](OpBuilder &inner, Location loc, ValueRange at,
                 ValueRange soFar) {
               Emitter body(loc, inner);
               return unpoolOne(body, op, at, soFar);
             })
      .results;
}

namespace {
struct PoolingToLinalg : OpInterfaceRewritePattern<PoolingOp> {
  using OpInterfaceRewritePattern::OpInterfaceRewritePattern;

  LogicalResult matchAndRewrite(PoolingOp op,
                                PatternRewriter &rewriter) const final {
    op = unfuse(rewriter, op);
    rewriter.setInsertionPoint(op);
    Emitter b(op.getLoc(), rewriter);
    Operation *before = op->getPrevNode();
    Problem problem(op);
    Shape shape(b, op, problem);
    bool scatters = problem.direction == Direction::Unpool &&
                    problem.spec.indexEncoding != IndexEncoding::Window;
    rewriter.replaceAllOpUsesWith(op, scatters
                                          ? emitScatter(b, op, problem)
                                          : emitGeneric(b, op, problem, shape));
    tidyEmitted(rewriter, before, op);
    rewriter.eraseOp(op);
    return success();
  }
};

struct PoolToLinalgPass : impl::ConvertPoolToLinalgBase<PoolToLinalgPass> {
  void runOnOperation() override {
    RewritePatternSet patterns(&getContext());
    populatePoolToLinalgPatterns(patterns);
    walkAndApplyPatterns(getOperation(), std::move(patterns));
  }
};
} // namespace

void populatePoolToLinalgPatterns(RewritePatternSet &patterns) {
  patterns.add<PoolingToLinalg>(patterns.getContext());
  patterns.add(lowerOutputSize);
}

} // namespace poolir
