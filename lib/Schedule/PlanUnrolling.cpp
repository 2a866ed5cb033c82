//===- PlanUnrolling.cpp - Which loops of a plan are written out ----------===//

#include "Schedule/Planner.h"

using namespace mlir;

namespace poolir {

/// The most steps of a row, and the most taps in them all, that are written
/// out. A longer row repays its loop, and more taps compile slowly.
constexpr int64_t kMaxUnrolledSteps = 5, kMaxUnrolledLoads = 200;
/// The most rows of the row buffer whose partials fit the registers together.
constexpr int64_t kMaxJointRows = 8;

static int64_t unrolledSteps(const Problem &problem, PlanAttr plan) {
  if (plan.getStrategy() == Strategy::Registers || plan.getColumns() > 1)
    return 1;
  int64_t loads = problem.maxTaps() * plan.getRows() *
                  (problem.prologueCost / kMaxUnrolledSteps + 1);
  return std::clamp<int64_t>(kMaxUnrolledLoads / loads, 1, kMaxUnrolledSteps);
}

PlanAttr withUnrolling(const Problem &problem, PlanAttr plan) {
  if (plan.getUnrolledSteps() || plan.getStrategy() == Strategy::Scalar)
    return plan;
  bool isForward = problem.direction == Direction::Forward;
  bool unrollsDepth =
      isForward && problem.spec.spatialRank == 3 &&
      slides(problem, plan.getStrategy()) &&
      problem.maxTaps(0) * problem.maxTaps(1) <= kMaxUnrolledTaps;
  // A step over packed pixels is short, so the rows share its overhead.
  bool joinsRows = isForward && plan.getStrategy() == Strategy::Buffered &&
                   plan.getLanes() == LaneAxis::Width && plan.getRows() > 1 &&
                   plan.getRows() <= kMaxJointRows;
  return PlanAttr::get(
      plan.getContext(), plan.getStrategy(), plan.getLanes(), plan.getWidth(),
      plan.getUnroll(), plan.getRows(), plan.getColumns(), plan.getTaps(),
      plan.getRowTile(), plan.getColumnTile(), plan.getChannelTile(),
      plan.getTaskBytes(), plan.getPrefetch(), plan.getStreaming(),
      plan.getOptimistic(), plan.getScalable(), plan.getNativeMax(),
      plan.getNativeF16(), plan.getPhases(), plan.getPartTaps(),
      unrolledSteps(problem, plan), plan.getUnrolledDepth() || unrollsDepth,
      plan.getJointRows() || joinsRows, plan.getMasked(), plan.getPlanes(),
      plan.getRun(), plan.getWidened(), plan.getMerged(), plan.getSparse(),
      plan.getLineFirst());
}

} // namespace poolir
