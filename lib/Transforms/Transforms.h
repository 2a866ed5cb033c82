//===- Transforms.h - Rewrites from pool ops to pool ops --------*- C++ -*-===//

#ifndef POOLIR_TRANSFORMS_TRANSFORMS_H
#define POOLIR_TRANSFORMS_TRANSFORMS_H

#include "mlir/IR/PatternMatch.h"
#include "poolir/Dialect/Pool/IR/PoolOps.h"

namespace poolir {

/// Whether a gradient with indices will be scattered.
using ScatterTest = llvm::function_ref<bool(PoolingOp)>;

/// Replaces `op` by ops that are one kernel each, and returns them. That is
/// `op` itself if it already is one.
llvm::SmallVector<PoolingOp> decompose(mlir::RewriterBase &rewriter,
                                       PoolingOp op, ScatterTest isScattered);

/// The sizes of an op with many small planes.
struct SizeBounds {
  /// In a row of the image, and in a plane of it and of the pooled side
  /// together.
  int64_t mostColumns, mostPixels;
  int64_t leastPlanes;
};

/// The ops that run where the sizes are within some bounds, and where they are
/// not. One is null if that never happens.
struct SizeVersions {
  PoolingOp within, beyond;
};

/// Where only a run-time test can tell whether the sizes of `op` are within
/// `bounds`, replaces it by that test and a copy for each outcome.
SizeVersions splitBySize(mlir::RewriterBase &rewriter, PoolingOp op,
                         const SizeBounds &bounds);

/// Replaces the gradient of an adaptive average by forward ops, if they fill
/// the vectors better. Returns the ops that then stand there.
llvm::SmallVector<PoolingOp> swapAdaptiveGradient(mlir::RewriterBase &rewriter,
                                                  PoolingOp op);

/// Replaces a `pool.fused` by the plain op, which it returns, and a
/// `linalg.generic` for each body. Any other op is returned as it is.
PoolingOp unfuse(mlir::RewriterBase &rewriter, PoolingOp op);

/// Makes `op` write straight into the larger tensor that its result is inserted
/// into or concatenated to, if there is one.
void writeInPlace(mlir::RewriterBase &rewriter, PoolingOp op);

} // namespace poolir

#endif // POOLIR_TRANSFORMS_TRANSFORMS_H
