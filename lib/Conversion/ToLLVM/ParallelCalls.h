//===- ParallelCalls.h - Calls of tasks go through the runtime --*- C++ -*-===//

#ifndef POOLIR_PIPELINES_PARALLELCALLS_H
#define POOLIR_PIPELINES_PARALLELCALLS_H

#include "mlir/IR/BuiltinOps.h"

namespace poolir {

/// In the LLVM dialect, turns each call of a function marked as tasks into a
/// call of `poolrt_parallel_for`.
void lowerParallelCalls(mlir::ModuleOp module);

} // namespace poolir

#endif // POOLIR_PIPELINES_PARALLELCALLS_H
