//===- Scratch.cpp - A kernel's memory comes from its caller --------------===//
//
//   %rows = memref.alloc(%n) : memref<?xf32>
//
// becomes a view of the caller's bytes, after those of the allocations before
// it. Every call of a kernel passes the same allocations in the same order, so
// all its phases find a temporary at the same place.
//
//===----------------------------------------------------------------------===//

#include "ABI/Scratch.h"
#include "ABI/Results.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "mlir/Transforms/RegionUtils.h"
#include "poolir/Passes.h"

using namespace mlir;
using namespace poolir;

/// A cache line, so that no two workers write to the same one.
constexpr int64_t kAlignment = 64;

/// The most bytes of a kernel's buffers that stay on the stack. A host's
/// threads may have as little as 32 KB, for their own frames too.
constexpr int64_t kMaxBytesOnStack = 4096;

bool poolir::isTaskLoop(Operation *op) {
  auto loop = dyn_cast<affine::AffineParallelOp>(op);
  return loop && loop->hasAttr(kTasksAttrName) && loop.getNumDims() == 1 &&
         !loop.hasMinMaxBounds() && loop.getNumResults() == 0;
}

/// Whether `op` allocates what the caller must provide. A stack allocation
/// does if it outlives a phase, which one inside a loop cannot.
static bool isScratch(Operation *op) {
  if (!isa<memref::AllocaOp>(op))
    return isa<memref::AllocOp>(op);
  while (isa<scf::IfOp>(op->getParentOp()))
    op = op->getParentOp();
  return isa<func::FuncOp>(op->getParentOp());
}

static bool holdsScratch(Operation *op) {
  return op
      ->walk([](Operation *inner) {
        return isScratch(inner) ? WalkResult::interrupt()
                                : WalkResult::advance();
      })
      .wasInterrupted();
}

/// Whether `op` is a loop that hands no memory from one iteration to the next,
/// so that all of them can use the same.
static bool reusesScratch(Operation *op) {
  return isa<affine::AffineForOp, affine::AffineParallelOp, scf::ForOp>(op) &&
         llvm::none_of(op->getResultTypes(), llvm::IsaPred<BaseMemRefType>);
}

static int64_t elementBytes(MemRefType type) {
  return int64_t(
      DataLayout().getTypeSize(type.getElementType()).getFixedValue());
}

/// The bytes that an allocation with the given dynamic sizes takes up.
static Value countBytes(ImplicitLocOpBuilder &b, Operation *allocation,
                        ValueRange sizes) {
  auto type = cast<MemRefType>(allocation->getResult(0).getType());
  AffineExpr bytes = b.getAffineConstantExpr(elementBytes(type));
  unsigned symbols = 0;
  for (int64_t size : type.getShape())
    bytes =
        bytes * (ShapedType::isStatic(size) ? b.getAffineConstantExpr(size)
                                            : b.getAffineSymbolExpr(symbols++));
  return b.createOrFold<affine::AffineApplyOp>(
      AffineMap::get(0, symbols, bytes.ceilDiv(kAlignment) * kAlignment),
      sizes);
}

namespace {
/// Repeats the part of a kernel that depends on sizes alone, and adds up what
/// it allocates.
struct Measurer {
  /// The bytes of shared and of local scratch.
  using Totals = std::array<Value, 2>;

  FailureOr<Totals> measure(Block &block, Totals totals, bool isInTask);
  FailureOr<Totals> measureBranches(scf::IfOp choice, Totals totals,
                                    bool isInTask);
  bool isKnown(Operation *op) const;

  ImplicitLocOpBuilder b;
  /// From the kernel's values to those of the new function.
  IRMapping known = {};
};
} // namespace

bool Measurer::isKnown(Operation *op) const {
  SetVector<Value> used(op->operand_begin(), op->operand_end());
  getUsedValuesDefinedAbove(op->getRegions(), used);
  return llvm::all_of(used, [&](Value each) { return known.contains(each); });
}

FailureOr<Measurer::Totals>
Measurer::measureBranches(scf::IfOp choice, Totals totals, bool isInTask) {
  Value condition = known.lookupOrNull(choice.getCondition());
  scf::IfOp copy;
  if (condition)
    copy = scf::IfOp::create(b, ValueRange(totals).getTypes(), condition,
                             /*withElseRegion=*/true);
  for (auto [number, region] : llvm::enumerate(choice->getRegions())) {
    OpBuilder::InsertionGuard guard(b);
    if (copy)
      b.setInsertionPointToStart(&copy->getRegion(number).front());
    FailureOr<Totals> after =
        region.empty() ? totals : measure(region.front(), totals, isInTask);
    if (failed(after))
      return failure();
    if (copy)
      scf::YieldOp::create(b, ValueRange(*after));
    else
      totals = *after; // Either branch may run, so make room for both.
  }
  return copy ? Totals{copy.getResult(0), copy.getResult(1)} : totals;
}

FailureOr<Measurer::Totals> Measurer::measure(Block &block, Totals totals,
                                              bool isInTask) {
  for (Operation &op : block.without_terminator()) {
    FailureOr<Totals> after = totals;
    if (!holdsScratch(&op)) {
      if ((isMemoryEffectFree(&op) || isa<cf::AssertOp>(op)) && isKnown(&op))
        b.clone(op, known);
    } else if (isScratch(&op) && isKnown(&op)) {
      auto sizes = llvm::map_to_vector(
          op.getOperands(), [&](Value size) { return known.lookup(size); });
      (*after)[isInTask] =
          arith::AddIOp::create(b, totals[isInTask], countBytes(b, &op, sizes));
    } else if (auto choice = dyn_cast<scf::IfOp>(op)) {
      after = measureBranches(choice, totals, isInTask);
    } else if (isTaskLoop(&op) && !isInTask) {
      after = measure(op.getRegion(0).front(),
                      {totals[0], arith::ConstantIndexOp::create(b, 0)}, true);
      if (succeeded(after))
        (*after)[1] = arith::MaxSIOp::create(b, totals[1], (*after)[1]);
    } else if (reusesScratch(&op)) {
      after = measure(op.getRegion(0).front(), totals, isInTask);
    } else {
      return emitError(op.getLoc(), "expected a kernel whose scratch follows "
                                    "from its sizes, found other memory");
    }
    if (failed(after))
      return failure();
    totals = *after;
  }
  return totals;
}

/// Turns the stack buffers that do not fit kMaxBytesOnStack into scratch.
static void relieveStack(func::FuncOp kernel) {
  int64_t room = kMaxBytesOnStack;
  kernel.walk([&](memref::AllocaOp buffer) {
    MemRefType type = buffer.getType();
    // One without dimensions is a variable, which LLVM keeps in a register.
    if (isScratch(buffer) || type.getRank() == 0)
      return;
    if (type.hasStaticShape() &&
        elementBytes(type) * type.getNumElements() <= room) {
      room -= elementBytes(type) * type.getNumElements();
      return;
    }
    ImplicitLocOpBuilder b(buffer.getLoc(), buffer);
    buffer->replaceAllUsesWith(
        memref::AllocOp::create(b, type, buffer.getDynamicSizes()));
    buffer.erase();
  });
}

/// Makes each memref.dim one of an argument, where it can.
static void resolveSizes(func::FuncOp kernel) {
  SmallVector<memref::DimOp> queries;
  kernel.walk([&](memref::DimOp query) { queries.push_back(query); });
  for (memref::DimOp query : queries) {
    std::optional<int64_t> dim = query.getConstantIndex();
    if (!dim || isa<BlockArgument>(query.getSource()))
      continue;
    ImplicitLocOpBuilder b(query.getLoc(), query);
    query.replaceAllUsesWith(sizeOf(b, query.getSource(), *dim));
    query.erase();
  }
}

FailureOr<OwningOpRef<func::FuncOp>>
poolir::measureScratch(func::FuncOp kernel) {
  relieveStack(kernel);
  resolveSizes(kernel);
  Measurer measurer{ImplicitLocOpBuilder(kernel.getLoc(), kernel.getContext())};
  ImplicitLocOpBuilder &b = measurer.b;
  OwningOpRef<func::FuncOp> function =
      func::FuncOp::create(b, "scratch", b.getFunctionType({}, {}));
  Block *entry = function->addEntryBlock();
  b.setInsertionPointToStart(entry);
  for (BlockArgument operand : kernel.getArguments()) {
    auto type = dyn_cast<MemRefType>(operand.getType());
    if (!type)
      continue;
    auto sizes = llvm::map_to_vector(type.getShape(), [&](int64_t size) {
      return ShapedType::isStatic(size)
                 ? Value(arith::ConstantIndexOp::create(b, size))
                 : entry->addArgument(b.getIndexType(), b.getLoc());
    });
    for (Operation *user : operand.getUsers())
      if (auto query = dyn_cast<memref::DimOp>(user);
          query && query.getConstantIndex())
        measurer.known.map(query.getResult(), sizes[*query.getConstantIndex()]);
  }

  Value zero = arith::ConstantIndexOp::create(b, 0);
  FailureOr<Measurer::Totals> totals =
      measurer.measure(kernel.front(), {zero, zero}, /*isInTask=*/false);
  if (failed(totals))
    return failure();
  func::ReturnOp::create(b, ValueRange(*totals));
  function->setType(b.getFunctionType(entry->getArgumentTypes(),
                                      ValueRange(*totals).getTypes()));
  // With no patterns, this folds and drops what the sizes do not need.
  (void)applyPatternsGreedily(*function, {});
  return function;
}

/// Places the allocations under `root` one after the other in `bytes`. Those of
/// the loops in `others` are left.
static void placeUnder(Operation *root, Value bytes,
                       ArrayRef<Operation *> others = {}) {
  SmallVector<Operation *> allocations, loops;
  root->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (llvm::is_contained(others, op) || !holdsScratch(op))
      return WalkResult::skip();
    if (isScratch(op))
      allocations.push_back(op);
    else if (op != root && reusesScratch(op))
      loops.push_back(op);
    return WalkResult::advance();
  });
  if (allocations.empty())
    return;
  auto b = ImplicitLocOpBuilder::atBlockBegin(root->getLoc(),
                                              &root->getRegion(0).front());
  Value next =
      memref::AllocaOp::create(b, MemRefType::get({}, b.getIndexType()));
  memref::StoreOp::create(b, arith::ConstantIndexOp::create(b, 0), next);
  // A loop's memory is free again in each iteration, and after the last. So it
  // moves nothing that follows, even in the phases that skip the loop.
  for (Operation *loop : loops) {
    b.setInsertionPoint(loop);
    Value start = memref::LoadOp::create(b, next);
    b.setInsertionPoint(loop->getRegion(0).front().getTerminator());
    memref::StoreOp::create(b, start, next);
  }
  for (Operation *allocation : allocations) {
    b.setInsertionPoint(allocation);
    ValueRange sizes = allocation->getOperands();
    Value offset = memref::LoadOp::create(b, next);
    memref::StoreOp::create(
        b, arith::AddIOp::create(b, offset, countBytes(b, allocation, sizes)),
        next);
    allocation->replaceAllUsesWith(memref::ViewOp::create(
        b, allocation->getResult(0).getType(), bytes, offset, sizes));
    allocation->erase();
  }
}

void poolir::placeScratch(func::FuncOp kernel, Value shared, Value local) {
  kernel.walk([](memref::DeallocOp release) { release.erase(); });
  // A task loop inside another one is only a part of that one's task.
  SmallVector<Operation *> taskLoops;
  kernel.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (!isTaskLoop(op))
      return WalkResult::advance();
    taskLoops.push_back(op);
    return WalkResult::skip();
  });
  placeUnder(kernel, shared, taskLoops);
  for (Operation *loop : taskLoops)
    placeUnder(loop, local);
}
