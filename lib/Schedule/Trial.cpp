//===- Trial.cpp - Emitting a plan only to look at it ---------------------===//

#include "Schedule/Trial.h"
#include "Emit/Axis.h"
#include "Emit/Tidy.h"
#include "Kernels/Lower.h"

namespace poolir {

/// The iterations of a nest of loops that are looked at, over all sizes.
constexpr int64_t kSamples = 2048;

/// The type that a kernel sees. An operand without a unit stride is first
/// copied, at the same cost under every plan.
static Type trialType(Type type) {
  auto shaped = dyn_cast<ShapedType>(type);
  auto memref = dyn_cast<MemRefType>(type);
  if (!shaped || (memref && memref.isLastDimUnitStride()))
    return type;
  return MemRefType::get(shaped.getShape(), shaped.getElementType());
}

Trial::Trial(PoolingOp op) {
  auto types = llvm::map_to_vector(op->getOperandTypes(), trialType);
  OpBuilder builder(op.getContext());
  function = func::FuncOp::create(op.getLoc(), "trial",
                                  builder.getFunctionType(types, {}));
  builder.setInsertionPointToEnd(function->addEntryBlock());
  copy = cast<PoolingOp>(builder.clone(*op));
  copy->setOperands(function->getArguments());
  copy->removeAttr("plan");
  copy->setDiscardableAttr(kCheckedAttrName, builder.getUnitAttr());
}

std::string Trial::fingerprint() {
  std::string text;
  llvm::raw_string_ostream stream(text);
  function->print(stream,
                  OpPrintingFlags().printGenericOpForm().useLocalScope());
  return text;
}

/// A dynamic size of a body's operand is that of the array that it runs over.
Shapes Trial::shapesAt(const CallSizes &sizes) {
  Shapes shapes(function->getNumArguments());
  auto set = [&](Value operand, ArrayRef<int64_t> array, AffineMap map) {
    auto type = operand ? dyn_cast<MemRefType>(operand.getType()) : nullptr;
    if (!type)
      return;
    auto &shape = shapes[cast<BlockArgument>(operand).getArgNumber()];
    shape.assign(type.getShape());
    for (auto [size, result] : llvm::zip_equal(shape, map.getResults()))
      if (auto dim = dyn_cast<AffineDimExpr>(result); size < 0)
        size = dim ? array[dim.getPosition()] : 1;
  };
  auto same =
      AffineMap::getMultiDimIdentityMap(sizes.image.size(), copy.getContext());
  PoolOperands roles = copy.getRoles();
  set(roles.image, sizes.image, same);
  set(roles.pooled, sizes.pooled, same);
  set(roles.indices, sizes.pooled, same);
  Fusion fusion = copy.getFusion();
  if (copy.getDirection() != Direction::Forward)
    std::swap(fusion.prologue, fusion.epilogue);
  for (auto [body, array] : {std::pair(&fusion.prologue, &sizes.image),
                             std::pair(&fusion.epilogue, &sizes.pooled)})
    for (auto [operand, map] : llvm::zip_equal(body->operands, body->maps))
      set(operand, *array, map);
  return shapes;
}

namespace {
/// Stops an emitter once it has made so many ops.
struct Budget : OpBuilder::Listener {
  Budget(Emitter &b, int64_t mostOps) : b(b), mostOps(mostOps) {}
  void notifyOperationInserted(Operation *, OpBuilder::InsertPoint) override {
    b.skipsBodies = ++ops > mostOps;
  }

  Emitter &b;
  int64_t mostOps, ops = 0;
};
} // namespace

SmallVector<Work, 0> Trial::count(Plan plan, const Machine &machine,
                                  ArrayRef<CallSizes> sizes, int64_t mostOps) {
  // The cost is that of one thread, and one task has the simplest loops.
  plan.taskBytes = 0;
  Emitter b(copy.getLoc(), copy.getOperation());
  Budget budget(b, mostOps);
  b.setListener(&budget);
  emitKernel(b, copy, plan);
  emittedOps += budget.ops;

  SmallVector<Work, 0> works;
  Block &block = function->front();
  if (!b.skipsBodies) {
    IRRewriter rewriter(copy.getContext());
    tidyEmitted(rewriter, nullptr, copy);
    // The count takes every op with a region for a loop or a branch.
    copy->remove();
    WorkCounter counter(block, machine);
    for (const CallSizes &each : sizes) {
      works.push_back(
          counter.count(shapesAt(each), kSamples / int64_t(sizes.size())));
      works.back().mostTasks = b.mostTasks;
    }
    block.push_back(copy);
  }
  while (Operation *last = copy->getPrevNode())
    last->erase();
  return works;
}

} // namespace poolir
