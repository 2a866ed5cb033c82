//===- TileShapes.h - The static tiles of a padded axis ---------*- C++ -*-===//

#ifndef POOLIR_DIALECT_POOL_TRANSFORMS_TILESHAPES_H
#define POOLIR_DIALECT_POOL_TRANSFORMS_TILESHAPES_H

#include "RebaseIndices.h"
#include "poolir/Geometry/Window.h"

namespace poolir {

/// Tiles of one shape are the same op along their axis, on other slices.
struct TileShape {
  int64_t inputs, outputs;
  /// What is left of the op's pads.
  int64_t padBegin, padEnd;
};

struct TileCase {
  /// Whether the tile is of this case, if it is of none before. The last case
  /// has no condition.
  mlir::Value condition;
  /// None for tiles of any shape.
  std::optional<TileShape> shape;
};

/// Sorts the outputs `tile` of a sliding `window` into a few cases, at least
/// one. They all have a shape if the tile follows from a loop with constant
/// bounds, and otherwise at most those that no border cuts.
llvm::SmallVector<TileCase> findTileCases(mlir::ImplicitLocOpBuilder &b,
                                          const Window &window,
                                          mlir::OpFoldResult input,
                                          Extent tile);

} // namespace poolir

#endif // POOLIR_DIALECT_POOL_TRANSFORMS_TILESHAPES_H
