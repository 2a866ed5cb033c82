//===- Bodies.h - What a prologue or an epilogue may hold -------*- C++ -*-===//

#ifndef POOLIR_DIALECT_POOL_IR_BODIES_H
#define POOLIR_DIALECT_POOL_IR_BODIES_H

#include "mlir/IR/Operation.h"

namespace poolir {

/// Whether a body can read and write arrays of `type`.
bool isFusableElement(mlir::Type type);

/// Whether `op` is arithmetic that also works on vectors, and is safe on any
/// value: kernels may run a body on lanes whose result they drop.
bool isFusableArithmetic(mlir::Operation *op);

namespace detail {
/// Fills `region` with the body that stands for none: it yields its element.
void addIdentityBody(mlir::Region &region, mlir::Type element,
                     mlir::Location loc);
} // namespace detail

} // namespace poolir

#endif // POOLIR_DIALECT_POOL_IR_BODIES_H
