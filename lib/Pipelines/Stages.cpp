//===- Stages.cpp - The passes that every pipeline shares -----------------===//

#include "Pipelines/Stages.h"

void poolir::addFusionStage(mlir::OpPassManager &manager,
                            const PipelineOptions &options) {
  if (options.fuse == Switch::On)
    manager.addPass(createPoolFuse());
}

void poolir::addLoweringStage(mlir::OpPassManager &manager,
                              const PipelineOptions &options) {
  manager.addPass(createPoolBufferize());
  if (options.runtimeGradients == Switch::On)
    manager.addPass(createConvertPoolToRuntime({options.taskBytes}));
  manager.addPass(createPoolSchedule(
      {options.onSystem(options.target), options.cpu, options.features,
       options.strategy, options.vectorBits, options.taskBytes,
       options.scratchBytes}));
  ConvertPoolToAffineOptions lowering{options.onSystem(options.target),
                                      options.cpu, options.features};
  lowering.checkBounds = options.checkBounds;
  manager.addPass(createConvertPoolToAffine(lowering));
}
