//===- PlanPlanes.cpp - When to transpose narrow planes -------------------===//

#include "Schedule/Planner.h"

using namespace mlir;

bool poolir::wantsPlanes(const Planner &p) {
  const Problem &problem = p.problem;
  // The transposed planes must stay in the second cache.
  if (p.scheduler.forced || !allowsPlanes(problem, p.width))
    return false;
  Problem transposed = problem.acrossPlanes(p.width);
  if (transposed.leastImageBytes + transposed.leastPooledBytes >
      p.machine.caches.secondBytes)
    return false;
  // One window fills the lanes with its own taps, if it has enough.
  if (llvm::all_of(problem.output, [](int64_t size) { return size == 1; }))
    return problem.maxTaps() < 2 * p.width;
  // Adaptive windows differ from lane to lane, so along a row each tap gathers.
  if (problem.spec.isAdaptive())
    return problem.maxTaps(p.last) < p.width;
  // Most of a scan's short line would be padding.
  if (wantsScan(p))
    return problem.input.back() < 4 * p.width;
  return problem.output.back() < p.width;
}
