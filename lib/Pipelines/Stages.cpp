//===- Stages.cpp - The passes that every pipeline shares -----------------===//

#include "Pipelines/Stages.h"

void poolir::addLoweringStage(mlir::OpPassManager &manager,
                              const PipelineOptions &options) {
  manager.addPass(createPoolBufferize());
  manager.addPass(createPoolSchedule(
      {options.target, options.cpu, options.features, options.strategy,
       options.vectorBits, options.taskBytes, options.scratchBytes}));
  if (options.runtimeGradients == Switch::On)
    manager.addPass(createConvertPoolToRuntime());
  manager.addPass(createConvertPoolToAffine(
      {options.target, options.cpu, options.features}));
}
