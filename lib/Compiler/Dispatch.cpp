//===- Dispatch.cpp - One object for several CPUs -------------------------===//
//
// Each exported function reads the CPU's level from a variable of the object,
// and jumps to a variant. The first call finds the level. That needs neither a
// constructor nor an ifunc, so it works with any C library and static linking.
//
//===----------------------------------------------------------------------===//

#include "Compiler/Dispatch.h"
#include "ABI/Wrapper.h"
#include "poolir/Schedule/Target.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/Linker/Linker.h"

using namespace llvm;
using namespace poolir;

/// A target's level is its place in its family, from 1. Each runs the code of
/// those before it.
constexpr StringLiteral kX86Family[] = {"x86-64", "x86-64-v2", "x86-64-v3",
                                        "x86-64-v4"};
constexpr StringLiteral kArmFamily[] = {"aarch64", "aarch64-fp16",
                                        "aarch64-sve"};

static ArrayRef<StringLiteral> familyOf(StringRef target) {
  if (is_contained(kArmFamily, target))
    return kArmFamily;
  return kX86Family;
}

static unsigned levelOf(StringRef target) {
  ArrayRef<StringLiteral> family = familyOf(target);
  return find(family, target) - family.begin() + 1;
}

Expected<SmallVector<StringRef>> poolir::splitTargets(StringRef list,
                                                      const Triple &system) {
  SmallVector<StringRef> targets;
  list.split(targets, ',');
  if (targets.size() == 1)
    return targets;
  ArrayRef<StringLiteral> family = familyOf(canonicalTarget(targets.front()));
  for (StringRef &target : targets) {
    const auto *known = find(family, canonicalTarget(target));
    if (known == family.end())
      return createStringError(
          "expected several targets to be among " +
          join(ArrayRef(kX86Family), ", ") + ", or among " +
          join(ArrayRef(kArmFamily), ", ") + ", found '" + list + "'");
    target = *known;
  }
  sort(targets, [](StringRef first, StringRef second) {
    return levelOf(first) < levelOf(second);
  });
  targets.erase(unique(targets), targets.end());
  while (family.data() == kArmFamily && targets.size() > 1 &&
         levelOf(targets.back()) > mostArmLevel(system))
    targets.pop_back();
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

  addLevelFinder(*module);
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
