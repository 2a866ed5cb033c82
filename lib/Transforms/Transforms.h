//===- Transforms.h - Rewrites from pool ops to pool ops --------*- C++ -*-===//

#ifndef POOLIR_TRANSFORMS_TRANSFORMS_H
#define POOLIR_TRANSFORMS_TRANSFORMS_H

#include "mlir/IR/PatternMatch.h"
#include "poolir/Dialect/Pool/IR/PoolOps.h"

namespace poolir {

/// Replaces `op` by ops that are one kernel each, and returns them. That is
/// `op` itself if it already is one.
llvm::SmallVector<PoolingOp> decompose(mlir::RewriterBase &rewriter,
                                       PoolingOp op);

/// Whether `op` is a gradient that must compute its forward op again.
bool needsForwardPass(PoolingOp op);

/// Replaces a `pool.fused` by the plain op, which it returns, and a
/// `linalg.generic` for each body. Any other op is returned as it is.
PoolingOp unfuse(mlir::RewriterBase &rewriter, PoolingOp op);

/// Makes `op` write straight into the larger tensor that its result is inserted
/// into or concatenated to, if there is one.
void writeInPlace(mlir::RewriterBase &rewriter, PoolingOp op);

} // namespace poolir

#endif // POOLIR_TRANSFORMS_TRANSFORMS_H
