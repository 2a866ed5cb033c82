//===- Expansions.h - Arithmetic that LLVM lacks ----------------*- C++ -*-===//

#ifndef POOLIR_CONVERSION_TOLLVM_EXPANSIONS_H
#define POOLIR_CONVERSION_TOLLVM_EXPANSIONS_H

#include "mlir/IR/BuiltinOps.h"

namespace poolir {

/// Rewrites the arith and math ops that upstream's conversions to LLVM refuse
/// or get wrong, on scalars and vectors, into simpler ones and calls of libm.
/// A target that `roundsToBF16` by an instruction keeps those conversions.
mlir::LogicalResult expandArithmetic(mlir::ModuleOp module, bool roundsToBF16);

} // namespace poolir

#endif // POOLIR_CONVERSION_TOLLVM_EXPANSIONS_H
