//===- Pairwise.cpp - NEON's maxima and minima of neighbouring lanes ------===//
//
// At stride 2, a maximum joins the even lanes with the odd ones. LLVM finds the
// pairwise instruction for sums, but takes two shuffles and a maximum here.
//
//===----------------------------------------------------------------------===//

#include "Compiler/Machine.h"
#include "llvm/Analysis/VectorUtils.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/IntrinsicsAArch64.h"

using namespace llvm;

constexpr unsigned kRegisterBits = 128;

/// Zero if there is none. Those of f16 need FP16, and i64 has none.
static Intrinsic::ID pairwiseForm(const IntrinsicInst &call) {
  Type *element = call.getType()->getScalarType();
  if (!element->isFloatTy() && !element->isDoubleTy() &&
      !(element->isIntegerTy() &&
        is_contained({8, 16, 32}, int(element->getIntegerBitWidth()))))
    return Intrinsic::not_intrinsic;
  using namespace Intrinsic;
  static const SmallDenseMap<ID, ID> forms = {
      {Intrinsic::maximum, aarch64_neon_fmaxp},
      {Intrinsic::minimum, aarch64_neon_fminp},
      {smax, aarch64_neon_smaxp},
      {smin, aarch64_neon_sminp},
      {umax, aarch64_neon_umaxp},
      {umin, aarch64_neon_uminp}};
  return forms.lookup(call.getIntrinsicID());
}

static void joinPairwise(IntrinsicInst &call, Intrinsic::ID form) {
  auto *even = dyn_cast<ShuffleVectorInst>(call.getArgOperand(0));
  auto *odd = dyn_cast<ShuffleVectorInst>(call.getArgOperand(1));
  auto *type = dyn_cast<FixedVectorType>(call.getType());
  if (!even || !odd || !type || !equal(even->operands(), odd->operands()) ||
      type->getPrimitiveSizeInBits() % kRegisterBits != 0)
    return;
  if (even->getMaskValue(0) > odd->getMaskValue(0))
    std::swap(even, odd);
  unsigned count = type->getNumElements(),
           lanes = kRegisterBits / type->getScalarSizeInBits();
  int first = even->getMaskValue(0);
  if (first < 0 || first % lanes != 0 ||
      !even->getShuffleMask().equals(createStrideMask(first, 2, count)) ||
      !odd->getShuffleMask().equals(createStrideMask(first + 1, 2, count)))
    return;

  IRBuilder<> b(&call);
  auto registerAt = [&](unsigned lane) {
    return b.CreateShuffleVector(even->getOperand(0), even->getOperand(1),
                                 createSequentialMask(first + lane, lanes, 0));
  };
  SmallVector<Value *> parts;
  for (unsigned lane = 0; lane < 2 * count; lane += 2 * lanes) {
    Value *low = registerAt(lane), *high = registerAt(lane + lanes);
    parts.push_back(b.CreateBinaryIntrinsic(form, low, high));
  }
  call.replaceAllUsesWith(parts.size() == 1 ? parts.front()
                                            : concatenateVectors(b, parts));
  call.eraseFromParent();
}

void poolir::usePairwiseInstructions(Module &module) {
  for (Function &function : module)
    for (Instruction &each : make_early_inc_range(instructions(function)))
      if (auto *call = dyn_cast<IntrinsicInst>(&each))
        if (Intrinsic::ID form = pairwiseForm(*call))
          joinPairwise(*call, form);
}
