//===- Dispatch.cpp - One object for several CPUs -------------------------===//
//
// Each exported function reads the CPU's level from a variable of the object,
// and jumps to a variant. The first call finds the level. That needs neither a
// constructor nor an ifunc, so it works with any C library and static linking.
//
//===----------------------------------------------------------------------===//

#include "Compiler/Dispatch.h"
#include "ABI/Wrapper.h"
#include "Compiler/Machine.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/Linker/Linker.h"

using namespace llvm;
using namespace poolir;

/// A target's level is its place in its family, from 1. Each runs the code of
/// those before it.
constexpr StringLiteral kX86Family[] = {"x86-64", "x86-64-v2", "x86-64-v3",
                                        "x86-64-v4"};
constexpr StringLiteral kArmFamily[] = {"aarch64", "aarch64-sve"};

/// The levels are those of the x86-64 psABI. Wide registers also need the
/// operating system to save them, which xgetbv tells once OSXSAVE is set.
constexpr StringLiteral kX86Level = R"(
define internal i1 @pool.has_all(i32 %bits, i32 %wanted) nounwind {
  %present = and i32 %bits, %wanted
  %result = icmp eq i32 %present, %wanted
  ret i1 %result
}
define internal {i32, i32, i32, i32} @pool.cpuid(i32 %leaf) nounwind {
  %result = call {i32, i32, i32, i32} asm sideeffect "cpuid",
      "={ax},={bx},={cx},={dx},{ax},{cx}"(i32 %leaf, i32 0)
  ret {i32, i32, i32, i32} %result
}
define internal i32 @pool.find_level() nounwind {
v1:
  %leaf1 = call {i32, i32, i32, i32} @pool.cpuid(i32 1)
  %basic = extractvalue {i32, i32, i32, i32} %leaf1, 2
  %leafExtended = call {i32, i32, i32, i32} @pool.cpuid(i32 u0x80000001)
  %extended = extractvalue {i32, i32, i32, i32} %leafExtended, 2
  ; SSE3, SSSE3, CMPXCHG16B, SSE4.1, SSE4.2 and POPCNT; LAHF.
  %hasSse4 = call i1 @pool.has_all(i32 %basic, i32 u0x00982201)
  %hasLahf = call i1 @pool.has_all(i32 %extended, i32 1)
  %isV2 = and i1 %hasSse4, %hasLahf
  br i1 %isV2, label %v2, label %done
v2:
  ; FMA, MOVBE, XSAVE, OSXSAVE, AVX and F16C; LZCNT.
  %hasAvx = call i1 @pool.has_all(i32 %basic, i32 u0x3C401000)
  %hasLzcnt = call i1 @pool.has_all(i32 %extended, i32 u0x20)
  %leaf0 = call {i32, i32, i32, i32} @pool.cpuid(i32 0)
  %lastLeaf = extractvalue {i32, i32, i32, i32} %leaf0, 0
  %hasLeaf7 = icmp uge i32 %lastLeaf, 7
  %hasBoth = and i1 %hasAvx, %hasLzcnt
  %mayBeV3 = and i1 %hasBoth, %hasLeaf7
  br i1 %mayBeV3, label %avx, label %done
avx:
  %leaf7 = call {i32, i32, i32, i32} @pool.cpuid(i32 7)
  %newer = extractvalue {i32, i32, i32, i32} %leaf7, 1
  %saved = call i32 asm sideeffect "xgetbv", "={ax},{cx},~{dx}"(i32 0)
  ; BMI1, AVX2 and BMI2; the XMM and YMM registers.
  %hasAvx2 = call i1 @pool.has_all(i32 %newer, i32 u0x128)
  %savesYmm = call i1 @pool.has_all(i32 %saved, i32 6)
  %isV3 = and i1 %hasAvx2, %savesYmm
  br i1 %isV3, label %v3, label %done
v3:
  ; AVX-512 F, DQ, CD, BW and VL; the mask and ZMM registers.
  %hasAvx512 = call i1 @pool.has_all(i32 %newer, i32 u0xD0030000)
  %savesZmm = call i1 @pool.has_all(i32 %saved, i32 u0xE0)
  %isV4 = and i1 %hasAvx512, %savesZmm
  %top = select i1 %isV4, i32 4, i32 3
  br label %done
done:
  %level = phi i32 [1, %v1], [2, %v2], [2, %avx], [%top, %v3]
  ret i32 %level
})";

/// Linux sets bit 22 of AT_HWCAP, which is 16, if it lets programs use SVE.
constexpr StringLiteral kArmLevel = R"(
declare i64 @getauxval(i64) nounwind
define internal i32 @pool.find_level() nounwind {
  %capabilities = call i64 @getauxval(i64 16)
  %sve = and i64 %capabilities, u0x400000
  %hasSve = icmp ne i64 %sve, 0
  %level = select i1 %hasSve, i32 2, i32 1
  ret i32 %level
})";

static ArrayRef<StringLiteral> familyOf(StringRef target) {
  if (is_contained(kArmFamily, target))
    return kArmFamily;
  return kX86Family;
}

static unsigned levelOf(StringRef target) {
  ArrayRef<StringLiteral> family = familyOf(target);
  return find(family, target) - family.begin() + 1;
}

Expected<SmallVector<StringRef>> poolir::splitTargets(StringRef list) {
  SmallVector<StringRef> targets;
  list.split(targets, ',');
  if (targets.size() == 1)
    return targets;
  for (StringRef target : targets)
    if (!is_contained(familyOf(targets.front()), target))
      return createStringError(
          "expected several targets to be among " +
          join(ArrayRef(kX86Family), ", ") + ", or among " +
          join(ArrayRef(kArmFamily), ", ") + ", found '" + list + "'");
  sort(targets, [](StringRef first, StringRef second) {
    return levelOf(first) < levelOf(second);
  });
  targets.erase(unique(targets), targets.end());
  return targets;
}

static std::string variantName(StringRef function, StringRef target) {
  return (function + "." + target).str();
}

/// Defines `name`, which jumps to a variant by the value of `level`.
static void defineEntry(Module &module, StringRef name,
                        ArrayRef<Variant> variants, GlobalVariable *level) {
  auto variantFor = [&](const Variant &variant) {
    return module.getFunction(variantName(name, variant.target));
  };
  Function *entry =
      Function::Create(variantFor(variants.front())->getFunctionType(),
                       GlobalValue::ExternalLinkage, name, module);
  auto addBlock = [&] {
    return BasicBlock::Create(module.getContext(), "", entry);
  };
  SmallVector<Value *> arguments(make_pointer_range(entry->args()));
  IRBuilder<> b(addBlock());
  // Threads that race to find the level store the same value.
  LoadInst *known = b.CreateLoad(b.getInt32Ty(), level);
  known->setAtomic(AtomicOrdering::Monotonic);
  auto branchIfAtLeast = [&](unsigned least, function_ref<void()> body) {
    BasicBlock *then = addBlock(), *otherwise = addBlock();
    b.CreateCondBr(b.CreateICmpUGE(known, b.getInt32(least)), then, otherwise);
    b.SetInsertPoint(then);
    body();
    b.SetInsertPoint(otherwise);
  };
  auto jumpTo = [&](Function *callee) {
    CallInst *call = b.CreateCall(callee, arguments);
    call->setTailCallKind(CallInst::TCK_MustTail);
    b.CreateRet(call);
  };
  for (const Variant &variant : reverse(variants)) {
    Function *function = variantFor(variant);
    function->setLinkage(GlobalValue::InternalLinkage);
    branchIfAtLeast(levelOf(variant.target), [&] { jumpTo(function); });
  }
  branchIfAtLeast(1, [&] {
    b.CreateRet(ConstantInt::getSigned(b.getInt32Ty(), kUnsupportedCpu));
  });
  b.CreateStore(b.CreateCall(module.getFunction("pool.find_level")), level)
      ->setAtomic(AtomicOrdering::Monotonic);
  jumpTo(entry);
}

std::unique_ptr<Module>
poolir::combineVariants(MutableArrayRef<Variant> variants,
                        ArrayRef<std::string> functions) {
  for (Variant &variant : variants)
    for (const std::string &name : functions)
      variant.module->getFunction(name)->setName(
          variantName(name, variant.target));
  std::unique_ptr<Module> module = std::move(variants.front().module);
  for (Variant &variant : variants.drop_front()) {
    // All variants share the first one's public globals.
    for (GlobalObject &global : variant.module->globals())
      if (global.hasExternalLinkage() && !global.isDeclaration())
        global.setLinkage(GlobalValue::LinkOnceODRLinkage);
    [[maybe_unused]] bool hasFailed =
        Linker::linkModules(*module, std::move(variant.module));
    assert(!hasFailed && "variants define no name twice");
  }

  bool isX86 = module->getTargetTriple().isX86();
  addDefinitions(*module, isX86 ? kX86Level : kArmLevel);
  IntegerType *i32 = Type::getInt32Ty(module->getContext());
  auto *level = new GlobalVariable(*module, i32, /*isConstant=*/false,
                                   GlobalValue::InternalLinkage,
                                   ConstantInt::get(i32, 0), "pool.level");
  for (const std::string &name : functions)
    defineEntry(*module, name, variants, level);
  return module;
}

StringRef poolir::baselineOf(StringRef target) {
  return familyOf(target).front();
}
