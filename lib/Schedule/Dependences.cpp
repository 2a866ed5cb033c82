//===- Dependences.cpp - What a block's values cost by their lifetimes ----===//

#include "Schedule/Instructions.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace poolir {

static int64_t registersOf(Value value, const Machine &machine) {
  auto type = dyn_cast<VectorType>(value.getType());
  if (!type || (type.getElementType().isInteger(1) && machine.hasMasks))
    return 0;
  return machine.registersFor(sizeInBytes(type));
}

/// Whether LLVM can make `op` just before its first use, so that it takes no
/// register until then: a constant, a load, or one cast or product of those.
static bool canWait(Operation *op) {
  if (isa<arith::ConstantOp, vector::LoadOp, vector::MaskedLoadOp>(op))
    return true;
  return op->getNumRegions() == 0 && op->getNumResults() == 1 &&
         llvm::all_of(op->getOperands(), [&](Value operand) {
           Operation *source = operand.getDefiningOp();
           return isa_and_nonnull<arith::ConstantOp>(source) ||
                  (source && operand == op->getOperand(0) &&
                   operand.hasOneUse() && canWait(source));
         });
}

double countSpills(Block &block, const Machine &machine) {
  struct Lifetime {
    size_t begin, end;
  };
  DenseMap<Value, Lifetime> lifetimes;
  size_t time = 0;
  for (Value argument : block.getArguments())
    lifetimes[argument] = {0, 0};
  for (Operation &op : block) {
    ++time;
    for (Value operand : op.getOperands())
      if (operand.getParentBlock() == &block &&
          !operand.getDefiningOp<arith::ConstantOp>())
        lifetimes.try_emplace(operand, Lifetime{time - 1, time})
            .first->second.end = time;
    for (Value result : op.getResults())
      if (isa<VectorType>(result.getType()) && !canWait(&op))
        lifetimes[result] = {time, time};
  }

  SmallVector<int64_t> born(time + 1), dying(time + 1);
  for (auto [value, lifetime] : lifetimes) {
    born[lifetime.begin] += registersOf(value, machine);
    dying[lifetime.end] += registersOf(value, machine);
  }
  // A value is spilled if it is born while all registers are taken.
  int64_t live = 0, spills = 0;
  for (auto [more, fewer] : llvm::zip_equal(born, dying)) {
    live += more - fewer;
    spills += std::clamp<int64_t>(live - machine.registers, 0, more);
  }
  return double(spills);
}

/// About the cycles until the result of `op` is ready, on any recent core.
static double latencyOf(Operation *op) {
  using namespace arith;
  if (isa<BitcastOp, vector::BitCastOp>(op))
    return 0;
  if (isa<CmpFOp, CmpIOp>(op))
    return llvm::all_of(op->getUsers(), isMinOrMax) ? 0 : 3;
  if (isa<vector::ShuffleOp, CastOpInterface>(op))
    return 3;
  Type type = getElementTypeOrSelf(op->getResult(0));
  return isa<FloatType>(type) || type.isInteger(1) ? 2 : 1.5;
}

double countChain(Block &body) {
  DenseMap<Value, double> cycles;
  for (Value carried : body.getArguments().drop_front())
    cycles[carried] = 0;
  if (cycles.empty())
    return 0;
  double longest = 0;
  for (Operation &op : body) {
    longest = -1;
    for (Value operand : op.getOperands())
      longest = std::max(longest, cycles.lookup_or(operand, -1));
    for (Value result : op.getResults())
      if (longest >= 0)
        cycles[result] = longest + latencyOf(&op);
  }
  // The last op is the yield.
  return std::max(longest, 0.0);
}

} // namespace poolir
