//===- OddVectors.cpp - Vectors of three channels between blocks ----------===//
//
// Code generation hands a long vector from one block to another lane by lane,
// unless its length is a power of two. So such vectors are padded for the way.
//
//===----------------------------------------------------------------------===//

#include "Compiler/Machine.h"
#include "llvm/Analysis/VectorUtils.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

static void padForOtherBlocks(Instruction &value, unsigned lanes) {
  Value *padded = nullptr;
  SmallDenseMap<BasicBlock *, Value *> arrived;
  for (Use &use : make_early_inc_range(value.uses())) {
    auto *user = cast<Instruction>(use.getUser());
    BasicBlock *block = user->getParent();
    if (block == value.getParent() || isa<PHINode>(user))
      continue;
    if (!padded)
      padded = new ShuffleVectorInst(
          &value, createSequentialMask(0, lanes, bit_ceil(lanes) - lanes), "",
          *value.getInsertionPointAfterDef());
    Value *&local = arrived[block];
    if (!local)
      local = new ShuffleVectorInst(padded, createSequentialMask(0, lanes, 0),
                                    "", block->getFirstInsertionPt());
    use.set(local);
  }
}

void poolir::padOddVectors(Module &module) {
  SmallVector<std::pair<Instruction *, unsigned>> odd;
  for (Function &function : module)
    for (Instruction &each : instructions(function))
      if (auto *type = dyn_cast<FixedVectorType>(each.getType());
          type && !isPowerOf2_32(type->getNumElements()) &&
          !each.isTerminator())
        odd.emplace_back(&each, type->getNumElements());
  for (auto [value, lanes] : odd)
    padForOtherBlocks(*value, lanes);
}
