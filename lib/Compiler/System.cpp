//===- System.cpp - What an operating system expects of code --------------===//

#include "Compiler/Machine.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Module.h"

using namespace llvm;

/// Whether the last mention of `feature` turns it on, if there is one.
static std::optional<bool> askedFor(StringRef features, StringRef feature) {
  std::optional<bool> isOn;
  for (StringRef each : split(features, ','))
    if (each.substr(1) == feature)
      isOn = each.front() == '+';
  return isOn;
}

/// Linux, Android and the BSDs protect a program only if all its objects are
/// marked. The instructions do nothing on a CPU without these features.
static void protectBranches(Module &module, StringRef features) {
  const Triple &triple = module.getTargetTriple();
  bool isExpected = triple.isOSBinFormatELF() && !triple.isOSUnknown();
  auto protect = [&](StringRef name, StringRef value) {
    module.setModuleFlag(Module::Min, name, 1);
    for (Function &function : module)
      if (!function.isDeclaration())
        function.addFnAttr(name, value);
  };
  if (askedFor(features, "bti").value_or(isExpected))
    protect("branch-target-enforcement", "");
  if (triple.isArm64e())
    protect("ptrauth-returns", "");
  else if (askedFor(features, "pauth").value_or(isExpected))
    protect("sign-return-address", "non-leaf");
}

void poolir::followSystem(Module &module, const Target &target) {
  const Triple &triple = module.getTargetTriple();
  if (triple.isAArch64())
    protectBranches(module, target.features);
  for (Function &function : module) {
    if (function.isDeclaration())
      continue;
    if (triple.isOSDarwin() || triple.isAndroid())
      function.addFnAttr("frame-pointer", "non-leaf");
    if (triple.isOSWindows())
      function.setUWTableKind(UWTableKind::Default);
  }
}
