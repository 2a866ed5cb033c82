//===- HostWork.h - Poolings that a host does better itself -----*- C++ -*-===//
//
// The ops around a pooling may be of any dialect, registered or not.
//
//===----------------------------------------------------------------------===//

#ifndef POOLIR_COMPILER_HOSTWORK_H
#define POOLIR_COMPILER_HOSTWORK_H

#include "mlir/IR/BuiltinOps.h"
#include "poolir/Dialect/Pool/IR/PoolOps.h"

namespace poolir {

/// The values of `module` that follow from constants alone. A host can compute
/// them once, ahead of time.
llvm::DenseSet<mlir::Value> findConstants(mlir::ModuleOp module);

/// Whether `op` takes a statistic of a normalization: it pools whole images,
/// and the result is spread over an array of the input's size again without
/// passing through a layer of weights. A host fuses such steps.
bool isNormalization(PoolingOp op);

/// Whether the prologue of `op` runs over the result of a matrix product or a
/// convolution. A host does that code on its way out of those, at no cost.
bool takesFromWeights(PoolingOp op);

} // namespace poolir

#endif // POOLIR_COMPILER_HOSTWORK_H
