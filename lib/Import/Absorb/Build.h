//===- Build.h - The pool op for a pooling ----------------------*- C++ -*-===//

#ifndef POOLIR_IMPORT_ABSORB_BUILD_H
#define POOLIR_IMPORT_ABSORB_BUILD_H

#include "Import/Absorb/Pooling.h"

namespace poolir::import {

/// Refuses fitted windows that no layout holds, or that are past a limit.
std::optional<Refusal> checkBuildable(const Pooling &pooling);

/// Computes the pooling's result with a pool op, and what must go around it.
Value build(OpBuilder &builder, Location loc, const Pooling &pooling);

} // namespace poolir::import

#endif // POOLIR_IMPORT_ABSORB_BUILD_H
