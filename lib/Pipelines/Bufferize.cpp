//===- Bufferize.cpp - From tensors to memrefs ----------------------------===//

#include "mlir/Conversion/Passes.h"
#include "mlir/Dialect/Bufferization/IR/BufferDeallocationOpInterface.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Bufferization/Transforms/Passes.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/Passes.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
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

static void addBufferization(OpPassManager &manager) {
  manager.addPass(createCanonicalizerPass());
  manager.addPass(createConvertElementwiseToLinalgPass());
  manager.addPass(createEmptyTensorEliminationPass());
  OneShotBufferizePassOptions options;
  options.bufferizeFunctionBoundaries = true;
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
    addBufferization(manager);
    addDeallocationLowering(manager);
    manager.getDependentDialects(registry);
  }

  void runOnOperation() override {
    if (failed(bufferize()))
      signalPassFailure();
  }

  LogicalResult run(function_ref<void(OpPassManager &)> add) {
    OpPassManager manager(ModuleOp::getOperationName());
    add(manager);
    return runPipeline(manager, getOperation());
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
    if (failed(run(addBufferization)))
      return failure();

    // A function that frees buffers itself manages them all.
    SymbolTableCollection symbols;
    for (func::FuncOp function : functions)
      if (!function
               .walk([](memref::DeallocOp) { return WalkResult::interrupt(); })
               .wasInterrupted() &&
          failed(deallocateBuffersOwnershipBased(function, {}, symbols)))
        return failure();
    return run(addDeallocationLowering);
  }
};
} // namespace
} // namespace poolir
