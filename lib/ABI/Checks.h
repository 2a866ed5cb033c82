//===- Checks.h - Run-time checks become a wrapper's status -----*- C++ -*-===//

#ifndef POOLIR_ABI_CHECKS_H
#define POOLIR_ABI_CHECKS_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace poolir {

/// Collects the pure ops that compute `value` from its function's arguments,
/// each after those that it uses. Fails if there is more to it than that.
llvm::LogicalResult collectPureSlice(mlir::Value value,
                                     llvm::SetVector<mlir::Operation *> &slice);

/// Moves the checks of the entry block ahead of every effect, where it can.
void hoistChecks(mlir::func::FuncOp function);

/// Whether a check stands inside a loop or a conditional.
bool hasNestedChecks(mlir::func::FuncOp function);

/// Makes each check that is not nested return its own status, from 1 up. Gives
/// their messages.
mlir::ArrayAttr replaceChecksByReturns(mlir::func::FuncOp function);

} // namespace poolir

#endif // POOLIR_ABI_CHECKS_H
