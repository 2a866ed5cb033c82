//===- Calls.h - Inlining, also beside unregistered ops ---------*- C++ -*-===//

#ifndef POOLIR_IMPORT_CALLS_H
#define POOLIR_IMPORT_CALLS_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace poolir {

/// Inlines the private functions of one block that do not call themselves, and
/// erases those that are then unused. MLIR's inliner inlines no unregistered
/// op, and crashes on one with a region.
void inlinePrivateCalls(mlir::ModuleOp module);

/// Makes each `stablehlo.composite` a call of its decomposition, which defines
/// it, and inlines those as inlinePrivateCalls does.
void inlineComposites(mlir::ModuleOp module);

/// Runs MLIR's inliner where it works, and else inlinePrivateCalls.
std::unique_ptr<mlir::Pass> createInlineCallsPass();

} // namespace poolir

#endif // POOLIR_IMPORT_CALLS_H
