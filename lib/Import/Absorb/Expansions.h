//===- Expansions.h - Poolings that torch-mlir has taken apart --*- C++ -*-===//

#ifndef POOLIR_IMPORT_ABSORB_EXPANSIONS_H
#define POOLIR_IMPORT_ABSORB_EXPANSIONS_H

#include "Import/Absorb/Pooling.h"

namespace poolir::import {

/// If `op` looks like the core of what torch-mlir makes of adaptive windows,
/// indices, unpooling or a gradient, a refusal that names the way around that.
/// Otherwise it has no reason.
Refusal refuseExpansion(Operation *op);

} // namespace poolir::import

#endif // POOLIR_IMPORT_ABSORB_EXPANSIONS_H
