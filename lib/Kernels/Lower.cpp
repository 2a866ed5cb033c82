//===- Lower.cpp - From one op and its plan to loops ----------------------===//

#include "Kernels/Lower.h"
#include "Analysis/Applicability.h"
#include "Emit/Tidy.h"
#include "Kernels/Backward/Backward.h"
#include "Kernels/Forward/Forward.h"
#include "Kernels/Scalar.h"
#include "Kernels/Scan/Scan.h"

namespace poolir {

static void emitStrategy(Kernel &kernel) {
  if (kernel.problem.direction == Direction::Unpool)
    emitUnpool(kernel);
  else if (kernel.plan.getStrategy() == Strategy::Scan)
    emitScan(kernel);
  else if (kernel.plan.getStrategy() == Strategy::Scatter)
    emitScatter(kernel);
  else if (kernel.isForward())
    emitForward(kernel);
  else
    emitGather(kernel);
}

static void emitKernel(Emitter &b, PoolingOp op, const Problem &problem,
                       const Shape &shape) {
  PlanAttr plan = op.getPlan();
  if (plan.getStrategy() == Strategy::Scalar)
    return emitScalar(b, op, problem, shape);
  withUnitStrides(b, op, [&](const PoolOperands &operands) {
    Kernel kernel(b, problem, plan, shape, operands, op.getFusion());
    if (plan.getPlanes())
      emitAcrossPlanes(kernel, emitStrategy);
    else
      emitStrategy(kernel);
  });
}

void lowerKernel(RewriterBase &rewriter, PoolingOp op, bool checksPromises) {
  PlanAttr plan = op.getPlan();
  Problem problem = Problem(op).under(plan);
  assert(isApplicable(problem, plan) && "the plan has been checked");
  Emitter b(op.getLoc(), op, rewriter.getListener());
  b.checksPromises = checksPromises;
  Operation *before = op->getPrevNode();
  Shape shape(b, op, problem);
  if (!shape.isImpossible)
    emitKernel(b, op, problem, shape);
  tidyEmitted(rewriter, before, op);
  rewriter.eraseOp(op);
}

} // namespace poolir
