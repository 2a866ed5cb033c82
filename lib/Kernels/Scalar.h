//===- Scalar.h - The scalar strategy ---------------------------*- C++ -*-===//

#ifndef POOLIR_KERNELS_SCALAR_H
#define POOLIR_KERNELS_SCALAR_H

#include "Emit/Axis.h"

namespace poolir {

/// Lowers any op to one loop for each dimension of its destination.
void emitScalar(Emitter &b, PoolingOp op, const Problem &problem,
                const Plan &plan, const Shape &shape);

} // namespace poolir

#endif // POOLIR_KERNELS_SCALAR_H
