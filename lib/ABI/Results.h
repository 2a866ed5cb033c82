//===- Results.h - Results go to the caller's buffers -----------*- C++ -*-===//

#ifndef POOLIR_ABI_RESULTS_H
#define POOLIR_ABI_RESULTS_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace poolir {

/// A size of `memref`, from what it is made of. memref.dim folds through
/// allocations and subviews, but not through reshapes.
mlir::Value sizeOf(mlir::ImplicitLocOpBuilder &b, mlir::Value memref,
                   int64_t dim);

/// Computes each operand of `exit` in its destination, or else copies it there.
/// Gives the dynamic sizes that the results have. A size that shows only while
/// the function runs, such as that of a loop's result, is checked before the
/// copy, or is an error if the caller `needsSizesFirst`.
llvm::FailureOr<llvm::SmallVector<mlir::Value>>
writeResults(mlir::func::ReturnOp exit,
             llvm::ArrayRef<mlir::Value> destinations, bool needsSizesFirst);

} // namespace poolir

#endif // POOLIR_ABI_RESULTS_H
