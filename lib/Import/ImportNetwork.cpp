//===- ImportNetwork.cpp - The first stage, for TOSA and linalg networks --===//

#include "Import/ImportNetwork.h"
#include "mlir/Conversion/Passes.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Index/IR/IndexDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/Dialect/Tosa/Transforms/Passes.h"
#include "mlir/IR/Verifier.h"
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

/// Upstream infers ranks from op to op, and crashes if it has none to start
/// from.
static LogicalResult verifyTosaRanks(ModuleOp module) {
  auto isTosa = [](Operation *op) {
    return isa_and_nonnull<tosa::TosaDialect>(op->getDialect());
  };
  auto check = [&](Operation *op) -> WalkResult {
    for (Value operand : op->getOperands()) {
      Operation *source = operand.getDefiningOp();
      if (isTosa(op) && isa<UnrankedTensorType>(operand.getType()) &&
          !isTosa(source ? source : operand.getParentBlock()->getParentOp()))
        return emitError(op->getLoc())
               << "expected a ranked input to a TOSA network, found "
               << operand.getType();
    }
    return success();
  };
  return failure(module.walk(check).wasInterrupted());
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
    // Upstream's passes turn some valid ops into invalid ones, so this verifies
    // even if the pass manager does not.
    if (!manager.empty() &&
        (failed(verifyTosaRanks(module)) ||
         failed(runPipeline(manager, module)) || failed(verify(module))))
      signalPassFailure();
  }
};
} // namespace

void addImportStage(OpPassManager &manager, bool inlines) {
  if (inlines)
    manager.addPass(createInlinerPass({}, [](OpPassManager &) {}));
  manager.addPass(createPoolImportNetwork());
}
} // namespace poolir
