//===- Globals.h - Constants as flat arrays ---------------------*- C++ -*-===//

#ifndef POOLIR_COMPILER_GLOBALS_H
#define POOLIR_COMPILER_GLOBALS_H

#include "mlir/IR/BuiltinOps.h"

namespace poolir {

/// Gives each global of the LLVM dialect that holds numbers one dimension.
void flattenGlobals(mlir::ModuleOp module);

} // namespace poolir

#endif // POOLIR_COMPILER_GLOBALS_H
