//===- Splats.h - Constants in place of filled tensors ----------*- C++ -*-===//

#ifndef POOLIR_IMPORT_SPLATS_H
#define POOLIR_IMPORT_SPLATS_H

#include "mlir/IR/Operation.h"

namespace poolir {

/// Makes elementwise linalg ops use a constant in place of an input that is
/// filled with it. JAX writes out the zeros of a ReLU, which costs a pass over
/// memory on each side.
void inlineSplats(mlir::Operation *scope);

} // namespace poolir

#endif // POOLIR_IMPORT_SPLATS_H
