//===- Chains.h - A bound on the tensors that share a buffer ----*- C++ -*-===//
//
// One-shot bufferization compares each read of a buffer with each write, once
// for each op. Its time is thus cubic in the length of a chain of ops that work
// in place, so long chains are cut into short ones.
//
//===----------------------------------------------------------------------===//

#ifndef POOLIR_PIPELINES_CHAINS_H
#define POOLIR_PIPELINES_CHAINS_H

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"

namespace poolir {

/// Gives a new destination to each op that would make a chain too long, and
/// spreads the readers of an input over several tensors. Returns the
/// destinations that start as a copy of the old one.
llvm::SmallVector<mlir::bufferization::AllocTensorOp>
cutChains(mlir::Operation *scope);

/// Lets each copy take over the buffer of its source, if nothing uses that
/// later. Call it last, since bufferization will not know that the two share a
/// buffer.
void takeOverBuffers(llvm::ArrayRef<mlir::bufferization::AllocTensorOp> copies);

} // namespace poolir

#endif // POOLIR_PIPELINES_CHAINS_H
