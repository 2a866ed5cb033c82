//===- Lower.h - A host's elementwise ops as linalg, for good ---*- C++ -*-===//

#ifndef POOLIR_IMPORT_ELEMENTWISE_LOWER_H
#define POOLIR_IMPORT_ELEMENTWISE_LOWER_H

#include "mlir/IR/BuiltinOps.h"

namespace poolir::import {

/// Rewrites the constants, reshapes, concatenations and elementwise ops of
/// StableHLO and of the torch dialect in upstream dialects, and gives torch
/// tensors builtin types. Other ops stay.
void lowerElementwise(mlir::ModuleOp module);

} // namespace poolir::import

#endif // POOLIR_IMPORT_ELEMENTWISE_LOWER_H
