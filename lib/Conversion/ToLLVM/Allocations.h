//===- Allocations.h - A failed allocation becomes a status -----*- C++ -*-===//

#ifndef POOLIR_CONVERSION_TOLLVM_ALLOCATIONS_H
#define POOLIR_CONVERSION_TOLLVM_ALLOCATIONS_H

#include "mlir/IR/BuiltinOps.h"

namespace poolir {

/// In the LLVM dialect, makes each C wrapper return `kOutOfMemory` if `malloc`
/// fails under it, and free what it holds whenever it returns early. A module
/// without wrappers is left alone.
void checkAllocations(mlir::ModuleOp module);

} // namespace poolir

#endif // POOLIR_CONVERSION_TOLLVM_ALLOCATIONS_H
