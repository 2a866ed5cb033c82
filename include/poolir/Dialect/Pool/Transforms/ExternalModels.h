//===- ExternalModels.h - Upstream interfaces for the ops -------*- C++ -*-===//

#ifndef POOLIR_DIALECT_POOL_TRANSFORMS_EXTERNALMODELS_H
#define POOLIR_DIALECT_POOL_TRANSFORMS_EXTERNALMODELS_H

#include "mlir/IR/DialectRegistry.h"

namespace poolir {

/// Lets one-shot bufferization handle the ops.
void registerBufferizationModels(mlir::DialectRegistry &registry);

/// Implements TilingInterface, with producer fusion.
void registerTilingModels(mlir::DialectRegistry &registry);

/// Gives `pool.output_size` bounds for upstream's analysis of values.
void registerValueBoundsModels(mlir::DialectRegistry &registry);

} // namespace poolir

#endif // POOLIR_DIALECT_POOL_TRANSFORMS_EXTERNALMODELS_H
