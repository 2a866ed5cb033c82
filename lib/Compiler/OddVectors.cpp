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

static Value *pad(IRBuilder<> &b, Value *value, unsigned lanes) {
  return b.CreateShuffleVector(
      value, createSequentialMask(0, lanes, bit_ceil(lanes) - lanes));
}

static Value *trim(IRBuilder<> &b, Value *padded, unsigned lanes) {
  return b.CreateShuffleVector(padded, createSequentialMask(0, lanes, 0));
}

/// A select on one condition becomes a branch. Returns what replaces `choice`.
static Instruction *padSelect(SelectInst &choice, unsigned lanes) {
  IRBuilder<> b(&choice);
  Value *yes = pad(b, choice.getTrueValue(), lanes),
        *no = pad(b, choice.getFalseValue(), lanes);
  Value *padded = b.Insert(SelectInst::Create(choice.getCondition(), yes, no));
  auto *result = cast<Instruction>(trim(b, padded, lanes));
  choice.replaceAllUsesWith(result);
  choice.eraseFromParent();
  return result;
}

static void padForOtherBlocks(Instruction &value, unsigned lanes) {
  IRBuilder<> b(value.getContext());
  Value *padded = nullptr;
  SmallDenseMap<BasicBlock *, Value *> arrived;
  for (Use &use : make_early_inc_range(value.uses())) {
    auto *user = cast<Instruction>(use.getUser());
    BasicBlock *block = user->getParent();
    if (block == value.getParent() || isa<PHINode>(user))
      continue;
    if (!padded) {
      b.SetInsertPoint(*value.getInsertionPointAfterDef());
      padded = pad(b, &value, lanes);
    }
    Value *&local = arrived[block];
    if (!local) {
      b.SetInsertPoint(block->getFirstInsertionPt());
      local = trim(b, padded, lanes);
    }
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
  for (auto [value, lanes] : odd) {
    if (auto *choice = dyn_cast<SelectInst>(value);
        choice && !choice->getCondition()->getType()->isVectorTy())
      value = padSelect(*choice, lanes);
    padForOtherBlocks(*value, lanes);
  }
}
