//===- Lower.h - From one op and its plan to loops --------------*- C++ -*-===//

#ifndef POOLIR_KERNELS_LOWER_H
#define POOLIR_KERNELS_LOWER_H

#include "Emit/Index.h"
#include "poolir/Dialect/Pool/IR/PoolOps.h"

namespace poolir {

/// Emits the run-time checks and the loops of `op`, which is one kernel on
/// memrefs, by a plan that applies to it.
void emitKernel(Emitter &b, PoolingOp op, const Plan &plan);

} // namespace poolir

#endif // POOLIR_KERNELS_LOWER_H
