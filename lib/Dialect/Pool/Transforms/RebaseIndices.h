//===- RebaseIndices.h - Indices between a tile and the image ---*- C++ -*-===//

#ifndef POOLIR_DIALECT_POOL_TRANSFORMS_REBASEINDICES_H
#define POOLIR_DIALECT_POOL_TRANSFORMS_REBASEINDICES_H

#include "mlir/IR/Builders.h"

namespace poolir {

/// One dimension of a box that flat indices count through.
struct Extent {
  mlir::OpFoldResult offset, size;
};

/// Writes to `destination` the flat `indices` into the box `from`, as indices
/// into the box `to`. Those outside either become -1. Both operands are tensors
/// or both memrefs, and may be the same. Returns what holds the result.
mlir::Value rebaseIndices(mlir::OpBuilder &builder, mlir::Location loc,
                          mlir::Value indices, mlir::Value destination,
                          llvm::ArrayRef<Extent> from,
                          llvm::ArrayRef<Extent> to);

} // namespace poolir

#endif // POOLIR_DIALECT_POOL_TRANSFORMS_REBASEINDICES_H
