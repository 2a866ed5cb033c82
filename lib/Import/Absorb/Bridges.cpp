//===- Bridges.cpp - Between a host's tensors and ours --------------------===//

#include "Import/Absorb/Bridges.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace poolir::import {

constexpr StringLiteral kToBuiltin = "torch_c.to_builtin_tensor";
constexpr StringLiteral kFromBuiltin = "torch_c.from_builtin_tensor";

RankedTensorType asSignless(Type type) {
  RankedTensorType tensor = asTensorType(type);
  if (!tensor || !isa<IntegerType>(tensor.getElementType()))
    return tensor;
  return cast<RankedTensorType>(tensor.clone(
      IntegerType::get(type.getContext(), tensor.getElementTypeBitWidth())));
}

bool isBridge(Operation *op) {
  if (!op || op->getNumOperands() != 1 || op->getNumResults() != 1)
    return false;
  StringRef name = op->getName().getStringRef();
  if (name != kToBuiltin && name != kFromBuiltin && !isa<tensor::BitcastOp>(op))
    return false;
  RankedTensorType type = asSignless(op->getOperand(0).getType());
  return type && type == asSignless(op->getResult(0).getType());
}

Value bridge(OpBuilder &builder, Location loc, Value value, Type type) {
  if (value.getType() == type)
    return value;
  if (Operation *op = value.getDefiningOp();
      isBridge(op) && op->getOperand(0).getType() == type)
    return op->getOperand(0);
  bool isToBuiltin = isa<TensorType>(type);
  if (isToBuiltin && isa<TensorType>(value.getType()))
    return tensor::BitcastOp::create(builder, loc, type, value);
  StringAttr name =
      builder.getStringAttr(isToBuiltin ? kToBuiltin : kFromBuiltin);
  return builder.create(loc, name, value, type)->getResult(0);
}

Value toSignless(OpBuilder &builder, Location loc, Value value) {
  return bridge(builder, loc, value, asSignless(value.getType()));
}

void replaceBridged(RewriterBase &rewriter, Value old, Value value) {
  for (Operation *user : llvm::make_early_inc_range(old.getUsers()))
    if (isBridge(user) && user->getResult(0).getType() == value.getType())
      rewriter.replaceOp(user, value);
  if (!old.use_empty())
    rewriter.replaceAllUsesWith(
        old, bridge(rewriter, old.getLoc(), value, old.getType()));
}

/// Takes from `op` the uses that need only its sizes, if it has no others.
static void dropSizeUses(RewriterBase &rewriter, Operation *op) {
  // A destination can answer for the size of its result.
  auto style = dyn_cast<DestinationStyleOpInterface>(op);
  if (style && llvm::all_of(op->getUsers(), llvm::IsaPred<tensor::DimOp>))
    for (OpResult result : op->getResults())
      rewriter.replaceAllUsesWith(result,
                                  style.getTiedOpOperand(result)->get());
  auto describes = [&](Operation *user) {
    return isShapeHint(user) && user->getOperand(0).getDefiningOp() == op;
  };
  if (isPureTorch(op) && llvm::all_of(op->getUsers(), describes))
    while (!op->use_empty())
      rewriter.eraseOp(*op->user_begin());
}

void eraseUnused(RewriterBase &rewriter, ArrayRef<Operation *> ops) {
  SetVector<Operation *> waiting(ops.begin(), ops.end());
  while (!waiting.empty()) {
    Operation *op = waiting.pop_back_val();
    dropSizeUses(rewriter, op);
    if (!isUnused(op))
      continue;
    op->walk([&](Operation *each) {
      for (Value operand : each->getOperands())
        if (Operation *source = operand.getDefiningOp();
            source && !op->isAncestor(source))
          waiting.insert(source);
    });
    rewriter.eraseOp(op);
  }
}

} // namespace poolir::import
