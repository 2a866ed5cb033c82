//===- InPlace.cpp - Writing into a slice of a larger tensor --------------===//
//
//   %y = pool.pool2d ... outs(%empty)
//   %all = tensor.insert_slice %y into %others[...]
//
// becomes
//
//   %slice = tensor.extract_slice %others[...]
//   %y = pool.pool2d ... outs(%slice)
//   %all = tensor.insert_slice %y into %others[...]
//
// which bufferizes with no temporary and no copy. A concatenation is first
// written as such insertions.
//
//===----------------------------------------------------------------------===//

#include "Transforms/Transforms.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;

/// The only user of the values of `op`, if it is in the same block and no user
/// of the indices comes before it.
static Operation *onlyUser(poolir::PoolingOp op) {
  if (op->getNumResults() == 0 || !op->getResult(0).hasOneUse())
    return nullptr;
  Operation *user = *op->getResult(0).user_begin();
  Block *block = op->getBlock();
  auto isEarlier = [&](Operation *other) {
    other = block->findAncestorOpInBlock(*other);
    return other && other->isBeforeInBlock(user);
  };
  return user->getBlock() == block && llvm::none_of(op->getUsers(), isEarlier)
             ? user
             : nullptr;
}

void poolir::writeInPlace(RewriterBase &rewriter, PoolingOp op) {
  if (auto concat = dyn_cast_or_null<tensor::ConcatOp>(onlyUser(op))) {
    rewriter.setInsertionPoint(concat);
    FailureOr<SmallVector<Value>> inserted =
        concat.decomposeOperation(rewriter);
    if (failed(inserted))
      return;
    rewriter.replaceOp(concat, *inserted);
  }
  // A result has the sizes of its destination, which do not wait for the op.
  for (OpResult result : op->getResults())
    for (OpOperand &use : llvm::make_early_inc_range(result.getUses()))
      if (isa<tensor::DimOp>(use.getOwner()))
        rewriter.modifyOpInPlace(use.getOwner(), [&] {
          use.set(op.getTiedOpOperand(result)->get());
        });

  auto insert = dyn_cast_or_null<tensor::InsertSliceOp>(onlyUser(op));
  OpOperand *dest = op.getDpsInitOperand(0);
  if (!insert || insert.getSource() != op->getResult(0) ||
      !dest->get().getDefiningOp<tensor::EmptyOp>())
    return;
  rewriter.moveOpBefore(op, insert);
  rewriter.setInsertionPoint(op);
  Value slice = tensor::ExtractSliceOp::create(
      rewriter, op.getLoc(), insert.getSourceType(), insert.getDest(),
      insert.getMixedOffsets(), insert.getMixedSizes(),
      insert.getMixedStrides());
  rewriter.modifyOpInPlace(op, [&] { dest->set(slice); });
}
