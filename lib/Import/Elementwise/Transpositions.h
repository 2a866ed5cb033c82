//===- Transpositions.h - Transpositions that cancel ------------*- C++ -*-===//

#ifndef POOLIR_IMPORT_ELEMENTWISE_TRANSPOSITIONS_H
#define POOLIR_IMPORT_ELEMENTWISE_TRANSPOSITIONS_H

#include "mlir/IR/Operation.h"

namespace poolir::import {

/// Which ops may be rewritten for a transposition to go.
enum class Reach : uint8_t {
  /// Any, if fewer elements are then transposed.
  Network,
  /// Only a pooling and the ops that can then fuse into it.
  Fusion
};

/// Moves linalg's transpositions through elementwise ops, slices,
/// concatenations and pool ops, to where they cancel.
void cancelTranspositions(mlir::Operation *scope, Reach reach);

} // namespace poolir::import

#endif // POOLIR_IMPORT_ELEMENTWISE_TRANSPOSITIONS_H
