//===- Gradient.cpp - The passes of a gradient op -------------------------===//

#include "Conversion/PoolToAffine/Backward.h"
#include "Conversion/PoolToAffine/Forward.h"
#include "Emit/Derivative.h"
#include "Emit/Elements.h"
#include "Schedule/Schedule.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace poolir {

/// With stride 1 and one divisor for all windows, the gradient of an average is
/// an average of the output gradient, with the pads mirrored.
static bool emitAsForward(Emitter &b, const Problem &problem, PlanAttr plan,
                          const Shape &shape, const PoolOperands &operands) {
  const PoolSpec &spec = problem.spec;
  if (spec.kind != Kind::Avg || spec.isAdaptive() ||
      shape.axes.back().isWhole())
    return false;
  Problem mirrored = problem;
  Shape transposed = shape;
  for (auto [axis, window] :
       llvm::zip(transposed.axes, mirrored.spec.windows)) {
    int64_t reach = window.span() - 1;
    if (window.stride != 1 || !axis.padBegin.isConstant() ||
        std::max(axis.padBegin.high(), axis.padEnd.high()) > reach ||
        (spec.divisor.taps && !axis.isCountUniform(*spec.divisor.taps)))
      return false;
    window = {window.kernel, 1, window.dilation, reach - axis.padBegin.low(),
              reach - axis.padEnd.low()};
    axis = Axis(window, axis.output, axis.input);
  }
  mirrored.direction = Direction::Forward;
  std::swap(mirrored.input, mirrored.output);
  mirrored.spec.emptyValue = {};
  if (spec.divisor.taps)
    mirrored.spec.divisor = {TapCount::Kernel};
  Kernel kernel(b, mirrored, replan(plan, problem, mirrored), transposed,
                {operands.pooled, operands.image});
  emitForward(kernel);
  return true;
}

/// Stores the share of each lp window in the kernel's `indices` operand.
static void emitShares(Kernel &kernel) {
  Emitter &b = kernel.b;
  Reduction reduction(b, kernel.problem, kernel.plan, /*withIndices=*/false);
  forEachWindow(
      kernel, reduction,
      [&](const WindowPlace &place, const Partial &partial,
          const WindowCounts &counts) {
        Value gradient =
            load(b, place.lanes, kernel.pooled.flat, place.in(kernel.pooled));
        store(b, place.lanes,
              windowShare(reduction,
                          widenFloat(b, gradient, reduction.nativeF16), counts,
                          partial.value),
              kernel.indices.flat, place.in(kernel.indices));
      });
}

void emitGradient(Emitter &b, const Problem &problem, PlanAttr plan,
                  const Shape &shape, const PoolOperands &operands) {
  if (emitAsForward(b, problem, plan, shape, operands))
    return;
  Problem saved = problem;
  Shape weighed = shape;
  PoolOperands roles = operands;
  bool searches = problem.spec.selects() && !operands.indices;
  if (searches) {
    bool isCompact = !problem.spec.isAdaptive() && problem.maxTaps() <= 255;
    saved.indexType = b.getIntegerType(isCompact ? 8 : 32);
    saved.spec.indexEncoding = problem.spec.isAdaptive()
                                   ? IndexEncoding::Plane
                                   : IndexEncoding::Window;
    weighed.weighAxes(saved.spec.indexEncoding);
  }

  Value temporary;
  if (searches || problem.spec.kind == Kind::Lp) {
    temporary = memref::AllocOp::create(
        b, memref::getMixedSizes(b, b.getLoc(), operands.pooled),
        searches ? saved.indexType : problem.accumulator());
    Problem forward = saved;
    forward.direction = Direction::Forward;
    Kernel kernel(
        b, forward, replan(plan, problem, forward), weighed,
        {operands.savedInput, searches ? Value() : operands.pooled, temporary});
    searches ? emitForward(kernel) : emitShares(kernel);
    (searches ? roles.indices : roles.pooled) = temporary;
  }

  Kernel kernel(b, saved, plan, weighed, roles);
  if (plan.getStrategy() == Strategy::Scatter)
    emitScatter(kernel);
  else
    emitGather(kernel);
  if (temporary)
    memref::DeallocOp::create(b, temporary);
}

} // namespace poolir
