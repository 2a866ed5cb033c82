//===- Lower.cpp - From one op and its plan to loops ----------------------===//

#include "Kernels/Lower.h"
#include "Analysis/Applicability.h"
#include "Kernels/Backward/Backward.h"
#include "Kernels/Forward/Forward.h"
#include "Kernels/Scalar.h"
#include "Kernels/Scan/Scan.h"

namespace poolir {

static void emitStrategy(Kernel &kernel) {
  if (kernel.problem.direction == Direction::Unpool)
    emitUnpool(kernel);
  else if (kernel.problem.foldsBorders())
    emitFolded(kernel, emitStrategy);
  else if (kernel.plan.strategy == Strategy::Scan)
    emitScan(kernel);
  else if (kernel.plan.strategy == Strategy::Scatter)
    emitScatter(kernel);
  else if (kernel.isForward())
    emitForward(kernel);
  else
    emitGather(kernel);
}

static void emitChecked(Emitter &b, PoolingOp op, const Problem &problem,
                        const Plan &plan, const Shape &shape) {
  if (plan.strategy == Strategy::Scalar)
    return emitScalar(b, op, problem, plan, shape);
  withUnitStrides(b, op, [&](const PoolOperands &operands) {
    Kernel kernel(b, problem, plan, shape, operands, op.getFusion());
    if (plan.planes)
      emitAcrossPlanes(kernel, emitStrategy);
    else
      emitStrategy(kernel);
  });
}

void emitKernel(Emitter &b, PoolingOp op, const Plan &plan) {
  Problem problem = Problem(op).under(plan);
  assert(isApplicable(problem, plan) && "the plan has been checked");
  b.roundsToBF16 = plan.nativeBF16;
  Shape shape(b, op, problem);
  if (!shape.isImpossible)
    emitChecked(b, op, problem, plan, shape);
}

} // namespace poolir
