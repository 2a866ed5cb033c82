//===- Pipelines.cpp - The order of the passes ----------------------------===//

#include "poolir/Pipelines.h"
#include "Import/ImportNetwork.h"
#include "Pipelines/Halves.h"
#include "Pipelines/Stages.h"
#include "poolir/Passes.h"

using namespace mlir;

namespace poolir {
#define GEN_PASS_REGISTRATION
#include "poolir/Passes.h.inc"

void addFrontHalf(OpPassManager &manager, Convention convention) {
  // A wrapper can only turn the checks of its own body into a status.
  addImportStage(manager, /*inlines=*/convention != Convention::Mlir);
  manager.addPass(createPoolLegalize());
}

void addCallableStage(OpPassManager &manager, const PipelineOptions &options,
                      Convention convention) {
  manager.addPass(createPoolOutlineParallel({options.threads == Switch::On}));
  if (convention != Convention::Mlir)
    manager.addPass(
        createPoolWrapFunctions({convention == Convention::Packed}));
  manager.addPass(createPoolConvertToLLVM(
      {options.onSystem(options.target), options.cpu, options.features}));
}

void addBackHalf(OpPassManager &manager, const PipelineOptions &options,
                 Convention convention) {
  addFusionStage(manager, options);
  addLoweringStage(manager, options);
  addCallableStage(manager, options, convention);
}

void buildPoolToLLVMPipeline(OpPassManager &manager,
                             const PipelineOptions &options,
                             Convention convention) {
  addFrontHalf(manager, convention);
  addBackHalf(manager, options, convention);
}

void registerPasses() {
  [[maybe_unused]] static const bool done = [] {
    registerPoolPasses();
    PassPipelineRegistration<PipelineOptions>(
        "pool-to-llvm-pipeline",
        "Compiles pooling, and the upstream ops around it, to the LLVM dialect",
        [](OpPassManager &manager, const PipelineOptions &options) {
          buildPoolToLLVMPipeline(manager, options);
        });
    return true;
  }();
}

} // namespace poolir
