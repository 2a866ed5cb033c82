//===- Backward.h - Gradients and unpooling ---------------------*- C++ -*-===//

#ifndef POOLIR_CONVERSION_POOLTOAFFINE_BACKWARD_H
#define POOLIR_CONVERSION_POOLTOAFFINE_BACKWARD_H

#include "Conversion/PoolToAffine/Kernel.h"

namespace poolir {

/// Lowers a gradient op. It may first run a forward pass into a temporary, to
/// find the winners of max and min or the shares of lp.
void emitGradient(Emitter &b, const Problem &problem, PlanAttr plan,
                  const Shape &shape, const PoolOperands &operands);

/// Writes each element once, as the sum over the windows that hold it. For lp,
/// the pooled operand holds the windows' shares.
void emitGather(Kernel &kernel);

/// Zeroes the image, and adds each window's gradient at its index.
void emitScatter(const Kernel &kernel);

void emitUnpool(const Kernel &kernel);

} // namespace poolir

#endif // POOLIR_CONVERSION_POOLTOAFFINE_BACKWARD_H
