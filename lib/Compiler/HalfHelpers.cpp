//===- HalfHelpers.cpp - Conversions that LLVM calls for f16 and bf16 -----===//
//
// Pool ops convert these types inline, but upstream ops leave it to LLVM.
//
//===----------------------------------------------------------------------===//

#include "Compiler/Machine.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

/// Rounds toward zero, and sets the last bit if that lost anything. Rounding
/// the result to 16 bits is then the same as rounding the double once.
constexpr StringLiteral kRoundToOdd = R"(
define internal float @pool.round_to_odd(double %x) nounwind {
  %near = fptrunc double %x to float
  %back = fpext float %near to double
  %bits = bitcast float %near to i32
  %wide = bitcast double %x to i64
  %wideBack = bitcast double %back to i64
  %isBeyond = icmp ugt i64 %wideBack, %wide
  %step = zext i1 %isBeyond to i32
  %truncated = sub i32 %bits, %step
  %odd = or i32 %truncated, 1
  %isInexact = fcmp one double %back, %x
  %chosen = select i1 %isInexact, i32 %odd, i32 %bits
  %result = bitcast i32 %chosen to float
  ret float %result
})";

/// Both 16-bit types are returned alike, and `half` needs no helper for it.
constexpr StringLiteral kBFloatHelpers = R"(
define internal half @__truncsfbf2(float %x) nounwind {
  %bits = bitcast float %x to i32
  %high = lshr i32 %bits, 16
  %isOdd = and i32 %high, 1
  %bias = add i32 %isOdd, u0x7FFF
  %sum = add i32 %bits, %bias
  %rounded = lshr i32 %sum, 16
  %quiet = or i32 %high, u0x40
  %isNan = fcmp uno float %x, %x
  %chosen = select i1 %isNan, i32 %quiet, i32 %rounded
  %short = trunc i32 %chosen to i16
  %result = bitcast i16 %short to half
  ret half %result
}
define internal half @__truncdfbf2(double %x) nounwind {
  %odd = call float @pool.round_to_odd(double %x)
  %result = call half @__truncsfbf2(float %odd)
  ret half %result
})";

/// 0x38000000 is the difference of the exponent biases of f32 and f16. Adding
/// one half to a subnormal leaves it in units of 2^-24, rounded.
constexpr StringLiteral kHalfHelpers = R"(
define internal float @__extendhfsf2(half %x) nounwind {
  %short = bitcast half %x to i16
  %bits = zext i16 %short to i32
  %size = and i32 %bits, u0x7FFF
  %shifted = shl i32 %size, 13
  %isFinite = icmp ult i32 %size, u0x7C00
  %bias = select i1 %isFinite, i32 u0x38000000, i32 u0x70000000
  %normal = add i32 %shifted, %bias
  %units = sitofp i32 %size to float
  %small = fmul float %units, 0x3E70000000000000
  %subnormal = bitcast float %small to i32
  %isSubnormal = icmp ult i32 %size, u0x400
  %chosen = select i1 %isSubnormal, i32 %subnormal, i32 %normal
  %lowSign = and i32 %bits, u0x8000
  %sign = shl i32 %lowSign, 16
  %signed = or i32 %chosen, %sign
  %result = bitcast i32 %signed to float
  ret float %result
}
define internal half @__truncsfhf2(float %x) nounwind {
  %bits = bitcast float %x to i32
  %size = and i32 %bits, u0x7FFFFFFF
  %kept = lshr i32 %size, 13
  %isOdd = and i32 %kept, 1
  %bias = sub i32 %isOdd, u0x37FFF001
  %sum = add i32 %size, %bias
  %normal = lshr i32 %sum, 13
  %positive = bitcast i32 %size to float
  %small = fadd float %positive, 0.5
  %smallBits = bitcast float %small to i32
  %subnormal = sub i32 %smallBits, u0x3F000000
  %isNan = icmp ugt i32 %size, u0x7F800000
  %special = select i1 %isNan, i32 u0x7E00, i32 u0x7C00
  %isSubnormal = icmp ult i32 %size, u0x38800000
  %finite = select i1 %isSubnormal, i32 %subnormal, i32 %normal
  %isFinite = icmp ult i32 %size, u0x47800000
  %chosen = select i1 %isFinite, i32 %finite, i32 %special
  %high = lshr i32 %bits, 16
  %sign = and i32 %high, u0x8000
  %signed = or i32 %chosen, %sign
  %short = trunc i32 %signed to i16
  %result = bitcast i16 %short to half
  ret half %result
}
define internal half @__truncdfhf2(double %x) nounwind {
  %odd = call float @pool.round_to_odd(double %x)
  %result = call half @__truncsfhf2(float %odd)
  ret half %result
})";

/// Whether `instruction` has a result or an operand of the given elements.
static bool involves(const Instruction &instruction, Type::TypeID element) {
  auto matches = [&](const Value *value) {
    return value->getType()->getScalarType()->getTypeID() == element;
  };
  return matches(&instruction) || any_of(instruction.operands(), matches);
}

void poolir::addHalfHelpers(Module &module, const Target &target) {
  // AArch64 converts inline.
  const Triple &triple = module.getTargetTriple();
  if (!triple.isX86())
    return;
  bool needsBFloat = false, needsHalf = false;
  for (Function &function : module)
    for (Instruction &each : instructions(function)) {
      // Even a value that is only moved may be converted between two blocks.
      needsBFloat |= involves(each, Type::BFloatTyID);
      needsHalf |= involves(each, Type::HalfTyID) &&
                   (!target.hasNativeF16 || involves(each, Type::DoubleTyID));
    }
  // Apple's C library has those of f16, and passes it in another way.
  needsHalf &= !triple.isOSDarwin();
  if (!needsBFloat && !needsHalf)
    return;

  size_t known = module.size();
  addDefinitions(module, (kRoundToOdd + (needsBFloat ? kBFloatHelpers : "") +
                          (needsHalf ? kHalfHelpers : ""))
                             .str());
  // Nothing calls them before code generation.
  SmallVector<GlobalValue *> helpers;
  for (Function &helper : drop_begin(module, known))
    helpers.push_back(&helper);
  appendToCompilerUsed(module, helpers);
}
