//===- Transpositions.cpp - Transpositions that cancel --------------------===//
//
//   %a = transpose %x to NCHW
//   %b = relu %a                            %b = relu %x
//   %c = pool.pool2d channels_first   =>    %y = pool.pool2d channels_last
//          ins(%b)                                 ins(%b)
//   %y = transpose %c to NHWC
//
// A group is the ops on one side of a transposition that work in any order of
// dimensions, with all such ops that share a tensor with them. It takes the
// other side's order as a whole, if fewer elements then move at its borders.
//
//===----------------------------------------------------------------------===//

#include "Import/Elementwise/Transpositions.h"
#include "Import/Absorb/Bridges.h"
#include "Import/Absorb/Evaluator.h"
#include "Import/Elementwise/Orders.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

namespace poolir::import {

namespace {
class Group {
public:
  /// The ops around `seed`, which would take its dimensions in `order`.
  Group(RewriterBase &rewriter, Value seed, const Order &order);

  bool shouldTurn(Reach reach) const;
  void turn();

  /// The tensors that the members read and write in their own order.
  SetVector<Value> values;

private:
  std::optional<Layout> turnedLayout(PoolingOp op) const;
  bool canJoin(Operation *op) const;
  bool turnsWithOwner(OpOperand &use) const;
  bool isBroadcast(Operation *op) const;
  bool isUndone(Value value) const;
  bool isInside(Value value) const;
  bool needsOldOrder(OpOperand &use) const;
  bool fuses(Value value) const;

  Value createEmpty(Value like, ArrayRef<int64_t> by);
  Value transpose(Value value, ArrayRef<int64_t> by);
  Value getTurned(Value value);
  Operation *turn(PoolingOp op);
  Operation *turn(linalg::LinalgOp op);
  Operation *turnJoint(Operation *op);
  void redirect(Value old);

  RewriterBase &rewriter;
  Block *block;
  Order order, inverse;
  SetVector<Operation *> members;
  DenseMap<Value, Value> turned;
};
} // namespace

std::optional<Layout> Group::turnedLayout(PoolingOp op) const {
  PoolSpec spec = op.getSpec();
  if (!isFreePooling(op) || isa<FusedOp>(*op) || op.getPlanAttr() ||
      spec.layout == Layout::Blocked ||
      spec.indexEncoding == IndexEncoding::Tensor)
    return std::nullopt;
  Order toLast = llvm::to_vector(llvm::seq<int64_t>(spec.rank()));
  std::rotate(toLast.begin() + 1, toLast.begin() + 2, toLast.end());
  bool isFirst = spec.layout == Layout::ChannelsFirst;
  if (toLast != (isFirst ? order : inverse))
    return std::nullopt;
  return isFirst ? Layout::ChannelsLast : Layout::ChannelsFirst;
}

/// Whether a member reads the operand's elements in the order of its result.
bool Group::turnsWithOwner(OpOperand &use) const {
  Operation *op = use.getOwner();
  if (auto pooling = dyn_cast<PoolingOp>(op))
    return !pooling.isDpsInit(&use);
  auto each = dyn_cast<linalg::LinalgOp>(op);
  if (!each)
    return isa<TensorType>(use.get().getType());
  ArrayRef<int64_t> shape = shapeOf(op->getResult(0));
  std::optional<Dims> dims = getProjection(mapOf(each, use));
  return each.payloadUsesValueFromOperand(&use) && dims &&
         dims->size() == shape.size() &&
         llvm::all_of(llvm::seq<int>(shape.size()), [&](int dim) {
           return shape[dim] == 1 ? shapeOf(use.get())[dim] == 1
                                  : (*dims)[dim] == dim;
         });
}

bool Group::canJoin(Operation *op) const {
  if (!op || op->getBlock() != block || op->getNumResults() == 0 ||
      shapeOf(op->getResult(0)).size() != order.size() ||
      !llvm::all_of(op->getResultTypes(), asTensorType))
    return false;
  if (auto pooling = dyn_cast<PoolingOp>(op))
    return turnedLayout(pooling).has_value();
  linalg::LinalgOp each = asParallel(op);
  if (!each)
    return isJoint(op);
  // Any other operand must be a smaller one, whose order hardly matters.
  return getOrder(op).empty() && isMemoryEffectFree(op) &&
         llvm::all_of(op->getOpOperands(), [&](OpOperand &use) {
           return turnsWithOwner(use) ||
                  !each.payloadUsesValueFromOperand(&use) ||
                  weigh(use.get()) < weigh(op->getResult(0));
         });
}

/// A member that reads only smaller tensors is copied, and keeps its users.
bool Group::isBroadcast(Operation *op) const {
  return llvm::none_of(op->getOpOperands(),
                       [&](OpOperand &use) { return turnsWithOwner(use); });
}

bool Group::isUndone(Value value) const {
  return getOrder(value.getDefiningOp()) == inverse;
}

/// Whether the old order of `value` goes, unless something needs it.
bool Group::isInside(Value value) const {
  Operation *op = value.getDefiningOp();
  return members.contains(op) ? !isBroadcast(op) : isUndone(value);
}

Group::Group(RewriterBase &rewriter, Value seed, const Order &order)
    : rewriter(rewriter), block(seed.getParentBlock()), order(order),
      inverse(invertPermutationVector(order)) {
  auto join = [&](Operation *op) {
    if (members.contains(op) || !canJoin(op))
      return;
    members.insert(op);
    values.insert_range(op->getResults());
    for (OpOperand &use : op->getOpOperands())
      if (turnsWithOwner(use))
        values.insert(use.get());
  };
  values.insert(seed);
  for (size_t next = 0; next < values.size(); ++next) {
    Value value = values[next];
    join(value.getDefiningOp());
    if (isInside(value))
      for (OpOperand &use : value.getUses())
        if (canJoin(use.getOwner()) && turnsWithOwner(use))
          join(use.getOwner());
  }
}

static bool isTransposedBy(OpOperand &use, const Order &order) {
  return use.getOperandNumber() == 0 && getOrder(use.getOwner()) == order;
}

static std::optional<int64_t> getSizeRead(OpOperand &use) {
  auto size = dyn_cast<tensor::DimOp>(use.getOwner());
  std::optional<int64_t> dim = size ? size.getConstantIndex() : std::nullopt;
  return dim && uint64_t(*dim) < shapeOf(use.get()).size() ? dim : std::nullopt;
}

bool Group::needsOldOrder(OpOperand &use) const {
  if (!members.contains(use.getOwner()))
    return !isTransposedBy(use, order) && !getSizeRead(use);
  auto style = dyn_cast<DestinationStyleOpInterface>(use.getOwner());
  return !turnsWithOwner(use) && !style.isDpsInit(&use);
}

/// Whether `value` lies on a path of ops that one pool op can take in.
bool Group::fuses(Value value) const {
  auto isReader = [&](OpOperand &use) { return !getSizeRead(use); };
  auto isElementwise = [&](OpOperand &use) {
    return members.contains(use.getOwner()) && asParallel(use.getOwner());
  };
  auto uses = llvm::make_filter_range(value.getUses(), isReader);
  return !isJoint(value.getDefiningOp()) &&
         (!members.contains(value.getDefiningOp()) ||
          llvm::hasSingleElement(uses) || llvm::all_of(uses, isElementwise));
}

bool Group::shouldTurn(Reach reach) const {
  double gain = 0;
  bool isClosed = true, hasPooling = llvm::any_of(members, isFreePooling);
  for (Value value : values) {
    bool isMember = members.contains(value.getDefiningOp());
    if (!isInside(value)) {
      bool isFree = isMember || hasNoOrder(value);
      gain -= isFree ? 0 : weigh(value);
      isClosed &= isFree;
      continue;
    }
    bool isNeeded = false;
    for (OpOperand &use : value.getUses()) {
      isNeeded |= needsOldOrder(use);
      if (!isTransposedBy(use, order))
        continue;
      gain += weigh(value);
      hasPooling |= llvm::any_of(use.getOwner()->getUsers(), isFreePooling);
    }
    gain += weigh(value) * (isMember ? -int(isNeeded) : int(!isNeeded));
    isClosed &= !(isMember && isNeeded) && fuses(value);
    hasPooling |=
        !isMember &&
        isFreePooling(value.getDefiningOp()->getOperand(0).getDefiningOp());
  }
  return gain > 0 && (reach == Reach::Network || (isClosed && hasPooling));
}

Value Group::createEmpty(Value like, ArrayRef<int64_t> by) {
  SmallVector<OpFoldResult> sizes =
      tensor::getMixedSizes(rewriter, like.getLoc(), like);
  return tensor::EmptyOp::create(rewriter, like.getLoc(),
                                 applyPermutation(sizes, by),
                                 getElementTypeOrSelf(like));
}

Value Group::transpose(Value value, ArrayRef<int64_t> by) {
  return linalg::TransposeOp::create(rewriter, value.getLoc(), value,
                                     createEmpty(value, by), by)
      ->getResult(0);
}

/// `value` in the new order, as seen from the rewriter's place on.
Value Group::getTurned(Value value) {
  if (Value known = turned.lookup(value))
    return known;
  if (isUndone(value))
    return value.getDefiningOp()->getOperand(0);
  if (value.getDefiningOp<tensor::EmptyOp>())
    return createEmpty(value, order);
  SplatElementsAttr splat;
  if (!matchPattern(value, m_Constant(&splat)))
    return turned[value] = transpose(value, order);
  ShapedType type =
      splat.getType().clone(applyPermutation(shapeOf(value), order));
  return turned[value] = arith::ConstantOp::create(rewriter, value.getLoc(),
                                                   splat.resizeSplat(type));
}

Operation *Group::turn(PoolingOp op) {
  SmallVector<Value> all;
  for (OpOperand &use : op->getOpOperands())
    all.push_back(turnsWithOwner(use) ? getTurned(use.get())
                                      : createEmpty(use.get(), order));
  Operation *copy = rewriter.clone(*op);
  copy->setOperands(all);
  copy->setAttr("layout", rewriter.getAttr<LayoutAttr>(*turnedLayout(op)));
  for (OpResult result : copy->getResults())
    result.setType(
        cast<PoolingOp>(copy).getTiedOpOperand(result)->get().getType());
  return copy;
}

Operation *Group::turn(linalg::LinalgOp op) {
  SmallVector<Value> operands;
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  for (auto [use, map] : llvm::zip_equal(op->getOpOperands(), maps)) {
    bool isRead = turnsWithOwner(use);
    operands.push_back(use.get());
    if (!isRead && !op.isDpsInit(&use))
      continue;
    operands.back() =
        isRead ? getTurned(use.get()) : createEmpty(use.get(), order);
    map = AffineMap::getPermutationMap(order, op.getContext()).compose(map);
  }
  auto copy = linalg::GenericOp::create(
      rewriter, op.getLoc(), operands.back().getType(),
      ValueRange(operands).drop_back(), operands.back(), maps,
      op.getIteratorTypesArray());
  IRMapping unused;
  op->getRegion(0).cloneInto(&copy.getRegion(), unused);
  // The loops follow the result.
  SmallVector<unsigned> loops;
  for (unsigned dim : llvm::seq(maps.back().getNumResults()))
    loops.push_back(maps.back().getDimPosition(dim));
  OpBuilder::InsertionGuard guard(rewriter);
  (void)linalg::interchangeGenericOp(rewriter, copy, loops);
  return copy;
}

Operation *Group::turnJoint(Operation *op) {
  SmallVector<Value> tensors;
  for (OpOperand &use : op->getOpOperands())
    if (turnsWithOwner(use))
      tensors.push_back(getTurned(use.get()));
  Location loc = op->getLoc();
  auto type = cast<RankedTensorType>(op->getResult(0).getType());
  type = type.clone(applyPermutation(type.getShape(), order));
  if (auto concat = dyn_cast<tensor::ConcatOp>(op))
    return tensor::ConcatOp::create(rewriter, loc, type,
                                    inverse[concat.getDim()], tensors);
  auto slice = cast<OffsetSizeAndStrideOpInterface>(op);
  auto offsets = applyPermutation(slice.getMixedOffsets(), order);
  auto sizes = applyPermutation(slice.getMixedSizes(), order);
  auto strides = applyPermutation(slice.getMixedStrides(), order);
  if (isa<tensor::InsertSliceOp>(op))
    return tensor::InsertSliceOp::create(rewriter, loc, tensors[0], tensors[1],
                                         offsets, sizes, strides);
  return tensor::ExtractSliceOp::create(rewriter, loc, type, tensors[0],
                                        offsets, sizes, strides);
}

/// Takes from `old` each use that the new order serves as well.
void Group::redirect(Value old) {
  Value value = getTurned(old);
  for (OpOperand *use :
       llvm::to_vector(llvm::make_pointer_range(old.getUses()))) {
    Operation *user = use->getOwner();
    rewriter.setInsertionPoint(user);
    if (std::optional<int64_t> dim = getSizeRead(*use))
      rewriter.replaceOpWithNewOp<tensor::DimOp>(user, value, inverse[*dim]);
    else if (isTransposedBy(*use, order))
      rewriter.replaceAllUsesWith(user->getResult(0), value);
  }
}

void Group::turn() {
  SmallVector<Operation *> ops(members.begin(), members.end());
  llvm::sort(ops,
             [](Operation *a, Operation *b) { return a->isBeforeInBlock(b); });
  SmallVector<Value> inside = llvm::filter_to_vector(
      values, [&](Value value) { return isInside(value); });
  for (Operation *op : ops) {
    rewriter.setInsertionPoint(op);
    Operation *copy = nullptr;
    if (auto pooling = dyn_cast<PoolingOp>(op))
      copy = turn(pooling);
    else if (auto each = dyn_cast<linalg::LinalgOp>(op))
      copy = turn(each);
    else
      copy = turnJoint(op);
    for (auto [old, result] : llvm::zip(op->getResults(), copy->getResults()))
      turned[old] = result;
  }
  for (Value old : inside) {
    redirect(old);
    for (Operation *user : old.getUsers())
      if (getOrder(user) == order)
        ops.push_back(user);
  }
  for (Value old : inside) {
    Operation *op = old.getDefiningOp();
    if (!members.contains(op))
      continue;
    auto isLeft = [&](OpOperand &use) {
      return !members.contains(use.getOwner()) && !isTransposedBy(use, order);
    };
    if (llvm::none_of(old.getUses(), isLeft))
      continue;
    rewriter.setInsertionPoint(op);
    Value back = transpose(turned[old], inverse);
    back = rewriter.createOrFold<tensor::CastOp>(old.getLoc(), old.getType(),
                                                 back);
    rewriter.replaceUsesWithIf(old, back, isLeft);
  }
  eraseUnused(rewriter, ops);
}

/// Tries the group before each transposition, or else the one after it.
static void turnGroups(Operation *scope, Reach reach, bool isBefore) {
  struct Seeds : RewriterBase::Listener {
    void notifyOperationErased(Operation *op) override { waiting.erase(op); }
    DenseSet<Operation *> waiting;
  } seeds;
  SmallVector<Operation *> transpositions;
  scope->walk([&](Operation *op) {
    if (!getOrder(op).empty())
      transpositions.push_back(op);
  });
  seeds.waiting.insert_range(transpositions);
  IRRewriter rewriter(scope->getContext(), &seeds);
  for (Operation *op : transpositions) {
    if (!seeds.waiting.contains(op))
      continue;
    Order order = getOrder(op);
    Group group = isBefore ? Group(rewriter, op->getOperand(0), order)
                           : Group(rewriter, op->getResult(0),
                                   invertPermutationVector(order));
    if (group.shouldTurn(reach)) {
      group.turn();
      continue;
    }
    // The other transpositions on that side of the group would find the same.
    for (Value value : group.values) {
      SmallVector<Operation *> others = {value.getDefiningOp()};
      if (isBefore)
        others.assign(value.user_begin(), value.user_end());
      for (Operation *other : others)
        if (getOrder(other) == order)
          seeds.waiting.erase(other);
    }
  }
}

void cancelTranspositions(Operation *scope, Reach reach) {
  turnGroups(scope, reach, /*isBefore=*/true);
  turnGroups(scope, reach, /*isBefore=*/false);
}

} // namespace poolir::import
