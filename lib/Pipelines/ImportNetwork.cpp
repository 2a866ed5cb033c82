//===- ImportNetwork.cpp - The first stage, for TOSA and linalg networks --===//

#include "mlir/Conversion/Passes.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Index/IR/IndexDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/Dialect/Tosa/Transforms/Passes.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"
#include "poolir/Dialect/Pool/IR/PoolOps.h"
#include "poolir/Passes.h"

using namespace mlir;

namespace poolir {
#define GEN_PASS_DEF_POOLIMPORTNETWORK
#include "poolir/Passes.h.inc"

template <typename DialectT>
static bool usesDialect(ModuleOp module) {
  return module
      .walk([](Operation *op) {
        return isa_and_nonnull<DialectT>(op->getDialect())
                   ? WalkResult::interrupt()
                   : WalkResult::advance();
      })
      .wasInterrupted();
}

static void addTosaLowering(OpPassManager &manager) {
  manager.addNestedPass<func::FuncOp>(tosa::createTosaInferShapesPass());
  manager.addPass(createConvertTosaToPool());
  manager.addNestedPass<func::FuncOp>(createTosaToSCFPass());
  tosa::addTosaToLinalgPasses(manager, {}, {},
                              /*validationOptions=*/std::nullopt);
  manager.addPass(createTosaToArithPass({/*includeApplyRescale=*/true}));
  manager.addPass(createTosaToTensorPass());
  manager.addPass(createCanonicalizerPass());
}

namespace {
struct ImportNetworkPass : impl::PoolImportNetworkBase<ImportNetworkPass> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    OpPassManager manager(ModuleOp::getOperationName());
    if (usesDialect<linalg::LinalgDialect>(module))
      manager.addPass(createConvertLinalgToPool());
    if (usesDialect<tosa::TosaDialect>(module))
      addTosaLowering(manager);
    if (!manager.empty() && failed(runPipeline(manager, module)))
      signalPassFailure();
  }
};
} // namespace
} // namespace poolir
