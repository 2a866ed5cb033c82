//===- Machine.cpp - What the planner knows of a CPU ----------------------===//

#include "Schedule/Machine.h"
#include "llvm/TargetParser/Triple.h"

#include <unistd.h>

namespace poolir {
namespace {
/// A family of cores whose caches differ from the defaults, in KiB.
struct KnownCore {
  llvm::StringLiteral cpuPrefix;
  int64_t first, ways, second;
};
constexpr KnownCore kKnownCores[] = {
    {"x86-64-v4", 32, 8, 1024},       {"skylake-avx512", 32, 8, 1024},
    {"cascadelake", 32, 8, 1024},     {"cooperlake", 32, 8, 1024},
    {"icelake-server", 48, 12, 1280}, {"sapphirerapids", 48, 12, 2048},
    {"emeraldrapids", 48, 12, 2048},  {"graniterapids", 48, 12, 2048},
    {"haswell", 32, 8, 256},          {"broadwell", 32, 8, 256},
    {"skylake", 32, 8, 256},          {"alderlake", 48, 12, 1280},
    {"znver4", 32, 8, 1024},          {"znver5", 48, 12, 1024},
    {"neoverse", 64, 4, 1024}};
} // namespace

/// Replaces the figures that the operating system has.
static void readHostCaches([[maybe_unused]] Caches &caches) {
#ifdef _SC_LEVEL1_DCACHE_SIZE
  for (auto [name, figure] :
       {std::pair(_SC_LEVEL1_DCACHE_SIZE, &caches.firstBytes),
        std::pair(_SC_LEVEL1_DCACHE_ASSOC, &caches.firstWays),
        std::pair(_SC_LEVEL2_CACHE_SIZE, &caches.secondBytes),
        std::pair(_SC_LEVEL3_CACHE_SIZE, &caches.lastBytes)})
    if (int64_t found = sysconf(name); found > 0)
      *figure = found;
  caches.lastBytes = std::min(caches.lastBytes, Caches().lastBytes);
#endif
}

Machine Machine::of(const Target &target) {
  Machine machine;
  bool isArm = llvm::Triple(target.triple).isAArch64();
  machine.vectorBits = target.vectorBits;
  machine.registers = isArm || target.vectorBits == 512 ? 32 : 16;
  machine.hasScalableVectors =
      target.hasScalableVectors && !target.prefersFixedVectors;
  machine.hasMasks = target.hasMasks;
  machine.family = isArm                      ? Family::Neon
                   : target.vectorBits == 512 ? Family::Avx512
                   : target.vectorBits == 256 ? Family::Avx2
                                              : Family::Sse;
  if (isArm)
    machine.tileVectors = machine.registers / 2;
  machine.addressRegisters = isArm ? 22 : 9;
  machine.convertedBytes = machine.registers == 32 ? 8 : 4;
  machine.hasNativeMax = target.hasNativeMax;
  machine.hasNativeF16 = target.hasNativeF16;
  machine.hasNativeF16Max = target.hasNativeF16Max;
  machine.hasNativeBF16 = target.hasNativeBF16;
  machine.hasStreamingStores = target.hasStreamingStores;
  machine.prefetchesRows = !isArm;
  bool isZen = llvm::StringRef(target.cpu).starts_with("znver");
  machine.streamsPartialLines = isZen;
  // Zen divides a vector in three cycles, and other x86 cores a short one in
  // five. Elsewhere that takes ten or more.
  machine.hasNativeFma =
      target.hasFma && (isArm || (target.vectorBits == 512 && !isZen));

  const KnownCore *core =
      llvm::find_if(kKnownCores, [&](const KnownCore &each) {
        return llvm::StringRef(target.cpu).starts_with(each.cpuPrefix);
      });
  if (core != std::end(kKnownCores))
    machine.caches = {core->first << 10, core->ways, core->second << 10};
  if (target.isHost)
    readHostCaches(machine.caches);
  return machine;
}

} // namespace poolir
