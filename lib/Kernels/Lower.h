//===- Lower.h - From one op and its plan to loops --------------*- C++ -*-===//

#ifndef POOLIR_KERNELS_LOWER_H
#define POOLIR_KERNELS_LOWER_H

#include "Emit/Index.h"
#include "poolir/Dialect/Pool/IR/PoolOps.h"

namespace poolir {

/// Replaces an op that is one kernel, and has a plan that applies to it.
void lowerKernel(RewriterBase &rewriter, PoolingOp op, bool checksPromises);

} // namespace poolir

#endif // POOLIR_KERNELS_LOWER_H
