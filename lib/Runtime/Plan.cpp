//===- Plan.cpp - How to carry out a reduction ----------------------------===//

#include "Plan.h"

#include <numeric>

using namespace poolir;
using namespace poolir::rt;

/// Up to this many links per target, one pass beats one for each axis.
constexpr int64_t kMaxDirectLinks = 9;
/// Following a key costs as much as comparing it this often, for each axis.
constexpr int64_t kComparisonsPerAxis = 10;
/// Looking up a key costs as much as comparing it this often in full vectors.
constexpr int64_t kComparisonsPerLookup = 4;
/// With AVX2 or AVX-512, a lookup pays only between these numbers of taps.
constexpr int64_t kLeastWideLookup = 16, kMostWideLookup = 30;
/// The longest sum along one axis that single precision keeps accurate.
constexpr int64_t kMaxShortSum = 64;
/// A contiguous run this long pays for the scalar borders beside it.
constexpr int64_t kLongRun = 256;
/// Packing holds whole windows, so huge ones are left where they are.
constexpr int64_t kMaxPackedLinks = int64_t(1) << 16;
/// Operands that together reach this size do not stay in the last cache, which
/// also holds the neighbouring layers' and the other cores' data.
constexpr int64_t kUncachedBytes = int64_t(12) << 20;
/// Copying a row pays if it serves this many rows of this many columns.
constexpr int64_t kLeastRepeats = 8, kLeastCopy = 32;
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

/// A lookup takes `window` indices, and has 32-bit distances in bytes.
static bool canLookUp(const Plan &plan) {
  const Problem &problem = *plan.problem;
  int64_t bits = 0;
  auto bytes = double(problem.inner * sizeof(float));
  for (const Axis &axis : problem.axes) {
    bits += axis.window.kernel;
    bytes *= double(axis.input + axis.window.span() - 1);
  }
  return plan.reduction == Reduction::Route && plan.labels == Labels::Tap &&
         problem.windowTaps() <= kMaxLookupTaps && bits <= kMaxLookupBits &&
         bytes <= UINT32_MAX;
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

/// Whether looking up a key beats comparing it for each of its window's taps.
static bool repaysLookup(const Plan &plan, int lanes) {
  const Problem &problem = *plan.problem;
  // Padding is not compared, and the first and last window hold most of it.
  double taps = 1;
  for (const Axis &axis : problem.axes) {
    auto padding = [&](int64_t index) {
      return axis.window.kernel - axis.taps(index, {0, axis.input}).size();
    };
    int64_t ends =
        padding(0) + (axis.output > 1 ? padding(axis.output - 1) : 0);
    taps *= double(axis.window.kernel) - double(ends) / double(axis.output);
  }
  if (lanes == kLeastLanes)
    return taps > (problem.inner < kMaxLanes ? 1 : kComparisonsPerLookup);
  // Wider vectors lose only on one channel. In larger windows, neighbours often
  // name the same tap, and each addition waits for the last.
  return problem.inner == 1 && taps > kLeastWideLookup &&
         taps <= kMostWideLookup && (lanes < kWidestLanes || !suitsRows(plan));
}

/// Whether an average's windows are tall enough, and its rows long enough, to
/// pay for working out one row of each window without vectors.
static bool repaysCopies(const Plan &plan) {
  const Axis &height = plan.problem->axes[1], &width = plan.problem->axes[2];
  return plan.reduction == Reduction::Sum && height.window.dilation == 1 &&
         height.extent(0).size() >= kLeastRepeats && width.input >= kLeastCopy;
}

/// Whether one window holds every input.
static bool isGlobal(const Plan &plan) {
  for (const Axis &axis : plan.problem->axes)
    if (axis.output > 1 || axis.taps(0, {0, axis.input}).size() < axis.input)
      return false;
  return true;
}

Range rt::sourcesOf(const Plan &plan, int axis, const Range &targets) {
  if (!plan.looksUp)
    return plan.maps[axis].sourcesOf(targets);
  const Axis &own = plan.problem->axes[axis];
  Range around = windowsAround(own.window, targets);
  int64_t begin = maxOf(around.begin, 0);
  return {begin, maxOf(begin, minOf(around.end, own.output))};
}

bool rt::suitsLookup(const Plan &plan, int lanes) {
  return canLookUp(plan) && repaysLookup(plan, lanes);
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
    plan.repeatsRows =
        !plan.fills && !plan.alongRows && links == 1 && repaysCopies(plan);
    if (plan.fills || plan.alongRows || plan.repeatsRows)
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
