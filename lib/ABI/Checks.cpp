//===- Checks.cpp - Run-time checks become a wrapper's status -------------===//

#include "ABI/Checks.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"

using namespace mlir;

LogicalResult poolir::collectPureSlice(Value value,
                                       SetVector<Operation *> &slice) {
  Operation *op = value.getDefiningOp();
  if (!op)
    return success(value.getParentBlock()->isEntryBlock());
  if (slice.contains(op))
    return success();
  if (op->getNumRegions() || !isMemoryEffectFree(op) ||
      llvm::any_of(op->getOperands(), [&](Value operand) {
        return failed(collectPureSlice(operand, slice));
      }))
    return failure();
  slice.insert(op);
  return success();
}

void poolir::hoistChecks(func::FuncOp function) {
  Block &entry = function.front();
  SetVector<Operation *> early;
  for (cf::AssertOp check : entry.getOps<cf::AssertOp>())
    if (succeeded(collectPureSlice(check.getArg(), early)))
      early.insert(check);
  for (Operation *op : llvm::reverse(early))
    op->moveBefore(&entry, entry.begin());
}

bool poolir::hasNestedChecks(func::FuncOp function) {
  return function
      .walk([&](cf::AssertOp check) {
        return WalkResult(success(check->getParentOp() == function));
      })
      .wasInterrupted();
}

ArrayAttr poolir::replaceChecksByReturns(func::FuncOp function) {
  auto checks = llvm::to_vector(function.getOps<cf::AssertOp>());
  SmallVector<Attribute> messages(checks.size());
  // From the end, so that no op moves twice.
  for (size_t number : llvm::reverse(llvm::seq(checks.size()))) {
    cf::AssertOp check = checks[number];
    messages[number] = check.getMsgAttr();
    ImplicitLocOpBuilder b(check.getLoc(), check.getContext());
    Block *before = check->getBlock(), *after = before->splitBlock(check);
    Block *refusal = b.createBlock(after);
    func::ReturnOp::create(
        b,
        arith::ConstantIntOp::create(b, int64_t(number + 1), 32).getResult());
    b.setInsertionPointToEnd(before);
    cf::CondBranchOp::create(b, check.getArg(), after, refusal);
    check.erase();
  }
  return ArrayAttr::get(function.getContext(), messages);
}
