//===- OutlineParallel.cpp - Loops over tasks become functions ------------===//
//
//   affine.parallel (%task) = (0) to (8) { ... } {pool.tasks}
//
// becomes `call @pool.tasks.0(%c0, %c8, ...)`, whose body is an affine.for.
//
//===----------------------------------------------------------------------===//

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Transforms/RegionUtils.h"
#include "poolir/Passes.h"

using namespace mlir;

namespace poolir {
#define GEN_PASS_DEF_POOLOUTLINEPARALLEL
#include "poolir/Passes.h.inc"

/// Replaces `loop` by a call of a function over [begin, end), and returns it.
static func::FuncOp outline(affine::AffineParallelOp loop, StringRef name) {
  ImplicitLocOpBuilder b(loop.getLoc(), loop);
  SetVector<Value> captured;
  getUsedValuesDefinedAbove(loop.getRegion(), captured);
  auto isConstant = [](Value value) {
    return value.getDefiningOp<arith::ConstantOp>() != nullptr;
  };
  SmallVector<Value> operands = {
      affine::AffineApplyOp::create(b, loop.getLowerBoundMap(0),
                                    loop.getLowerBoundsOperands()),
      affine::AffineApplyOp::create(b, loop.getUpperBoundMap(0),
                                    loop.getUpperBoundsOperands())};
  llvm::copy_if(captured, std::back_inserter(operands),
                std::not_fn(isConstant));
  auto function = func::FuncOp::create(
      loop.getLoc(), name,
      b.getFunctionType(ValueRange(operands).getTypes(), {}));
  function.setPrivate();
  func::CallOp::create(b, function, operands);

  Block *entry = function.addEntryBlock();
  b.setInsertionPointToStart(entry);
  unsigned next = 2;
  for (Value value : captured)
    replaceAllUsesInRegionWith(
        value,
        isConstant(value) ? Value(b.clone(*value.getDefiningOp())->getResult(0))
                          : entry->getArgument(next++),
        loop.getRegion());
  AffineMap bound = b.getSymbolIdentityMap();
  auto tasks = affine::AffineForOp::create(b, entry->getArgument(0), bound,
                                           entry->getArgument(1), bound);
  func::ReturnOp::create(b);
  loop.getIVs()[0].replaceAllUsesWith(tasks.getInductionVar());
  tasks.getBody()->clear();
  tasks.getBody()->getOperations().splice(tasks.getBody()->end(),
                                          loop.getBody()->getOperations());
  loop.erase();

  // One thread's tasks take turns with the same scratch space.
  tasks.walk([&](memref::AllocaOp scratch) { scratch->moveBefore(tasks); });
  return function;
}

namespace {
struct OutlinePass : impl::PoolOutlineParallelBase<OutlinePass> {
  using Base::Base;

  void runOnOperation() override {
    SmallVector<affine::AffineParallelOp> loops;
    getOperation().walk([&](affine::AffineParallelOp loop) {
      if (loop->hasAttr(kTasksAttrName) && loop.getNumDims() == 1 &&
          !loop.hasMinMaxBounds() && loop.getNumResults() == 0 &&
          loop->getParentOfType<ModuleOp>() == getOperation())
        loops.push_back(loop);
    });
    SymbolTable symbols(getOperation());
    unsigned number = 0;
    for (affine::AffineParallelOp loop : loops) {
      std::string name;
      do
        name = "pool.tasks." + std::to_string(number++);
      while (symbols.lookup(name));
      std::optional<SmallVector<int64_t, 8>> counts = loop.getConstantRanges();
      func::FuncOp function = outline(loop, name);
      symbols.insert(function);
      if (threads && (!counts || counts->front() > 1))
        function->setDiscardableAttr(kTasksAttrName,
                                     UnitAttr::get(&getContext()));
    }
  }
};
} // namespace
} // namespace poolir
