//===- LoopNests.h - A function for each loop nest --------------*- C++ -*-===//

#ifndef POOLIR_CONVERSION_TOLLVM_LOOPNESTS_H
#define POOLIR_CONVERSION_TOLLVM_LOOPNESTS_H

#include "mlir/IR/BuiltinOps.h"

namespace poolir {

/// Where a function has many linalg ops on memrefs, moves each into a function
/// of its own. LLVM's time is quadratic in the number of one function's loops.
void outlineLoopNests(mlir::ModuleOp module);

} // namespace poolir

#endif // POOLIR_CONVERSION_TOLLVM_LOOPNESTS_H
