//===- Target.cpp - Target names and their properties ---------------------===//

#include "poolir/Schedule/Target.h"
#include "Schedule/Host.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/TargetParser/SubtargetFeature.h"

using namespace llvm;

namespace {
struct NamedTarget {
  StringLiteral name, triple, cpu, features;
};
constexpr NamedTarget kNamedTargets[] = {
    {"x86-64", "x86_64-unknown-linux-gnu", "x86-64", ""},
    {"x86-64-v2", "x86_64-unknown-linux-gnu", "x86-64-v2", ""},
    {"x86-64-v3", "x86_64-unknown-linux-gnu", "x86-64-v3", ""},
    {"x86-64-v4", "x86_64-unknown-linux-gnu", "x86-64-v4", ""},
    {"aarch64", "aarch64-unknown-linux-gnu", "generic", "+neon"},
    {"aarch64-fp16", "aarch64-unknown-linux-gnu", "generic", "+neon,+fullfp16"},
    {"aarch64-sve", "aarch64-unknown-linux-gnu", "generic", "+neon,+sve"}};
} // namespace

static void initializeBackEnds() {
  [[maybe_unused]] static const bool done = [] {
    LLVMInitializeX86TargetInfo();
    LLVMInitializeX86Target();
    LLVMInitializeX86TargetMC();
    LLVMInitializeX86AsmPrinter();
    LLVMInitializeAArch64TargetInfo();
    LLVMInitializeAArch64Target();
    LLVMInitializeAArch64TargetMC();
    LLVMInitializeAArch64AsmPrinter();
    return true;
  }();
}

std::string poolir::canonicalTarget(StringRef name) {
  StringRef architecture = name.split('-').first;
  if (architecture != "arm64")
    return name.str();
  return "aarch64" + name.substr(architecture.size()).str();
}

/// The oldest CPU that runs a system.
static StringRef baselineCpu(const Triple &triple) {
  if (triple.isX86())
    return triple.isOSDarwin() ? "core2" : "x86-64";
  if (triple.isTargetMachineMac())
    return "apple-m1";
  if (triple.isOSDarwin())
    return triple.isArm64e() ? "apple-a12" : "apple-a7";
  return "generic";
}

static Expected<poolir::Target> lookUp(StringRef name);

/// The instructions of a named `level`, on the system of a triple.
static Expected<poolir::Target> combine(StringRef level, StringRef system) {
  Expected<poolir::Target> target = lookUp(level);
  if (!target)
    return target;
  Expected<poolir::Target> host = lookUp(system);
  if (!host) {
    consumeError(host.takeError());
  } else if (Triple triple(host->triple);
             triple.getArch() == Triple(target->triple).getArch() &&
             Triple::normalize(level) != target->triple &&
             Triple::normalize(system) == host->triple) {
    if (triple.isOSDarwin() && StringRef(target->features).contains("+sve"))
      return createStringError(
          "expected a system with SVE for aarch64-sve, found '" + system + "'");
    target->triple = host->triple;
    if (is_contained<StringRef>({"generic", "x86-64"}, target->cpu))
      target->cpu = host->cpu;
    return target;
  }
  return createStringError("expected a named target and a triple of its "
                           "architecture, found '" +
                           level + "' and '" + system + "'");
}

static Expected<poolir::Target> lookUp(StringRef name) {
  if (auto [level, system] = name.split('@'); !system.empty())
    return combine(level, system);
  if (name == "host") {
    // Asking the CPU is slow in a virtual machine.
    static const poolir::Target host = [] {
      SubtargetFeatures features;
      for (const auto &feature : poolir::hostFeatures())
        features.AddFeature(feature.first(), feature.second);
      return poolir::Target{sys::getProcessTriple(),
                            sys::getHostCPUName().str(), features.getString()};
    }();
    return host;
  }
  SmallVector<StringRef> names;
  for (const NamedTarget &named : kNamedTargets) {
    if (named.name == poolir::canonicalTarget(name))
      return poolir::Target{named.triple.str(), named.cpu.str(),
                            named.features.str()};
    names.push_back(named.name);
  }
  Triple triple(Triple::normalize(name));
  if (is_contained({Triple::x86_64, Triple::aarch64}, triple.getArch()) &&
      !triple.isX32() && (!triple.isOSUnknown() || name.ends_with("elf")))
    return poolir::Target{triple.str(), baselineCpu(triple).str(), ""};
  return createStringError(
      "expected the target to be host, " + join(names, ", ") +
      " or an x86_64 or aarch64 triple, found '" + name + "'");
}

// LLVM only warns of a CPU or feature that it does not know. Here that is an
// error, unless the name ends with `?`. Such a name may come from a newer LLVM,
// and is skipped.

/// The name of the CPU, which is empty if there is none or it is skipped.
static Expected<StringRef> readCpu(const MCSubtargetInfo &info, StringRef cpu) {
  bool isOptional = cpu.consume_back("?");
  if (cpu.empty() || info.isCPUStringValid(cpu))
    return cpu;
  if (isOptional)
    return StringRef();
  return createStringError("expected an LLVM CPU name for " +
                           info.getTargetTriple().str() + ", found '" + cpu +
                           "'");
}

static Error addFeatures(const MCSubtargetInfo &info, StringRef features,
                         SubtargetFeatures &all) {
  SubtargetFeatures list(features);
  for (StringRef feature : list.getFeatures()) {
    bool isOptional = feature.consume_back("?");
    if (!feature.empty() && SubtargetFeatures::hasFlag(feature) &&
        any_of(info.getAllProcessorFeatures(), [&](const auto &known) {
          return feature.drop_front() == known.Key;
        }))
      all.AddFeature(feature);
    else if (!isOptional)
      return createStringError("expected + or - and an LLVM feature of " +
                               info.getTargetTriple().str() + ", found '" +
                               feature + "'");
  }
  return Error::success();
}

Expected<poolir::Target> poolir::Target::get(StringRef name, StringRef cpu,
                                             StringRef features) {
  initializeBackEnds();
  Expected<Target> target = lookUp(name);
  if (!target)
    return target;
  Triple triple(target->triple);
  std::string problem;
  const llvm::Target *backEnd = TargetRegistry::lookupTarget(triple, problem);
  if (!backEnd)
    return createStringError(problem);

  std::unique_ptr<MCSubtargetInfo> info(
      backEnd->createMCSubtargetInfo(triple, "", ""));
  if (Error error = readCpu(*info, cpu).moveInto(cpu))
    return error;
  if (!cpu.empty()) {
    target->cpu = cpu;
    if (name == "host")
      target->features.clear();
  }
  SubtargetFeatures all(target->features);
  // Android, Apple's systems and Windows own x18, and code for Linux reaches
  // them inside the executables of hosts such as IREE.
  if (triple.isAArch64())
    all.AddFeature("reserve-x18");
  if (Error error = addFeatures(*info, features, all))
    return error;
  target->features = all.getString();

  info.reset(
      backEnd->createMCSubtargetInfo(triple, target->cpu, target->features));
  if (!info->checkFeatures(triple.isAArch64() ? "+neon" : "+64bit,+sse2"))
    return createStringError(
        "expected a 64-bit CPU with SSE2 or NEON, found '" + target->cpu +
        "' with '" + features + "'");
  target->isHost = name == "host" && cpu.empty();
  if (triple.isAArch64()) {
    target->hasScalableVectors = info->checkFeatures("+sve");
    target->hasNativeF16Max = info->checkFeatures("+fullfp16");
    target->hasNativeBF16 = info->checkFeatures("+bf16");
    // The named cores with SVE2 have vectors no longer than NEON's.
    target->prefersFixedVectors =
        target->isHost
            ? !hostHasLongVectors()
            : target->cpu != "generic" && info->checkFeatures("+sve2");
    target->hasNativeMax = target->hasNativeF16 = target->hasFma = true;
  } else {
    target->vectorBits = info->checkFeatures("+avx512f") ? 512
                         : info->checkFeatures("+avx")   ? 256
                                                         : 128;
    target->hasNativeF16 = info->checkFeatures("+f16c");
    target->hasFma = info->checkFeatures("+fma");
    target->hasStreamingStores = true;
    target->hasMasks = info->checkFeatures("+avx512bw,+avx512vl");
    // LLVM shuffles bytes with SSE4a, which has no AVX encoding. Among AVX
    // instructions, each one stalls an AMD core for hundreds of cycles.
    if (info->checkFeatures("+avx,+sse4a"))
      target->features += target->features.empty() ? "-sse4a" : ",-sse4a";
  }
  return target;
}
