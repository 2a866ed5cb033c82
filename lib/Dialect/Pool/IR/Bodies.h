//===- Bodies.h - What a prologue or an epilogue may hold -------*- C++ -*-===//

#ifndef POOLIR_DIALECT_POOL_IR_BODIES_H
#define POOLIR_DIALECT_POOL_IR_BODIES_H

#include "mlir/IR/Operation.h"

namespace poolir {

/// Whether a body can read and write arrays of `type`.
bool isFusableElement(mlir::Type type);

/// Whether a body can compute with values of `type`.
bool isBodyNumber(mlir::Type type);

/// The values on which an op is defined, if it also lowers on vectors. Kernels
/// run a body on lanes whose result they drop, and those may hold anything.
enum class Domain : uint8_t {
  /// Not known to be safe. No body holds such an op.
  Unknown,
  /// Undefined on some values. Fusion leaves such an op alone. In a body that
  /// is written by hand, its lowering keeps it from trapping.
  Partial,
  Total
};

/// For an op on numbers, or on the elements of tensors.
Domain getDomain(mlir::Operation *op);
/// For an op inside a body, where tensors have no place.
Domain getScalarDomain(mlir::Operation *op);

namespace detail {
/// Fills `region` with the body that stands for none: it yields its element.
void addIdentityBody(mlir::Region &region, mlir::Type element,
                     mlir::Location loc);
} // namespace detail

} // namespace poolir

#endif // POOLIR_DIALECT_POOL_IR_BODIES_H
