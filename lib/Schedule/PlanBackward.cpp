//===- PlanBackward.cpp - The heuristics of gradients ---------------------===//

#include "Schedule/Planner.h"

using namespace mlir;

namespace poolir {

/// Whether some cells of a row lack a window.
static bool hasBorders(const Problem &problem) {
  const Window &window = problem.spec.windows.back();
  return window.span() != window.stride ||
         problem.mayBeCut(problem.spec.spatialRank - 1);
}

/// Streaming stores need rows of whole, aligned cells.
static bool canStream(const Planner &p, bool packs) {
  const Problem &problem = p.problem;
  int64_t size = problem.input.back();
  if (!packs)
    return p.canStreamPixels();
  return p.canStreamRows(size) &&
         (problem.output.back() == 1 ||
          size % problem.spec.windows.back().stride == 0);
}

/// A gather takes a vector step for each tap of a window, and a scatter a few
/// scalar ones for each lane. Packed rows leave lanes idle, short ones most.
static int64_t mostGatheredTaps(const Planner &p) {
  int64_t outputs = p.problem.output.back();
  bool isStrided = p.problem.spec.windows.back().stride > 1;
  if (!p.packs)
    return (isStrided || p.last == 2 ? 4 : 3) * p.width;
  bool isShort = isStrided && outputs > 0 && outputs < p.width;
  return (isShort ? 1 : 2) * p.width + 1;
}

static bool wantsBuffer(const Planner &p) {
  const Problem &problem = p.problem;
  const Window &window = problem.spec.windows.back();
  int64_t covers = ceilDiv(window.span(), window.stride);
  // It adds averages one axis at a time, and frees registers for a deep max.
  if (!p.packs)
    return problem.spec.selects() ? p.last == 2 && covers > 2 : covers > 3;
  if (!problem.spec.selects() && covers > 2)
    return true;
  // It has no borders, which break a stream, and are scalar at unknown sizes.
  bool isLong = window.span() - window.stride > 1 || window.stride == 1;
  return hasBorders(problem) &&
         (canStream(p, true) || (problem.input.back() < 0 && isLong));
}

static SmallVector<Strategy> preferredStrategies(const Planner &p) {
  const Problem &problem = p.problem;
  if (problem.direction == Direction::Unpool || problem.spec.isAdaptive() ||
      problem.output.back() == 1)
    return {Strategy::Scatter};

  const Window &window = problem.spec.windows.back();
  SmallVector<Strategy> preferred;
  if (problem.maxTaps() > mostGatheredTaps(p) ||
      window.stride > kMaxShuffledStride)
    preferred.push_back(Strategy::Scatter);
  if (wantsBuffer(p))
    preferred.push_back(Strategy::Buffered);
  preferred.push_back(Strategy::Direct);
  return preferred;
}

static void planScatter(Planner &p) {
  // Rows should stay in the cache from their zeroing to their last addition.
  int64_t inner = p.likelyInner();
  if (p.lanes == LaneAxis::Channels)
    inner = p.channelTile = std::min(inner, 64 * p.width);
  int64_t rowBytes = inner * p.laneBytes;
  for (int64_t size : ArrayRef(p.problem.input).drop_front())
    rowBytes = std::min(rowBytes * (size > 0 ? size : 64), kMaxExtent);
  p.rowTile = std::min(std::max(p.scheduler.scratchBytes * 8 / rowBytes,
                                4 * p.problem.maxTaps(0)),
                       kMaxExtent);
}

/// Whole cells of rows have a fixed pattern of taps, and share their loads.
static int64_t rowsPerStep(const Planner &p) {
  const Problem &problem = p.problem;
  unsigned axis = p.last - 1;
  const Window &window = problem.spec.windows[axis];
  int64_t size = problem.input[axis], stride = window.stride;
  bool alongChannels = p.lanes == LaneAxis::Channels;
  // Streaming stores should fill one cache line before they start many others.
  if (!allowsSharing(problem, axis) || stride > kMaxShuffledStride ||
      (alongChannels && p.streaming))
    return 1;
  // Several rows write out every tap that the buffer does not add for them.
  if (problem.maxTaps() > 2 * kMaxUnrolledTaps &&
      (problem.spec.selects() || p.strategy == Strategy::Direct))
    return 1;
  // The shares of a max soon fill the registers; short rows need company more.
  bool isCrowded =
      problem.spec.selects() &&
      (problem.maxTaps() > 16 ||
       (p.strategy == Strategy::Buffered && (size < 0 || size > 8)));
  int64_t rows =
      isCrowded || (window.span() <= stride && p.strategy == Strategy::Direct)
          ? 2
          : 4;
  if (stride == 1 && rows == 4 && !alongChannels)
    return evenGroup(size, rows);
  return stride * groupFor(size > 0 ? ceilDiv(size, stride) : size,
                           std::max<int64_t>(rows / stride, 1));
}

void planBackward(Planner &p) {
  const Problem &problem = p.problem;
  p.choose(preferredStrategies(p));
  if (p.strategy == Strategy::Scalar)
    return;
  if (p.strategy == Strategy::Scatter)
    return planScatter(p);
  p.tileLongRows();
  bool packs = p.lanes != LaneAxis::Channels;
  if (p.strategy == Strategy::Window) {
    p.streaming = (!packs || problem.output.back() == 1) && canStream(p, packs);
    if (!p.streaming)
      p.unroll = packs ? 4 : p.channelUnroll(4);
    return;
  }

  const Window &window = problem.spec.windows.back();
  p.streaming =
      canStream(p, packs) &&
      (p.strategy == Strategy::Direct ? !packs || !hasBorders(problem) : packs);
  p.rows = rowsPerStep(p);
  if (!packs && window.stride == 1 && !problem.spec.selects() && !p.streaming)
    p.columns = 2;
  if (p.strategy == Strategy::Buffered) {
    int64_t shares = problem.spec.selects() ? window.kernel : 1;
    p.tileForBuffer(problem.output.back(),
                    ceilDiv(window.span(), window.stride) + 1, 1,
                    p.rows * shares * p.laneBytes);
    p.columnTile *= window.stride;
  }
}

} // namespace poolir
