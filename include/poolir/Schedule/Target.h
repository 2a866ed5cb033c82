//===- Target.h - The machine to generate code for --------------*- C++ -*-===//

#ifndef POOLIR_SCHEDULE_TARGET_H
#define POOLIR_SCHEDULE_TARGET_H

#include "llvm/Support/Error.h"

#include <string>

namespace poolir {

struct Target {
  /// Resolves a name such as `x86-64-v3`, or an LLVM triple. A name means
  /// Linux, unless `@` and a triple follow it. A `cpu` replaces the name's CPU,
  /// and `features` are added to its features.
  static llvm::Expected<Target> get(llvm::StringRef name,
                                    llvm::StringRef cpu = "",
                                    llvm::StringRef features = "");

  std::string triple;
  std::string cpu;
  std::string features;

  /// The size of a vector register; its least size if it is scalable.
  int64_t vectorBits = 128;
  bool hasScalableVectors = false;
  /// Whether one instruction takes a maximum that propagates NaN.
  bool hasNativeMax = false;
  bool hasNativeF16 = false;
  bool hasFma = false;
  /// Whether stores must be told to bypass the caches. AArch64 cores notice a
  /// stream of stores by themselves.
  bool hasStreamingStores = false;
  /// Whether loads and stores of any element size can take a mask.
  bool hasMasks = false;
  /// Whether vectors of f16 have that maximum too.
  bool hasNativeF16Max = false;
  /// Whether an instruction rounds to bf16, subnormal numbers included.
  bool hasNativeBF16 = false;
  /// Whether scalable vectors are known to be no longer than fixed ones.
  bool prefersFixedVectors = false;
  /// Whether this is the machine that the compiler runs on.
  bool isHost = false;
};

/// A target's name, with `aarch64` in place of `arm64`.
std::string canonicalTarget(llvm::StringRef name);

} // namespace poolir

#endif // POOLIR_SCHEDULE_TARGET_H
