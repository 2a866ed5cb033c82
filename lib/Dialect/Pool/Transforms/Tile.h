//===- Tile.h - One tile of a pooling op ------------------------*- C++ -*-===//

#ifndef POOLIR_DIALECT_POOL_TRANSFORMS_TILE_H
#define POOLIR_DIALECT_POOL_TRANSFORMS_TILE_H

#include "mlir/Interfaces/TilingInterface.h"
#include "poolir/Dialect/Pool/IR/PoolOps.h"

namespace poolir {

/// Computes the part of the destinations at `offsets` with `sizes`.
/// A tiling driver starts a dimension at the constant 0 only if it takes all
/// of it. A consumer's slice, `isAnySlice`, makes no such promise.
mlir::FailureOr<mlir::TilingResult>
createTile(mlir::OpBuilder &builder, PoolingOp op,
           llvm::ArrayRef<mlir::OpFoldResult> offsets,
           llvm::ArrayRef<mlir::OpFoldResult> sizes, bool isAnySlice);

} // namespace poolir

#endif // POOLIR_DIALECT_POOL_TRANSFORMS_TILE_H
