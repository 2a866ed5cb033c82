//===- Halves.h - The pipeline, cut where the target matters ----*- C++ -*-===//
//
// The compiler runs the front half once, and the back half for each target.
//
//===----------------------------------------------------------------------===//

#ifndef POOLIR_PIPELINES_HALVES_H
#define POOLIR_PIPELINES_HALVES_H

#include "poolir/Pipelines.h"

namespace poolir {

/// Takes what a front end wrote to pool ops and upstream ops that lower.
void addFrontHalf(mlir::OpPassManager &manager, Convention convention);

/// Takes the result of the front half to the LLVM dialect.
void addBackHalf(mlir::OpPassManager &manager, const PipelineOptions &options,
                 Convention convention);

/// The end of the back half, which starts from loops over tasks.
void addCallableStage(mlir::OpPassManager &manager,
                      const PipelineOptions &options, Convention convention);

} // namespace poolir

#endif // POOLIR_PIPELINES_HALVES_H
