//===- Host.h - What the CPU of this process runs ---------------*- C++ -*-===//

#ifndef POOLIR_LIB_SCHEDULE_HOST_H
#define POOLIR_LIB_SCHEDULE_HOST_H

#include "llvm/ADT/StringMap.h"

namespace poolir {

/// Whether the CPU has each LLVM feature that the system tells of.
const llvm::StringMap<bool> &hostFeatures();

/// Whether the CPU has SVE with vectors longer than NEON's.
bool hostHasLongVectors();

} // namespace poolir

#endif // POOLIR_LIB_SCHEDULE_HOST_H
