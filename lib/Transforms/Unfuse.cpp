//===- Unfuse.cpp - Taking a pool.fused apart -----------------------------===//
//
//   %y = pool.fused pool2d max ... ins(%x) outs(%init) prologue { relu }
//
// becomes
//
//   %t = linalg.generic ins(%x) { relu }
//   %y = pool.pool2d max ... ins(%t) outs(%init)
//
// The conversions to linalg and to the runtime start with this.
//
//===----------------------------------------------------------------------===//

#include "Transforms/Temporaries.h"
#include "Transforms/Transforms.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/IR/IRMapping.h"
#include "poolir/Passes.h"

namespace poolir {
#define GEN_PASS_DEF_POOLUNFUSE
#include "poolir/Passes.h.inc"

/// Runs `body` over `from` into `to`, and returns what holds the result.
static Value createGeneric(Emitter &b, const FusedBody &body, Value from,
                           Value to) {
  int64_t rank = cast<ShapedType>(to.getType()).getRank();
  SmallVector<Value> inputs = {from};
  inputs.append(body.operands);
  SmallVector<AffineMap> maps(2, b.getMultiDimIdentityMap(rank));
  maps.insert(maps.begin() + 1, body.maps.begin(), body.maps.end());
  SmallVector<Type> results(isa<TensorType>(to.getType()) ? 1 : 0,
                            to.getType());
  auto copyBody = [&](OpBuilder &inner, Location loc, ValueRange elements) {
    IRMapping mapping;
    mapping.map(body.block->getArguments(), elements.drop_back());
    for (Operation &op : body.block->without_terminator()) {
      if (auto index = dyn_cast<IndexOp>(op))
        mapping.map(
            index.getResult(),
            linalg::IndexOp::create(inner, loc, index.getDim()).getResult());
      else
        inner.clone(op, mapping);
    }
    linalg::YieldOp::create(inner, loc, mapping.lookup(body.getResult()));
  };
  return written(
             linalg::GenericOp::create(b, results, inputs, to, maps,
                                       SmallVector<utils::IteratorType>(
                                           rank, utils::IteratorType::parallel),
                                       copyBody))
      .front();
}

PoolingOp unfuse(RewriterBase &rewriter, PoolingOp op) {
  if (!isa<FusedOp>(*op))
    return op;
  Emitter b(op.getLoc(), op, rewriter.getListener());
  Temporaries temporaries(b);
  Fusion fusion = op.getFusion();
  PoolOperands roles = op.getRoles();
  bool isForward = op.getDirection() == Direction::Forward;
  Value &source = isForward ? roles.image : roles.pooled;
  Value &dest = isForward ? roles.pooled : roles.image;
  Value finalDest = dest;
  if (fusion.prologue)
    source = createGeneric(b, fusion.prologue, source,
                           temporaries.create(source, op.getElementType()));
  if (fusion.epilogue || fusion.indicesOnly)
    dest = temporaries.create(dest, op.getResultElementType());

  PoolingOp plain =
      createPoolingOp(b, b.getLoc(), op.getDirection(), op.getSpec(), roles);
  plain->setDiscardableAttrs(op->getDiscardableAttrDictionary());
  SmallVector<Value> results = written(plain);
  if (fusion.epilogue)
    results.front() =
        createGeneric(b, fusion.epilogue, results.front(), finalDest);
  temporaries.release();
  rewriter.replaceOp(op, ArrayRef(results).take_back(op->getNumResults()));
  return plain;
}

namespace {
struct UnfusePass : impl::PoolUnfuseBase<UnfusePass> {
  void runOnOperation() override {
    IRRewriter rewriter(&getContext());
    getOperation()->walk([&](FusedOp op) { unfuse(rewriter, op); });
  }
};
} // namespace
} // namespace poolir
