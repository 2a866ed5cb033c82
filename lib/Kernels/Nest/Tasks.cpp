//===- Tasks.cpp - Splitting a loop nest among tasks ----------------------===//

#include "Kernels/Nest/Tasks.h"
#include "Analysis/Problem.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/Dominance.h"
#include "mlir/Transforms/RegionUtils.h"
#include "poolir/Passes.h"

namespace poolir {

Task::Task(Emitter &b, ArrayRef<Index> counts, const Span &share)
    : b(b), counts(counts), anchor(Index(0).value(b).getDefiningOp()) {
  for (size_t level = 0; level < counts.size(); ++level) {
    Index below = productOf(counts.drop_front(level + 1)).within(1);
    shares.push_back({floorDiv(share.begin, below), ceilDiv(share.end, below)});
  }
}

void Task::enter(size_t levels, function_ref<void(ArrayRef<Index>)> body) {
  if (levels == 0)
    return body({});
  enter(levels - 1, [&](ArrayRef<Index> outer) {
    assert(depth < counts.size() && "the nest has no more loops");
    Index parent = flat;
    const Index &count = counts[depth];
    const Span &share = shares[depth];
    auto iterate = [&](const Index &next, const Index &index) {
      SmallVector<Index> indices(outer);
      indices.push_back(index.within(0, count.high() - 1));
      flat = next;
      ++depth;
      body(indices);
      --depth;
      flat = parent;
    };
    if (count.is(1))
      return iterate(parent, 0);
    Index base = parent * count;
    SmallVector<Index> begins = {0}, ends = {count};
    if ((share.begin - base).high() > 0)
      begins.push_back(share.begin - base);
    if ((share.end - base - count).low() < 0)
      ends.push_back(share.end - base);
    foldRange(b, begins, ends, {}, [&](const Index &index, ValueRange) {
      iterate(base + index, index);
      return Values();
    });
  });
}

/// Moves the arithmetic that gives `value` before `anchor`, if it can be there.
static bool hoist(Value value, Operation *anchor, DominanceInfo &dominance) {
  if (dominance.properlyDominates(value, anchor))
    return true;
  Operation *op = value.getDefiningOp();
  if (!op || op == anchor || !isPure(op) || op->getNumRegions() > 0 ||
      !llvm::all_of(op->getOperands(),
                    [&](Value each) { return hoist(each, anchor, dominance); }))
    return false;
  op->moveBefore(anchor);
  return true;
}

void Task::runNest(ArrayRef<Index> inner, function_ref<void(Task &)> body) {
  Task nest(b, inner, {0, productOf(inner)});
  nest.anchor = anchor;
  nest.stackBytes = stackBytes;
  body(nest);
  // Its buffers serve every run, if their sizes do not depend on the run.
  DominanceInfo dominance;
  Values hoisted;
  llvm::erase_if(nest.onHeap, [&](Value buffer) {
    Operation *allocation = buffer.getDefiningOp();
    if (!hoist(allocation->getOperand(0), anchor, dominance))
      return false;
    allocation->moveBefore(anchor);
    hoisted.push_back(buffer);
    return true;
  });
  onHeap.insert(onHeap.begin(), hoisted.begin(), hoisted.end());
  nest.release();
  stackBytes = nest.stackBytes;
}

Value Task::allocate(Type element, const Index &size) {
  assert(depth == 0 && "a buffer is allocated once, ahead of the loops");
  IntegerAttr alignment = b.getI64IntegerAttr(kCacheLine);
  int64_t bytes = bytesOf(element);
  if (size.high() <= (kMaxStackBytes - stackBytes) / bytes) {
    stackBytes += size.high() * bytes;
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPoint(anchor);
    return memref::AllocaOp::create(b, MemRefType::get(size.high(), element),
                                    alignment);
  }
  return onHeap.emplace_back(
      memref::AllocOp::create(b, MemRefType::get(ShapedType::kDynamic, element),
                              size.value(b), alignment));
}

Value Task::allocateCell(Type type) {
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPoint(anchor);
  return memref::AllocaOp::create(b, MemRefType::get({}, type));
}

/// Makes `buffers` the parts of one block. glibc keeps a freed block for the
/// next call, but gives the pages of several back to the system, and faulting
/// those in again can take longer than the pooling.
static FailureOr<Value> joinBuffers(Emitter &b, ValueRange buffers) {
  auto allocations = llvm::map_to_vector(buffers, [](Value buffer) {
    return buffer.getDefiningOp<memref::AllocOp>();
  });
  Values sizes = llvm::map_to_vector(
      allocations, [](memref::AllocOp each) { return each->getOperand(0); });
  memref::AllocOp first = allocations.front();
  IRRewriter rewriter(b);
  if (failed(moveValueDefinitions(rewriter, sizes, first)))
    return failure();

  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPoint(first);
  SmallVector<Index> offsets = {0};
  for (auto [each, size] : llvm::zip_equal(allocations, sizes)) {
    Index bytes = Index(b, size) * bytesOf(each.getType().getElementType());
    offsets.push_back(offsets.back() + ceilDiv(bytes, kCacheLine) * kCacheLine);
  }
  Value block = memref::AllocOp::create(
      b, MemRefType::get(ShapedType::kDynamic, b.getI8Type()),
      offsets.back().value(b), first.getAlignmentAttr());
  for (auto [each, size, offset] : llvm::zip(allocations, sizes, offsets))
    rewriter.replaceAllOpUsesWith(
        each, memref::ViewOp::create(b, each.getType(), block, offset.value(b),
                                     size));
  for (memref::AllocOp each : allocations)
    each.erase();
  return block;
}

void Task::release() {
  if (onHeap.size() > 1)
    if (FailureOr<Value> block = joinBuffers(b, onHeap); succeeded(block))
      onHeap = {*block};
  for (Value buffer : onHeap)
    memref::DeallocOp::create(b, buffer);
}

void forEachTask(Emitter &b, ArrayRef<Index> counts, const Index &bytes,
                 int64_t taskBytes, function_ref<void(Task &)> body) {
  Index items = productOf(counts);
  if (items.is(0) || bytes.is(0))
    return;
  b.mostTasks = items.high();
  Index wanted = taskBytes ? floorDiv(bytes, taskBytes) : 1;
  // An even number of tasks divides well among few threads.
  if (taskBytes > 1)
    wanted = floorDiv(wanted, 2) * 2;
  Index tasks =
      minOf(minOf(items, bytes), clampTo<Index>(wanted, 1, kMaxTasks));
  auto run = [&](const Index &task) {
    Index each = tasks.within(1);
    Task nest(
        b, counts,
        {floorDiv(task * items, each), floorDiv((task + 1) * items, each)});
    body(nest);
    nest.release();
  };

  Value count = tasks.value(b);
  auto loop = affine::AffineParallelOp::create(
      b, TypeRange(), ArrayRef<arith::AtomicRMWKind>(),
      b.getConstantAffineMap(0), ValueRange(),
      tasks.isConstant() ? b.getConstantAffineMap(tasks.low())
                         : b.getSymbolIdentityMap(),
      tasks.isConstant() ? ValueRange() : ValueRange(count), 1);
  loop->setDiscardableAttr(kTasksAttrName, b.getUnitAttr());
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(loop.getBody());
  if (tasks.isConstant() ||
      affine::isValidSymbol(count, affine::getAffineScope(loop)))
    return run(Index(b, loop.getIVs()[0], 0, tasks.high() - 1));

  // Sizes that vary in a host's loop cannot bound an affine one.
  loop.setUpperBounds({}, b.getConstantAffineMap(kMaxTasks));
  Index task(b, loop.getIVs()[0], 0, kMaxTasks - 1);
  ifElse(b, isLess(b, task, tasks), [&] { run(task); });
}

} // namespace poolir
