//===- Plan.cpp - How to carry out a reduction ----------------------------===//

#include "Plan.h"

#include <numeric>

using namespace poolir;
using namespace poolir::rt;

/// Up to this many links per target, one pass beats one for each axis.
constexpr int64_t kMaxDirectLinks = 9;
/// Following a key costs as much as comparing it this often, for each axis.
constexpr int64_t kComparisonsPerAxis = 10;
/// The longest sum along one axis that single precision keeps accurate.
constexpr int64_t kMaxShortSum = 64;
/// A contiguous run this long pays for the scalar borders beside it.
constexpr int64_t kLongRun = 256;
/// Packing holds whole windows, so huge ones are left where they are.
constexpr int64_t kMaxPackedLinks = int64_t(1) << 16;
/// Operands that together reach this size do not stay in the last cache, which
/// also holds the neighbouring layers' and the other cores' data.
constexpr int64_t kUncachedBytes = int64_t(12) << 20;
/// The widest window whose gradient runs along the rows.
constexpr int64_t kMaxRowSpan = 16;

/// Whether the layout, as it is, keeps vector lanes busy.
static bool fillsVectors(const Plan &plan) {
  const AxisMap &width = plan.maps[kAxes - 1];
  // The run from a row's middle is half of the whole.
  return plan.problem->inner >= kMaxLanes / 2 ||
         (width.period == 1 && width.shift == 1 && width.labelShift == 0 &&
          width.at(width.targets / 2).run >= kLongRun / 2);
}

/// A scatter has 32-bit offsets, and cannot tell whether a plane index lies
/// between dilated taps.
static bool canScatter(const Plan &plan) {
  const Problem &problem = *plan.problem;
  for (const Axis &axis : problem.axes)
    if (axis.window.dilation > 1 && plan.labels == Labels::Plane)
      return false;
  return problem.inputPlane() * problem.inner <= kMaxExtent;
}

/// Whether a gradient of one channel is fastest with its lanes along the rows.
static bool suitsRows(const Plan &plan) {
  const Problem &problem = *plan.problem;
  // It also visits the windows that a small plane lacks.
  int64_t links = 1;
  for (const Axis &axis : problem.axes) {
    const Window &window = axis.window;
    if (axis.adaptive || window.span() > kMaxRowSpan)
      return false;
    links *= ceilDiv(window.kernel,
                     window.stride / std::gcd(window.stride, window.dilation));
  }
  int64_t mostLinks = plan.reduction == Reduction::Sum
                          ? kMaxDirectLinks
                          : kComparisonsPerAxis * problem.desc.rank;
  int64_t columns = problem.axes[kAxes - 1].input,
          stride = problem.axes[kAxes - 1].window.stride;
  if (links > mostLinks || stride > kMaxRowStride ||
      columns < kMaxLanes * stride)
    return false;
  // A group with many links repays packing if two lanes in five would be idle.
  int64_t lanes =
      ceilDiv(columns, kWidestLanes * stride) * kWidestLanes * stride;
  return links * stride < kMaxDirectLinks || problem.outer < kMaxLanes ||
         5 * columns > 3 * lanes;
}

/// Whether one window holds every input.
static bool isGlobal(const Plan &plan) {
  for (const Axis &axis : plan.problem->axes)
    if (axis.output > 1 || axis.taps(0, {0, axis.input}).size() < axis.input)
      return false;
  return true;
}

void rt::chooseStrategy(Plan &plan, Direction direction) {
  const Problem &problem = *plan.problem;
  int64_t links = 1, taps = 1;
  for (const AxisMap &map : plan.maps) {
    links *= map.maxCount;
    plan.longSums |= map.maxCount > kMaxShortSum;
  }
  for (const Axis &axis : problem.axes)
    taps *= axis.taps(axis.output / 2, {0, axis.input}).size();

  int64_t elements = problem.inputElements() + problem.outputElements();
  plan.streams = direction == Direction::Backward &&
                 elements >= kUncachedBytes / int64_t(sizeof(float));
  if (direction == Direction::Backward && problem.inner == 1) {
    plan.fills = plan.reduction == Reduction::Sum && isGlobal(plan);
    plan.alongRows = !plan.fills && suitsRows(plan);
    if (plan.fills || plan.alongRows)
      return;
  }

  bool narrow = !fillsVectors(plan);
  plan.packed =
      narrow && problem.outer >= kMaxLanes && links <= kMaxPackedLinks;
  if (plan.reduction != Reduction::Route)
    plan.separable = links > kMaxDirectLinks;
  else if (canScatter(plan))
    plan.scatter = (narrow && !plan.packed) ||
                   taps > kComparisonsPerAxis * problem.desc.rank;
}
