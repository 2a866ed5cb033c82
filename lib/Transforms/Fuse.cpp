//===- Fuse.cpp - Elementwise neighbours move into the op -----------------===//
//
//   %t = linalg.generic ins(%x, %scale) { mulf }
//   %p = pool.pool2d avg ... ins(%t)
//   %y = linalg.generic ins(%p) { maximumf }
//
// becomes
//
//   %y = pool.fused pool2d avg ... ins(%x)
//          prologue(%scale) { mulf } epilogue { maximumf }
//
// An op is taken only if no other op needs its result, so nothing is computed
// both inside and outside. One between two poolings joins the first.
//
//===----------------------------------------------------------------------===//

#include "Dialect/Pool/IR/Remarks.h"
#include "Import/Absorb/Convert.h"
#include "Import/Elementwise/Transpositions.h"
#include "Import/Elementwise/Twins.h"
#include "Transforms/Elementwise.h"
#include "Transforms/Temporaries.h"
#include "Transforms/Transforms.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/Transforms/Transforms.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "poolir/Passes.h"

namespace poolir {
#define GEN_PASS_DEF_POOLFUSE
#include "poolir/Passes.h.inc"

/// The most ops that one body takes in. A kernel holds a copy of its prologue
/// for each tap that it writes out, so this bounds the compile time.
constexpr size_t kMaxFusedOps = 64;

using OpSet = SetVector<Operation *>;

static ArrayRef<int64_t> shapeOf(Value tensor) {
  return cast<ShapedType>(tensor.getType()).getShape();
}

/// Whether the op reads `operand` at the place of the element that it computes.
static bool readsInPlace(const Elementwise &each,
                         Elementwise::Operand operand) {
  ArrayRef<int64_t> shape = shapeOf(each.op->getResult(0));
  auto type = dyn_cast<ShapedType>(operand.use->get().getType());
  AffineMap wanted = type ? matchPositions(shape, type) : AffineMap();
  return wanted &&
         wanted ==
             operand.map.compose(matchPositions(
                 shape, cast<ShapedType>(each.op->getResult(0).getType())));
}

/// Adds to `ops` the elementwise ops of `block` that nothing else needs, from
/// the producer of `value` upwards. `isInside` tells further uses that count as
/// fused.
static void collectProducers(Value value, Block *block, OpSet &ops,
                             function_ref<bool(OpOperand &)> isInside) {
  Operation *op = value.getDefiningOp();
  FailureOr<Elementwise> each = Elementwise::match(op);
  if (failed(each) || op->getBlock() != block || ops.size() >= kMaxFusedOps ||
      !llvm::all_of(value.getUses(),
                    [&](OpOperand &use) {
                      return ops.contains(use.getOwner()) || isInside(use);
                    }) ||
      !ops.insert(op))
    return;
  for (Elementwise::Operand operand : each->operands)
    collectProducers(operand.use->get(), block, ops, isInside);
}

/// A tensor that `ops` read at the place of each element of `value`, and that
/// they do not compute themselves.
static Value findSource(Value value, const OpSet &ops) {
  SetVector<Value> seen;
  seen.insert(value);
  for (size_t next = 0; next < seen.size(); ++next) {
    FailureOr<Elementwise> each =
        Elementwise::match(seen[next].getDefiningOp());
    if (failed(each) || !ops.contains(each->op)) {
      bool isRepeated =
          (succeeded(each) && each->isBroadcast()) ||
          isa_and_nonnull<SplatElementsAttr>(
              getAsOpFoldResult(seen[next]).dyn_cast<Attribute>());
      if (!isRepeated && matchPositions(shapeOf(value),
                                        cast<ShapedType>(seen[next].getType())))
        return seen[next];
      continue;
    }
    for (Elementwise::Operand operand : each->operands)
      if (readsInPlace(*each, operand))
        seen.insert(operand.use->get());
  }
  return {};
}

/// The longest chain of elementwise ops after `values` of which nothing but the
/// last result is used elsewhere. Its ops are in the order of their block.
static OpSet collectConsumers(Value values) {
  Block *block = values.getParentBlock();
  OpSet ops;
  size_t best = 0;
  SmallVector<Value> computed = {values};
  while (ops.size() < kMaxFusedOps) {
    // Users are taken in block order, up to the first that cannot fuse: only
    // the last result may have uses outside the chain.
    Operation *next = nullptr;
    for (Value value : computed)
      for (Operation *user : value.getUsers())
        if (!ops.contains(user) && user->getBlock() == block &&
            (!next || user->isBeforeInBlock(next)))
          next = user;
    FailureOr<Elementwise> each = Elementwise::match(next);
    if (failed(each))
      break;
    auto inside = llvm::filter_to_vector(
        each->operands, [&](Elementwise::Operand operand) {
          return llvm::is_contained(computed, operand.use->get());
        });
    if (inside.empty() ||
        !matchPositions(shapeOf(values),
                        cast<ShapedType>(next->getResult(0).getType())) ||
        !llvm::all_of(inside, [&](Elementwise::Operand operand) {
          return readsInPlace(*each, operand);
        }))
      break;
    ops.insert(next);
    if (!each->isCopy() && llvm::all_of(computed, [&](Value value) {
          return llvm::all_of(value.getUsers(), [&](Operation *user) {
            return ops.contains(user);
          });
        }))
      best = ops.size();
    computed.push_back(next->getResult(0));
  }
  while (ops.size() > best)
    ops.pop_back();
  return ops;
}

namespace {
class Fuser {
public:
  Fuser(PoolingOp op, RewriterBase &rewriter) : op(op), rewriter(rewriter) {}

  void fuseConsumers();
  void fuseProducers();
  /// Remarks on each elementwise neighbour that is left.
  void explain(bool prints) const;

  PoolingOp op;

private:
  PoolingOp rebuild(Emitter &b, Value source, Value dest, const Fusion &fusion);
  void eraseUnused(SmallVector<Operation *> pending);

  RewriterBase &rewriter;
};
} // namespace

/// The op with another source, destination and bodies.
PoolingOp Fuser::rebuild(Emitter &b, Value source, Value dest,
                         const Fusion &fusion) {
  PoolOperands roles = op.getRoles();
  bool isForward = op.getDirection() == Direction::Forward;
  roles.image = isForward ? source : dest;
  roles.pooled = isForward ? dest : source;
  PoolingOp fused = createPoolingOp(b, op.getLoc(), op.getDirection(),
                                    op.getSpec(), roles, fusion);
  fused->setDiscardableAttrs(op->getDiscardableAttrDictionary());
  return fused;
}

/// Erases the ops that have lost their users, and then those that fed them.
void Fuser::eraseUnused(SmallVector<Operation *> pending) {
  OpSet work(pending.begin(), pending.end());
  while (!work.empty()) {
    Operation *next = work.pop_back_val();
    if (!isOpTriviallyDead(next) || (next != op && isa<PoolingOp>(next)))
      continue;
    for (Value operand : next->getOperands())
      if (Operation *producer = operand.getDefiningOp())
        work.insert(producer);
    rewriter.eraseOp(next);
  }
}

void Fuser::fuseConsumers() {
  Fusion fusion = op.getFusion();
  Value values = op->getResult(0);
  OpSet ops = fusion.indicesOnly ? OpSet() : collectConsumers(values);
  if (ops.empty())
    return;
  Operation *last = ops.back();
  Value result = last->getResult(0);
  // The fused op stands where the last consumer did, so all that it reads is
  // there. Its indices must not be needed earlier.
  Block *block = op->getBlock();
  for (Value indices : op->getResults().drop_front())
    for (Operation *user : indices.getUsers())
      if (Operation *top = block->findAncestorOpInBlock(*user);
          top && !last->isBeforeInBlock(top))
        return;
  for (Operation *consumer : llvm::to_vector(llvm::reverse(ops)))
    for (Value operand : consumer->getOperands())
      collectProducers(operand, block, ops, [](OpOperand &) { return false; });

  BodyBuilder body(op.getLoc(), op.getResultElementType());
  Inliner inliner(body, shapeOf(values), ops);
  inliner.bind(values, body.append(fusion.epilogue, body.element()));
  fusion.epilogue = body.finish(inliner.elementOf(result));

  // A destination that the consumer was given stays its place in memory.
  Emitter b(op.getLoc(), last, rewriter.getListener());
  Value dest = op.getDpsInits().front();
  auto consumer = dyn_cast<DestinationStyleOpInterface>(last);
  Value given = consumer ? consumer.getDpsInits().front() : Value();
  if (given && shapeOf(given) == shapeOf(dest) &&
      (isa<BlockArgument>(given) ||
       given.getDefiningOp<tensor::ExtractSliceOp>()))
    dest = given;
  else if (getElementTypeOrSelf(dest) != getElementTypeOrSelf(result))
    dest = Temporaries(b).create(dest, getElementTypeOrSelf(result));
  PoolingOp fused = rebuild(b, op->getOperand(0), dest, fusion);
  rewriter.replaceAllUsesWith(op->getResults().drop_front(),
                              fused->getResults().drop_front());
  rewriter.replaceAllUsesWith(
      result, reshapeUnitDims(b, fused->getResult(0), shapeOf(result)));
  eraseUnused({last});
  op = fused;
}

void Fuser::fuseProducers() {
  OpOperand &input = op->getOpOperand(0);
  OpSet ops;
  collectProducers(input.get(), op->getBlock(), ops,
                   [&](OpOperand &use) { return &use == &input; });
  Value source = findSource(input.get(), ops);
  if (!source || llvm::all_of(ops, [](Operation *each) {
        return Elementwise::match(each)->isCopy();
      }))
    return;

  BodyBuilder body(op.getLoc(), getElementTypeOrSelf(source));
  Inliner inliner(body, shapeOf(input.get()), ops);
  inliner.bind(source, body.element());
  Fusion fusion = op.getFusion();
  fusion.prologue =
      body.finish(body.append(fusion.prologue, inliner.elementOf(input.get())));
  Emitter b(op.getLoc(), op, rewriter.getListener());
  PoolingOp fused = rebuild(b, reshapeUnitDims(b, source, shapeOf(input.get())),
                            op.getDpsInits().front(), fusion);
  rewriter.replaceAllOpUsesWith(op, fused->getResults());
  eraseUnused({op});
  op = fused;
}

void Fuser::explain(bool prints) const {
  auto remark = [&](Operation *neighbour, StringRef otherwise) {
    std::string reason;
    FailureOr<Elementwise> each = Elementwise::match(neighbour, &reason);
    if (succeeded(each) && !each->isCopy())
      reason = otherwise;
    if (!reason.empty())
      tell(neighbour->getLoc(), Outcome::Left, "fuse",
           "not fused into the pooling: " + reason, prints);
  };
  Value input = op->getOperand(0);
  remark(input.getDefiningOp(),
         input.hasOneUse()
             ? "it is in another block, or reads no tensor of the pooling's "
               "input shape"
             : "its result has other users, so it is computed in full anyway");
  Value values = op->getResult(0);
  for (Operation *user : OpSet(values.user_begin(), values.user_end()))
    remark(
        user,
        values.hasOneUse()
            ? "it is in another block, repeats the pooled values, or follows a "
              "use of the indices"
            : "the pooled values have other users, so they are stored anyway");
}

namespace {
struct FusePass : impl::PoolFuseBase<FusePass> {
  using Base::Base;

  void runOnOperation() override {
    if (collect<PoolingOp>().empty())
      return;
    import::Twins twins(getOperation());
    import::cancelTranspositions(getOperation(), import::Reach::Fusion);
    // A fused op keeps its clauses, so it should have the canonical ones. And
    // taking a size of a tensor should not count as using its elements.
    RewritePatternSet patterns(&getContext());
    populateCanonicalizationPatterns(patterns);
    memref::populateResolveRankedShapedTypeResultDimsPatterns(patterns);
    (void)applyOpPatternsGreedily(
        collect<PoolingOp, tensor::DimOp>(), std::move(patterns),
        GreedyRewriteConfig().setStrictness(
            GreedyRewriteStrictness::ExistingAndNewOps));

    IRRewriter rewriter(&getContext());
    for (Operation *each : collect<PoolingOp>()) {
      Fuser fuser(cast<PoolingOp>(each), rewriter);
      if (fuser.op.getDirection() != Direction::Unpool && !fuser.op.getPlan() &&
          !each->hasAttr(import::kKeepAttrName)) {
        fuser.fuseConsumers();
        if (!fuser.op->hasAttr(import::kKeepInputAttrName))
          fuser.fuseProducers();
        fuser.explain(remarks);
      }
      writeInPlace(rewriter, fuser.op);
    }
  }

  /// The ops of the given kinds that work on tensors.
  template <typename... Ops>
  SmallVector<Operation *> collect() {
    SmallVector<Operation *> ops;
    getOperation()->walk([&](Operation *op) {
      if (isa<Ops...>(op) && op->getNumResults())
        ops.push_back(op);
    });
    return ops;
  }
};
} // namespace
} // namespace poolir
