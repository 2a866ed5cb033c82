//===- ImportNetwork.cpp - The first stage, for whole networks ------------===//

#include "Import/ImportNetwork.h"
#include "Import/Absorb/Foreign.h"
#include "Import/Calls.h"
#include "Import/Elementwise/Code.h"
#include "Import/Elementwise/Transpositions.h"
#include "Import/Splats.h"
#include "mlir/Conversion/Passes.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Index/IR/IndexDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/Dialect/Tosa/Transforms/Passes.h"
#include "mlir/IR/Iterators.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"
#include "poolir/Dialect/Pool/IR/PoolOps.h"
#include "poolir/Passes.h"

using namespace mlir;

namespace poolir {
#define GEN_PASS_DEF_POOLIMPORTNETWORK
#include "poolir/Passes.h.inc"

static bool usesDialect(ModuleOp module, StringRef dialect) {
  return module
      .walk([&](Operation *op) {
        return op->getName().getDialectNamespace() == dialect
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

static void addTosaLowering(OpPassManager &manager, bool remarks) {
  manager.addPass(createConvertTosaToPool({remarks}));
  manager.addNestedPass<func::FuncOp>(createTosaToSCFPass());
  tosa::addTosaToLinalgPasses(manager, {}, {},
                              /*validationOptions=*/std::nullopt);
  manager.addPass(createTosaToArithPass({/*includeApplyRescale=*/true}));
  manager.addPass(createTosaToTensorPass());
  manager.addPass(createCanonicalizerPass());
}

/// JAX leaves ops that nothing uses, such as the forward half of a gradient,
/// and MLIR erases no unregistered op.
static void eraseUnusedStablehlo(ModuleOp module) {
  module.walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
    if (import::isStablehlo(op) && op->use_empty() &&
        (import::isUnused(op) || import::ElementCode::read(op)))
      op->erase();
  });
}

namespace {
struct ImportNetworkPass : impl::PoolImportNetworkBase<ImportNetworkPass> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    OpPassManager manager(ModuleOp::getOperationName());
    if (usesDialect(module, "stablehlo")) {
      inlinePrivateCalls(module);
      eraseUnusedStablehlo(module);
      manager.addPass(createConvertStablehloToPool({remarks}));
    }
    if (usesDialect(module, "torch"))
      manager.addPass(createConvertTorchToPool({remarks}));
    if (usesDialect(module, "linalg")) {
      inlineSplats(module);
      manager.addPass(createConvertLinalgToPool({remarks}));
    }
    OpPassManager lowering(ModuleOp::getOperationName());
    if (usesDialect(module, "tosa")) {
      manager.addNestedPass<func::FuncOp>(tosa::createTosaInferShapesPass());
      addTosaLowering(lowering, remarks);
    }
    // Upstream's passes turn some valid ops into invalid ones, so this verifies
    // even if the pass manager does not.
    auto fails = [&](OpPassManager &passes) {
      return !passes.empty() &&
             (failed(runPipeline(passes, module)) || failed(verify(module)));
    };
    if (failed(verifyTosaRanks(module)) || fails(manager) || fails(lowering))
      return signalPassFailure();
    import::cancelTranspositions(module, import::Reach::Network);
  }
};
} // namespace

void addImportStage(OpPassManager &manager, bool inlines) {
  if (inlines)
    manager.addPass(createInlineCallsPass());
  manager.addPass(createPoolImportNetwork());
}
} // namespace poolir
