//===- Machine.h - What the planner knows of a CPU --------------*- C++ -*-===//
//
// A plan follows from a problem and a machine alone. It never depends on the
// number of threads, so neither does the order of a float sum (V6).
//
//===----------------------------------------------------------------------===//

#ifndef POOLIR_SCHEDULE_MACHINE_H
#define POOLIR_SCHEDULE_MACHINE_H

#include "Analysis/Limits.h"
#include "Schedule/Units.h"
#include "poolir/Geometry/Window.h"
#include "poolir/Schedule/Target.h"

namespace poolir {

/// The data caches that one core can count on. The defaults are those of most
/// x86 cores with AVX2.
struct Caches {
  int64_t firstBytes = int64_t(32) << 10;
  int64_t firstWays = 8;
  int64_t secondBytes = int64_t(512) << 10;
  /// A larger last cache is shared by more cores, so it counts as this.
  int64_t lastBytes = int64_t(32) << 20;
};

/// The CPUs that share a column of Weights.def.
enum class Family : uint8_t { Sse, Avx2, Avx512, Neon };

struct Machine {
  /// Caches come from the operating system for `host`, and otherwise from the
  /// CPU's name.
  static Machine of(const Target &target);

  /// How many vector registers hold `bytes`.
  int64_t registersFor(int64_t bytes) const {
    return ceilDiv(bytes * 8, vectorBits);
  }

  Family family = Family::Sse;
  /// The size of a vector register; its least size if it is scalable.
  int64_t vectorBits = 128;
  int64_t registers = 16;
  /// The most sums that a tile of channels keeps. Those beyond the registers
  /// cost little where arithmetic can take an operand from memory.
  int64_t tileVectors = kMaxTileVectors;
  /// The scalar registers that a loop has left for addresses.
  int64_t addressRegisters = 9;
  /// The widest integers that vectors convert to floats, in bytes.
  int64_t convertedBytes = 4;
  bool hasScalableVectors = false;
  /// Whether a load or a store of fixed size can take a mask at no cost.
  bool hasMasks = false;
  bool hasNativeMax = false;
  bool hasNativeF16 = false;
  bool hasNativeF16Max = false;
  bool hasNativeBF16 = false;
  /// Whether correcting a product by fused operations beats a division.
  bool hasNativeFma = false;
  bool hasStreamingStores = false;
  /// Whether two rows may stream into one cache line at little cost.
  bool streamsPartialLines = false;
  /// Whether narrow rows that are read side by side repay a prefetch. That was
  /// timed only on x86.
  bool prefetchesRows = false;
  Caches caches;

  // These two come from the options.
  /// The least memory traffic that is worth a task.
  int64_t taskBytes = 0;
  /// The room for a row buffer in the first cache.
  int64_t scratchBytes = 0;
};

} // namespace poolir

#endif // POOLIR_SCHEDULE_MACHINE_H
