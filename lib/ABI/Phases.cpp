//===- Phases.cpp - A kernel runs a range of the tasks of one phase -------===//
//
//   affine.parallel (%task) = (0) to (8) { A } {pool.tasks}
//   B
//
// has two phases, of 8 tasks and of 1:
//
//   scf.if %phase == 0 { affine.parallel (%task) = (%begin) to (%end) { A } }
//   scf.if %phase == 1 && %begin < %end { B }
//
// What only computes sizes and addresses runs in every call.
//
//===----------------------------------------------------------------------===//

#include "ABI/Kernels.h"
#include "ABI/Scratch.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace poolir;

/// The tasks that a caller sees when their number depends on dynamic sizes.
/// Each stands for its share of the real ones, of which there are no more.
constexpr int64_t kNominalTasks = 64;

namespace {
/// Gives each op with effects its phase.
struct Planner {
  /// Fails if a value would have to pass from one phase to another.
  LogicalResult plan(Block &block);
  void add(Operation *op, int64_t count);

  SmallVector<std::pair<Operation *, size_t>> steps;
  SmallVector<int64_t> tasks;
  /// The phases on the way to the op that is being planned.
  size_t passed = 0;
  /// Whether the last of them has one task, which can then take on more work.
  bool isSerial = false;
};
} // namespace

/// Whether any op under `op`, or itself, is one that `matches`.
static bool holds(Operation *op, function_ref<bool(Operation *)> matches) {
  return op
      ->walk([&](Operation *inner) {
        return matches(inner) ? WalkResult::interrupt() : WalkResult::advance();
      })
      .wasInterrupted();
}

static bool changesMemory(Operation *op) {
  return holds(op, [](Operation *inner) {
    return !inner->hasTrait<OpTrait::HasRecursiveMemoryEffects>() &&
           !isMemoryEffectFree(inner) &&
           !hasSingleEffect<MemoryEffects::Read>(inner);
  });
}

void Planner::add(Operation *op, int64_t count) {
  if (!isSerial || count > 1)
    ++passed;
  isSerial = count <= 1;
  if (tasks.size() < passed)
    tasks.push_back(1);
  tasks[passed - 1] = std::max(tasks[passed - 1], count);
  steps.emplace_back(op, passed - 1);
}

LogicalResult Planner::plan(Block &block) {
  auto allocates = llvm::IsaPred<memref::AllocOp, memref::AllocaOp>;
  for (Operation &op : block.without_terminator()) {
    if (isMemoryEffectFree(&op) || allocates(&op) ||
        isa<cf::AssertOp, memref::DeallocOp>(op))
      continue;
    // Before anything is written, only inputs are read, and they do not change.
    if (passed == 0 && !changesMemory(&op))
      continue;
    if (isTaskLoop(&op)) {
      auto counts = cast<affine::AffineParallelOp>(op).getConstantRanges();
      add(&op, counts ? counts->front() : kNominalTasks);
    } else if (isa<scf::IfOp>(op) &&
               (holds(&op, isTaskLoop) || holds(&op, allocates))) {
      // Only one branch runs, so both use the same phases.
      size_t before = passed, after = passed;
      for (Region &branch : op.getRegions()) {
        passed = before;
        isSerial = false;
        if (!branch.empty() && failed(plan(branch.front())))
          return failure();
        after = std::max(after, passed);
      }
      passed = after;
      isSerial = false;
    } else if (op.use_empty()) {
      add(&op, 1);
    } else {
      return failure();
    }
  }
  return success();
}

/// Narrows `loop` to the share of its tasks that [begin, end) is of `nominal`.
static void restrictTasks(affine::AffineParallelOp loop, Value begin, Value end,
                          int64_t nominal) {
  ImplicitLocOpBuilder b(loop.getLoc(), loop);
  Value first = affine::AffineApplyOp::create(b, loop.getLowerBoundMap(0),
                                              loop.getLowerBoundsOperands());
  Value last = affine::AffineApplyOp::create(b, loop.getUpperBoundMap(0),
                                             loop.getUpperBoundsOperands());
  AffineExpr low, high, place;
  bindSymbols(b.getContext(), low, high, place);
  auto share =
      AffineMap::get(0, 3, low + (place * (high - low)).floorDiv(nominal));
  loop.setLowerBounds({first, last, begin}, share);
  loop.setUpperBounds({first, last, end}, share);
}

FailureOr<KernelNeeds> poolir::makeKernel(func::FuncOp function) {
  KernelNeeds needs;
  FailureOr<OwningOpRef<func::FuncOp>> scratch = measureScratch(function);
  if (failed(scratch))
    return failure();
  needs.scratch = std::move(*scratch);
  Planner planner;
  bool isDivisible = succeeded(planner.plan(function.front()));

  Block &entry = function.front();
  auto b = ImplicitLocOpBuilder::atBlockBegin(function.getLoc(), &entry);
  // The caller passes no size for scratch, and a view does not look at it.
  Type bytes = MemRefType::get({0}, b.getI8Type()), index = b.getIndexType();
  auto addParameter = [&](Type type) -> Value {
    return entry.addArgument(type, b.getLoc());
  };
  Value shared = addParameter(bytes), local = addParameter(bytes);
  Value phase = addParameter(index);
  Value begin = addParameter(index), end = addParameter(index);
  function.setType(b.getFunctionType(entry.getArgumentTypes(), {}));
  placeScratch(function, shared, local);

  // A phase has as many tasks as its largest loop, in whichever branch. Work
  // that is not divided belongs to the first of them.
  auto runOnlyIn = [&](size_t number, bool isDivided) {
    Value runs = arith::CmpIOp::create(
        b, arith::CmpIPredicate::eq, phase,
        arith::ConstantIndexOp::create(b, int64_t(number)));
    Value zero = arith::ConstantIndexOp::create(b, 0);
    runs = arith::AndIOp::create(
        b, runs,
        arith::CmpIOp::create(b, arith::CmpIPredicate::slt, begin, end));
    if (!isDivided)
      runs = arith::AndIOp::create(
          b, runs,
          arith::CmpIOp::create(b, arith::CmpIPredicate::eq, begin, zero));
    return scf::IfOp::create(b, runs).thenYield();
  };
  if (!isDivisible) {
    SmallVector<Operation *> body(
        llvm::make_pointer_range(entry.without_terminator()));
    b.setInsertionPoint(entry.getTerminator());
    scf::YieldOp place = runOnlyIn(0, /*isDivided=*/false);
    // Sizes stay outside, where affine loops may use them as symbols.
    for (Operation *op : body)
      if (!isMemoryEffectFree(op) ||
          llvm::any_of(op->getOperands(),
                       [&](Value operand) {
                         return operand.getParentBlock() != &entry;
                       }) ||
          op->getNumRegions())
        op->moveBefore(place);
    needs.tasks = {1};
    return needs;
  }
  for (auto [op, number] : planner.steps) {
    auto loop = dyn_cast<affine::AffineParallelOp>(op);
    auto counts = isTaskLoop(op) ? loop.getConstantRanges() : std::nullopt;
    bool isDivided = isTaskLoop(op) && (!counts || counts->front() > 1);
    if (isDivided)
      restrictTasks(loop, begin, end, planner.tasks[number]);
    b.setInsertionPoint(op);
    op->moveBefore(runOnlyIn(number, isDivided));
  }
  needs.tasks = std::move(planner.tasks);
  return needs;
}

func::FuncOp poolir::createQuery(const KernelNeeds &needs, StringRef name) {
  func::FuncOp query = needs.scratch.get().clone();
  query.setName(name);
  Block &entry = query.front();
  Operation *exit = entry.getTerminator();
  ImplicitLocOpBuilder b(query.getLoc(), exit);
  Value phase = entry.insertArgument(0U, b.getIndexType(), b.getLoc());
  Value answer = entry.insertArgument(
      1U, MemRefType::get({3}, b.getIndexType()), b.getLoc());
  query.setType(b.getFunctionType(entry.getArgumentTypes(), {}));

  auto constant = [&](size_t value) -> Value {
    return arith::ConstantIndexOp::create(b, int64_t(value));
  };
  Value tasks = constant(0);
  for (auto [number, count] : llvm::enumerate(needs.tasks))
    tasks = arith::SelectOp::create(
        b,
        arith::CmpIOp::create(b, arith::CmpIPredicate::eq, phase,
                              constant(number)),
        constant(count), tasks);
  Value fields[] = {tasks, exit->getOperand(0), exit->getOperand(1)};
  for (auto [number, field] : llvm::enumerate(fields))
    memref::StoreOp::create(b, field, answer, constant(number));
  exit->setOperands({});
  return query;
}
