//===- Scratch.h - A kernel's memory comes from its caller ------*- C++ -*-===//

#ifndef POOLIR_ABI_SCRATCH_H
#define POOLIR_ABI_SCRATCH_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/OwningOpRef.h"

namespace poolir {

/// Whether `op` is a loop over tasks that any subrange of can run alone.
bool isTaskLoop(mlir::Operation *op);

/// Builds the `scratch` function of KernelNeeds for `kernel`, after making
/// scratch of its large stack buffers.
llvm::FailureOr<mlir::OwningOpRef<mlir::func::FuncOp>>
measureScratch(mlir::func::FuncOp kernel);

/// Takes what a task allocates from the bytes of `local`, and what the kernel
/// allocates around its tasks from those of `shared`. `measureScratch` must
/// have succeeded.
void placeScratch(mlir::func::FuncOp kernel, mlir::Value shared,
                  mlir::Value local);

} // namespace poolir

#endif // POOLIR_ABI_SCRATCH_H
