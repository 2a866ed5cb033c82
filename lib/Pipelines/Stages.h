//===- Stages.h - The passes that every pipeline shares ---------*- C++ -*-===//

#ifndef POOLIR_PIPELINES_STAGES_H
#define POOLIR_PIPELINES_STAGES_H

#include "poolir/Pipelines.h"

namespace poolir {

/// Moves elementwise ops into the pool ops beside them, unless `fuse` is off.
void addFusionStage(mlir::OpPassManager &manager,
                    const PipelineOptions &options);

/// Takes pool ops, on tensors or memrefs, to loops over tasks on memrefs.
void addLoweringStage(mlir::OpPassManager &manager,
                      const PipelineOptions &options);

} // namespace poolir

#endif // POOLIR_PIPELINES_STAGES_H
