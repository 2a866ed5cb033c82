//===- Stages.h - The passes that every pipeline shares ---------*- C++ -*-===//

#ifndef POOLIR_PIPELINES_STAGES_H
#define POOLIR_PIPELINES_STAGES_H

#include "poolir/Pipelines.h"

namespace poolir {

/// Takes pool ops, on tensors or memrefs, to loops over tasks on memrefs.
void addLoweringStage(mlir::OpPassManager &manager,
                      const PipelineOptions &options);

} // namespace poolir

#endif // POOLIR_PIPELINES_STAGES_H
