//===- RaiseToAffine.h - Making a scalar nest purely affine -----*- C++ -*-===//

#ifndef POOLIR_KERNELS_RAISETOAFFINE_H
#define POOLIR_KERNELS_RAISETOAFFINE_H

#include "mlir/IR/PatternMatch.h"

namespace poolir {

/// Gives each loop, load and store in `ops` its affine form, if it has one.
void raiseToAffine(mlir::RewriterBase &rewriter,
                   llvm::ArrayRef<mlir::Operation *> ops);

} // namespace poolir

#endif // POOLIR_KERNELS_RAISETOAFFINE_H
