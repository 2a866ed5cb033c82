//===- Chains.cpp - A bound on the tensors that share a buffer ------------===//

#include "Pipelines/Chains.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "poolir/Dialect/Pool/IR/PoolOps.h"

using namespace mlir;
using namespace mlir::bufferization;

/// Up to here, the analysis takes less time than the ops' code generation.
constexpr unsigned kMaxWriters = 12;

/// The same holds for the readers of one tensor, whose cost is quadratic.
constexpr unsigned kMaxReaders = 64;

static bool isNeverWritten(Value tensor) {
  auto argument = dyn_cast<BlockArgument>(tensor);
  if (!argument)
    return isa<arith::ConstantOp>(tensor.getDefiningOp());
  auto function = dyn_cast<func::FuncOp>(argument.getOwner()->getParentOp());
  return function && argument.getOwner()->isEntryBlock() &&
         function.getArgAttr(argument.getArgNumber(),
                             BufferizationDialect::kWritableAttrName) ==
             BoolAttr::get(tensor.getContext(), false);
}

/// A tensor on the same buffer, which the analysis takes for an unrelated one.
static Value createTwin(Value tensor, Operation *before, bool isWritable) {
  ImplicitLocOpBuilder b(before->getLoc(), before);
  auto type = cast<RankedTensorType>(tensor.getType());
  Value buffer = ToBufferOp::create(
      b, MemRefType::get(type.getShape(), type.getElementType()), tensor,
      /*read_only=*/!isWritable);
  return ToTensorOp::create(b, type, buffer, /*restrict=*/true, isWritable);
}

static bool isView(Operation *op) {
  return isa<tensor::CastOp, tensor::CollapseShapeOp, tensor::ExpandShapeOp,
             tensor::ExtractSliceOp>(op);
}

/// Whether the op writes every element of `dest`, and reads none.
static bool overwrites(OpOperand &dest) {
  auto op = dyn_cast<linalg::LinalgOp>(dest.getOwner());
  if (!op)
    return isa<poolir::PoolingOp>(dest.getOwner());
  return op.getMatchingBlockArgument(&dest).use_empty() &&
         op.getNumReductionLoops() == 0 &&
         op.getMatchingIndexingMap(&dest).isPermutation();
}

namespace {
class Cutter {
public:
  void visit(Operation *op);

  SmallVector<AllocTensorOp> copies;

private:
  Value rootOf(Value tensor) const { return roots.lookup_or(tensor, tensor); }
  bool isFull(Value tensor) const {
    return writers.lookup(rootOf(tensor)) >= kMaxWriters;
  }
  void cut(OpOperand &dest);
  void spread(OpOperand &input);

  /// The tensor that each one's chain starts from, and the length of that.
  DenseMap<Value, Value> roots;
  DenseMap<Value, unsigned> writers, readers;
  /// Ops that shared a destination go on to share what has replaced it.
  DenseMap<std::pair<Value, Block *>, Value> successors, twins;
};
} // namespace

void Cutter::cut(OpOperand &dest) {
  Value old = dest.get();
  Operation *op = dest.getOwner();
  ImplicitLocOpBuilder b(op->getLoc(), op);
  auto type = cast<RankedTensorType>(old.getType());
  if (overwrites(dest)) {
    Value &next = successors[{old, op->getBlock()}];
    if (!next || isFull(next))
      next =
          tensor::EmptyOp::create(b, tensor::getMixedSizes(b, b.getLoc(), old),
                                  type.getElementType(), type.getEncoding());
    return dest.set(next);
  }
  // The slices that an insertion's source is computed in must move with it.
  bool movesAll =
      isa<tensor::InsertSliceOp>(op) && old.getParentBlock() == op->getBlock();
  if (movesAll)
    b.setInsertionPointAfterValue(old);
  AllocTensorOp copy =
      copies.emplace_back(AllocTensorOp::create(b, type, ValueRange(), old));
  if (movesAll)
    old.replaceAllUsesExcept(copy, copy);
  dest.set(copy);
}

void Cutter::spread(OpOperand &input) {
  Value tensor = input.get();
  if (!isa<RankedTensorType>(tensor.getType()) || !isNeverWritten(tensor) ||
      ++readers[tensor] <= kMaxReaders)
    return;
  Value &twin = twins[{tensor, input.getOwner()->getBlock()}];
  if (!twin || ++readers[twin] > kMaxReaders)
    twin = createTwin(tensor, input.getOwner(), /*isWritable=*/false);
  input.set(twin);
}

void Cutter::visit(Operation *op) {
  // A slice starts a chain of its own, which ends where it is inserted.
  if (isView(op) && !isa<tensor::ExtractSliceOp>(op))
    roots.insert({op->getResult(0), rootOf(op->getOperand(0))});
  auto writer = dyn_cast<DestinationStyleOpInterface>(op);
  if (!writer || !writer.hasPureTensorSemantics() ||
      op->getNumResults() != writer.getNumDpsInits())
    return;
  for (OpOperand *input : writer.getDpsInputOperands())
    spread(*input);
  for (OpOperand &dest : writer.getDpsInitsMutable()) {
    if (isa<RankedTensorType>(dest.get().getType()) && isFull(dest.get()))
      cut(dest);
    Value root = rootOf(dest.get());
    ++writers[root];
    roots[writer.getTiedOpResult(&dest)] = root;
  }
}

SmallVector<AllocTensorOp> poolir::cutChains(Operation *scope) {
  Cutter cutter;
  scope->walk([&](Operation *op) { cutter.visit(op); });
  return std::move(cutter.copies);
}

/// Whether the source of `copy` is in a buffer that its block has made, and
/// that only earlier ops of the block use.
static bool isLastUse(AllocTensorOp copy) {
  SetVector<Value> sharing;
  sharing.insert(copy.getCopy());
  for (size_t next = 0; next < sharing.size(); ++next) {
    Value tensor = sharing[next];
    Operation *source = tensor.getDefiningOp();
    if (!source || source->getBlock() != copy->getBlock())
      return false;
    if (auto writer = dyn_cast<DestinationStyleOpInterface>(source))
      sharing.insert(writer.getTiedOpOperand(cast<OpResult>(tensor))->get());
    else if (isView(source))
      sharing.insert(source->getOperand(0));
    else if (!isa<tensor::EmptyOp, AllocTensorOp>(source))
      return false;

    for (OpOperand &use : tensor.getUses()) {
      Operation *user = use.getOwner();
      auto writer = dyn_cast<DestinationStyleOpInterface>(user);
      if (user == copy || isa<tensor::DimOp>(user))
        continue;
      if (user->getBlock() != copy->getBlock() ||
          !user->isBeforeInBlock(copy) || !(writer || isView(user)) ||
          user->getNumResults() == 0)
        return false;
      if (!writer)
        sharing.insert(user->getResult(0));
      else if (writer.isDpsInit(&use))
        sharing.insert(writer.getTiedOpResult(&use));
    }
  }
  return true;
}

void poolir::takeOverBuffers(ArrayRef<AllocTensorOp> copies) {
  for (AllocTensorOp copy : llvm::filter_to_vector(copies, isLastUse)) {
    copy.replaceAllUsesWith(
        createTwin(copy.getCopy(), copy, /*isWritable=*/true));
    copy.erase();
  }
}
