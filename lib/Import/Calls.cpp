//===- Calls.cpp - Inlining, also beside unregistered ops -----------------===//

#include "Import/Calls.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;

/// Whether `function` is private and one block, with no call left in it.
static bool isLeaf(func::FuncOp function) {
  return function && function.isPrivate() && function.getBody().hasOneBlock() &&
         isa<func::ReturnOp>(function.front().back()) &&
         !function.walk([](func::CallOp) { return WalkResult::interrupt(); })
              .wasInterrupted();
}

static void inlineCall(func::CallOp call, func::FuncOp callee) {
  OpBuilder builder(call);
  IRMapping values;
  values.map(callee.getArguments(), call.getOperands());
  for (Operation &op : callee.front().without_terminator())
    builder.clone(op, values);
  for (auto [result, returned] :
       llvm::zip(call.getResults(), callee.front().back().getOperands()))
    result.replaceAllUsesWith(values.lookup(returned));
  call.erase();
}

void poolir::inlinePrivateCalls(ModuleOp module) {
  SymbolTable symbols(module);
  SetVector<Operation *> inlined;
  // Each round makes leaves of the callers of the last round's.
  for (bool changed = true; std::exchange(changed, false);) {
    for (auto function : module.getOps<func::FuncOp>()) {
      function.walk([&](func::CallOp call) {
        auto callee = symbols.lookup<func::FuncOp>(call.getCallee());
        if (!isLeaf(callee))
          return;
        inlineCall(call, callee);
        inlined.insert(callee);
        changed = true;
      });
    }
  }
  // MLIR does not look for the uses of symbols in unregistered ops' regions.
  module.walk([&](Operation *op) {
    op->getAttrDictionary().walk([&](FlatSymbolRefAttr use) {
      inlined.remove(symbols.lookup(use.getAttr()));
    });
    if (Attribute properties =
            op->isRegistered() ? Attribute() : op->getPropertiesAsAttribute())
      properties.walk([&](FlatSymbolRefAttr use) {
        inlined.remove(symbols.lookup(use.getAttr()));
      });
  });
  for (Operation *function : inlined)
    function->erase();
}

void poolir::inlineComposites(ModuleOp module) {
  SymbolTable symbols(module);
  IRRewriter rewriter(module.getContext());
  bool hasCalls = false;
  for (auto function : module.getOps<func::FuncOp>()) {
    function.walk([&](Operation *op) {
      if (op->getName().getStringRef() != "stablehlo.composite")
        return;
      auto name = op->getAttrOfType<FlatSymbolRefAttr>("decomposition");
      auto callee =
          name ? symbols.lookup<func::FuncOp>(name.getAttr()) : func::FuncOp();
      if (!callee || callee.getFunctionType() !=
                         rewriter.getFunctionType(op->getOperandTypes(),
                                                  op->getResultTypes()))
        return;
      rewriter.setInsertionPoint(op);
      rewriter.replaceOpWithNewOp<func::CallOp>(op, callee, op->getOperands());
      hasCalls = true;
    });
  }
  if (hasCalls)
    inlinePrivateCalls(module);
}

static void addInliner(OpPassManager &manager) {
  manager.addPass(createInlinerPass({}, [](OpPassManager &) {}));
}

namespace {
struct InlineCallsPass : PassWrapper<InlineCallsPass, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(InlineCallsPass)

  void runOnOperation() override {
    ModuleOp module = getOperation();
    auto check = [](Operation *op) {
      return op->isRegistered() ? WalkResult::advance()
                                : WalkResult::interrupt();
    };
    if (module.walk(check).wasInterrupted())
      return poolir::inlinePrivateCalls(module);
    OpPassManager manager(ModuleOp::getOperationName());
    addInliner(manager);
    if (failed(runPipeline(manager, module)))
      signalPassFailure();
  }
};
} // namespace

std::unique_ptr<Pass> poolir::createInlineCallsPass() {
  return std::make_unique<InlineCallsPass>();
}
