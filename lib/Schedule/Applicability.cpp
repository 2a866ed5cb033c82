//===- Applicability.cpp - Which plans the lowering can follow ------------===//

#include "Schedule/Applicability.h"

using namespace mlir;
using namespace poolir;

/// The most elements of a pixel for which lanes may span several pixels.
constexpr int64_t kMaxPackedInner = 32;

bool poolir::allowsPacking(const Problem &problem) {
  return problem.denseRows && problem.inner >= 1 &&
         problem.inner <= kMaxPackedInner;
}

static bool isApplicableBackward(const Problem &problem, Strategy strategy) {
  if (problem.direction == Direction::Unpool)
    return strategy == Strategy::Scatter;
  // A scatter adds in the destination, so that must be the accumulator.
  if (strategy == Strategy::Scatter)
    return problem.spec.selects() && problem.element == problem.accumulator();
  if (strategy == Strategy::Window || problem.spec.isAdaptive())
    return strategy == Strategy::Window;
  const Window &last = problem.spec.windows.back();
  // The row buffer's first margin has a fixed size.
  if (strategy == Strategy::Buffered &&
      (last.isSame() ? ShapedType::isDynamic(problem.input.back())
                     : last.padBegin >= last.span()))
    return false;
  return last.stride <= kMaxShuffledStride && last.span() <= kMaxUnrolledTaps;
}

bool poolir::isApplicable(const Problem &problem, Strategy strategy,
                          LaneAxis lanes) {
  if (lanes != LaneAxis::Channels && !allowsPacking(problem))
    return false;
  bool slides = !problem.spec.isAdaptive();
  Window last = slides ? problem.spec.windows.back() : Window();
  if (problem.direction != Direction::Forward && strategy != Strategy::Scalar)
    return lanes != LaneAxis::Taps && isApplicableBackward(problem, strategy);
  switch (strategy) {
  case Strategy::Scalar:
    return lanes == LaneAxis::Channels;
  case Strategy::Window:
    return lanes == LaneAxis::Channels ||
           (lanes == LaneAxis::Taps && last.dilation == 1);
  case Strategy::Direct:
    return slides &&
           (lanes == LaneAxis::Channels ||
            (lanes == LaneAxis::Width && last.stride <= kMaxShuffledStride &&
             last.kernel <= kMaxUnrolledTaps));
  case Strategy::Buffered:
    // The row buffer holds the padding of a window, which must not be vast.
    return (lanes == LaneAxis::Width ||
            (lanes == LaneAxis::Channels && slides)) &&
           last.span() <= (1 << 14);
  case Strategy::Scatter:
    return false;
  }
  llvm_unreachable("unknown strategy");
}

bool poolir::allowsScalable(const Problem &problem) {
  if (problem.spec.kind == Kind::Lp)
    return problem.spec.p == 1 || problem.spec.p == 2;
  return isa<FloatType>(problem.element) || problem.exactQuotient();
}

bool poolir::allowsSharing(const Problem &problem, unsigned axis) {
  if (problem.direction == Direction::Unpool || problem.spec.isAdaptive())
    return false;
  const Window &window = problem.spec.windows[axis];
  if (problem.direction == Direction::Gradient)
    return window.span() <= kMaxUnrolledTaps;
  // Indices count from the first window of a group, and must not wrap.
  return window.kernel <= kMaxUnrolledTaps &&
         (!problem.indexType || (window.stride <= kMaxUnrolledTaps &&
                                 problem.maxTaps() <= (1 << 20)));
}

bool poolir::allowsOptimism(const Problem &problem) {
  return problem.direction == Direction::Forward && problem.spec.selects() &&
         problem.spec.nan == NanMode::Propagate &&
         isa<FloatType>(problem.accumulator());
}

bool poolir::allowsPhases(const Problem &problem) {
  return problem.direction == Direction::Forward && problem.inner == 1 &&
         !problem.spec.isAdaptive() && !problem.indexType &&
         problem.spec.windows.back().stride == 1 &&
         problem.spec.windows.back().dilation == 1;
}

bool poolir::isApplicable(const Problem &problem, PlanAttr plan) {
  unsigned last = problem.spec.spatialRank - 1;
  bool shares = plan.getStrategy() == Strategy::Direct ||
                plan.getStrategy() == Strategy::Buffered;
  return isApplicable(problem, plan.getStrategy(), plan.getLanes()) &&
         (plan.getRows() == 1 ||
          (shares && allowsSharing(problem, last - 1))) &&
         (plan.getColumns() == 1 || (shares && allowsSharing(problem, last))) &&
         (plan.getTaps() == 1 || plan.getStrategy() == Strategy::Window ||
          (plan.getStrategy() == Strategy::Buffered &&
           plan.getLanes() == LaneAxis::Width && allowsPhases(problem) &&
           llvm::isPowerOf2_64(plan.getTaps()) &&
           plan.getTaps() <= problem.maxTaps(last))) &&
         (!plan.getOptimistic() ||
          (allowsOptimism(problem) && !plan.getScalable())) &&
         (!plan.getScalable() || allowsScalable(problem)) &&
         (plan.getStrategy() != Strategy::Buffered ||
          (plan.getColumnTile() &&
           (plan.getLanes() == LaneAxis::Width || plan.getChannelTile())));
}
