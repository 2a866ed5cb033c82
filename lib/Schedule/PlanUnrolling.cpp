//===- PlanUnrolling.cpp - Which loops of a plan are written out ----------===//

#include "Schedule/Planner.h"

using namespace mlir;

namespace poolir {

/// The most steps of a row, and the most taps in them all, that are written
/// out. A longer row repays its loop, and more taps compile slowly.
constexpr int64_t kMaxUnrolledSteps = 5, kMaxUnrolledLoads = 200;
/// The most rows of the row buffer whose partials fit the registers together.
constexpr int64_t kMaxJointRows = 8;

static int64_t unrolledSteps(const Problem &problem, Plan plan) {
  if (plan.strategy == Strategy::Registers || plan.columns > 1)
    return 1;
  int64_t loads = problem.maxTaps() * plan.rows *
                  (problem.prologueCost / kMaxUnrolledSteps + 1);
  return std::clamp<int64_t>(kMaxUnrolledLoads / loads, 1, kMaxUnrolledSteps);
}

Plan withUnrolling(const Problem &problem, Plan plan) {
  if (plan.strategy == Strategy::Scalar)
    return plan;
  bool isForward = problem.direction == Direction::Forward;
  bool unrollsDepth =
      isForward && problem.spec.spatialRank == 3 &&
      slides(problem, plan.strategy) &&
      problem.maxTaps(0) * problem.maxTaps(1) <= kMaxUnrolledTaps;
  // A step over packed pixels is short, so the rows share its overhead.
  bool joinsRows = isForward && plan.strategy == Strategy::Buffered &&
                   plan.lanes == LaneAxis::Width && plan.rows > 1 &&
                   plan.rows <= kMaxJointRows;
  plan.unrolledSteps = unrolledSteps(problem, plan);
  plan.unrolledDepth = unrollsDepth;
  plan.jointRows = joinsRows;
  return plan;
}

} // namespace poolir
