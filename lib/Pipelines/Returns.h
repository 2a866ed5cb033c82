//===- Returns.h - Results that come out of control flow --------*- C++ -*-===//

#ifndef POOLIR_PIPELINES_RETURNS_H
#define POOLIR_PIPELINES_RETURNS_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace poolir {

/// Where a loop or a condition chooses the buffer that a public `function`
/// returns, returns a new copy of it. Deallocation can then free the chosen
/// buffer, and the C wrapper puts its caller's buffer in place of the copy.
void copyChosenResults(mlir::func::FuncOp function);

} // namespace poolir

#endif // POOLIR_PIPELINES_RETURNS_H
