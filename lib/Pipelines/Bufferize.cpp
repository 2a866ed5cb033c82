//===- Bufferize.cpp - From tensors to memrefs ----------------------------===//

#include "Pipelines/Chains.h"
#include "Pipelines/Returns.h"
#include "mlir/Conversion/Passes.h"
#include "mlir/Dialect/Bufferization/IR/BufferDeallocationOpInterface.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Bufferization/Transforms/Passes.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Linalg/Passes.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"
#include "poolir/Passes.h"

using namespace mlir;
using namespace mlir::bufferization;

namespace poolir {
#define GEN_PASS_DEF_POOLBUFFERIZE
#include "poolir/Passes.h.inc"

static bool usesTensors(func::FuncOp function) {
  auto isTensor = llvm::IsaPred<TensorType>;
  return llvm::any_of(function.getArgumentTypes(), isTensor) ||
         function
             .walk([&](Operation *op) {
               return llvm::any_of(op->getResultTypes(), isTensor)
                          ? WalkResult::interrupt()
                          : WalkResult::advance();
             })
             .wasInterrupted();
}

/// A constant becomes a global, which would hold every element of a splat.
static void fillLargeSplats(func::FuncOp function) {
  constexpr uint64_t kMaxStoredElements = 1 << 16;
  function.walk([](arith::ConstantOp constant) {
    auto splat = dyn_cast<SplatElementsAttr>(constant.getValue());
    auto type = dyn_cast<RankedTensorType>(constant.getType());
    if (!splat || !type || !type.getElementType().isIntOrIndexOrFloat() ||
        uint64_t(splat.size()) <= kMaxStoredElements)
      return;
    ImplicitLocOpBuilder b(constant.getLoc(), constant);
    Value element =
        arith::ConstantOp::create(b, splat.getSplatValue<TypedAttr>());
    Value empty = tensor::EmptyOp::create(b, type, ValueRange());
    constant.replaceAllUsesWith(
        linalg::FillOp::create(b, element, empty).getResult(0));
    constant.erase();
  });
}

static void addCanonicalization(OpPassManager &manager) {
  manager.addPass(createCanonicalizerPass());
}

static void addDestinations(OpPassManager &manager) {
  manager.addPass(createConvertElementwiseToLinalgPass());
}

static void addEmptyElimination(OpPassManager &manager) {
  manager.addPass(createEmptyTensorEliminationPass());
}

static void addBufferization(OpPassManager &manager) {
  OneShotBufferizePassOptions options;
  options.bufferizeFunctionBoundaries = true;
  options.allowReturnAllocsFromLoops = true;
  options.functionBoundaryTypeConversion = LayoutMapOption::IdentityLayoutMap;
  manager.addPass(createOneShotBufferizePass(options));
  manager.addPass(createCanonicalizerPass());
}

static void addDeallocationLowering(OpPassManager &manager) {
  manager.addPass(createCanonicalizerPass());
  manager.addPass(createBufferDeallocationSimplificationPass());
  manager.addPass(createLowerDeallocationsPass());
  manager.addPass(createCSEPass());
  manager.addPass(createCanonicalizerPass());
  manager.addPass(createConvertBufferizationToMemRefPass());
}

namespace {
struct BufferizePass : impl::PoolBufferizeBase<BufferizePass> {
  void getDependentDialects(DialectRegistry &registry) const override {
    OpPassManager manager(ModuleOp::getOperationName());
    addDestinations(manager);
    addEmptyElimination(manager);
    addBufferization(manager);
    addDeallocationLowering(manager);
    manager.getDependentDialects(registry);
  }

  void runOnOperation() override {
    if (failed(bufferize()))
      signalPassFailure();
  }

  /// Folding may show that a dynamic size is a wrong one. The lowerings trust
  /// static sizes, so this verifies even if the pass manager does not.
  LogicalResult run(function_ref<void(OpPassManager &)> add) {
    OpPassManager manager(ModuleOp::getOperationName());
    add(manager);
    return failure(failed(runPipeline(manager, getOperation())) ||
                   failed(verify(getOperation())));
  }

  LogicalResult bufferize() {
    SmallVector<func::FuncOp> functions(llvm::make_filter_range(
        getOperation().getOps<func::FuncOp>(), usesTensors));
    if (functions.empty())
      return success();
    llvm::erase_if(functions,
                   [](func::FuncOp each) { return each.isExternal(); });
    StringRef writable = BufferizationDialect::kWritableAttrName;
    for (func::FuncOp function : functions)
      for (auto [number, type] : llvm::enumerate(function.getArgumentTypes()))
        if (isa<TensorType>(type) && !function.getArgAttr(number, writable))
          function.setArgAttr(number, writable,
                              BoolAttr::get(&getContext(), false));
    if (failed(run(addCanonicalization)))
      return failure();
    llvm::for_each(functions, fillLargeSplats);
    if (failed(run(addDestinations)))
      return failure();
    SmallVector<AllocTensorOp> copies = cutChains(getOperation());
    if (failed(run(addEmptyElimination)))
      return failure();
    takeOverBuffers(copies);
    if (failed(run(addBufferization)))
      return failure();

    // A function that frees buffers itself manages them all.
    SymbolTableCollection symbols;
    for (func::FuncOp function : functions) {
      if (function
              .walk([](memref::DeallocOp) { return WalkResult::interrupt(); })
              .wasInterrupted())
        continue;
      copyChosenResults(function);
      if (failed(deallocateBuffersOwnershipBased(function, {}, symbols)))
        return failure();
    }
    return run(addDeallocationLowering);
  }
};
} // namespace
} // namespace poolir
