//===- PlanForward.cpp - The heuristics of forward pooling ----------------===//

#include "Schedule/Planner.h"

using namespace mlir;

namespace poolir {

/// Whether a good part of a row's windows are cut, and overlap much. The direct
/// strategy shares nothing between those.
static bool isMostlyBorder(const Planner &p) {
  int64_t outputs = p.problem.output.back(), overlap = p.overlap(p.last);
  return overlap >= 3 && p.problem.mayBeCut(p.last) && outputs > 0 &&
         outputs <= 5 * (overlap - 1) &&
         p.problem.spec.windows.back().stride == 1;
}

static SmallVector<Strategy> preferredStrategies(const Planner &p) {
  const Problem &problem = p.problem;
  int64_t outputs = problem.output.back(), taps = problem.maxTaps(p.last);
  if (outputs == 1)
    return {};
  bool slides = !problem.spec.isAdaptive(), isCut = problem.mayBeCut(p.last);
  Window window = slides ? problem.spec.windows.back() : Window();
  if (!p.packs) {
    bool isDeep = p.last == 2 && p.overlap(0) >= 3 && p.overlap(p.last) >= 3;
    if (slides && problem.maxTaps() <= 2 * kMaxUnrolledTaps &&
        window.kernel <= (problem.indexType ? 5 : 3) * window.stride &&
        (problem.indexType || !(isMostlyBorder(p) || isDeep)))
      return {Strategy::Direct};
    if (window.kernel > window.stride)
      return {Strategy::Buffered};
    return {};
  }

  SmallVector<Strategy> preferred;
  // Long windows that barely overlap fill the lanes by themselves.
  bool apart =
      slides ? window.stride > kMaxShuffledStride && window.stride * 2 > taps
             : taps != kMaxExtent;
  if (apart && taps * problem.inner >= 2 * p.width)
    preferred.push_back(Strategy::Window);
  // Out of the buffer, ties between indices cost twice as much to break. But on
  // short rows, the borders that take one pixel at a time outweigh the rest.
  bool isShort = outputs > 0 && outputs < 2 * p.width;
  if (problem.indexType ? problem.maxTaps() <= 9 && (!isShort || !isCut)
                        : !isCut && taps <= window.stride)
    preferred.push_back(Strategy::Direct);
  preferred.push_back(Strategy::Buffered);
  return preferred;
}

/// Cuts large global windows into parts if they are too few for threads to
/// share.
static void splitWindows(Planner &p) {
  constexpr int64_t kMostParts = 16;
  const Problem &problem = p.problem;
  int64_t taskBytes = p.taskBytes;
  if (problem.indexType || taskBytes == 0 || problem.inner < 1 ||
      llvm::count(problem.output, 1) != p.last + 1 ||
      ShapedType::isDynamicShape(problem.input))
    return;
  int64_t pixelBytes =
      problem.inner * problem.element.getIntOrFloatBitWidth() / 8;
  int64_t windows = problem.leastPooledBytes / pixelBytes *
                    ceilDiv(problem.inner, kMaxTileVectors * p.width);
  int64_t parts =
      std::min(problem.leastImageBytes / taskBytes / 2 * 2, kMostParts) /
      std::max<int64_t>(windows, 1);
  if (parts < 2)
    return;
  p.rowTile = ceilDiv(problem.maxTaps(), parts / 2 * 2);
  p.columnTile = 1;
}

static void planWindow(Planner &p) {
  const Problem &problem = p.problem;
  int64_t registers = problem.indexType ? 2 : 8;
  p.tileLongRows();
  splitWindows(p);
  if (p.lanes == LaneAxis::Taps) {
    if (problem.maxTaps() * problem.inner >= 32 * p.width)
      p.unroll = registers / 2;
    return;
  }
  p.unroll = p.channelUnroll(registers);
  p.channelTile = kMaxTileVectors * p.width;
  // A large window is read in the order of memory, all channels at once.
  if (problem.maxTaps() >= 32 && problem.inner > 0 && !problem.indexType) {
    p.taps = 4;
    p.unroll = std::min<int64_t>(p.unroll, 2);
  }
}

/// A group of windows shares most when it is about half as long as they are.
static int64_t sharedWindows(const Planner &p, unsigned axis, int64_t most) {
  int64_t group = std::min<int64_t>(
      most, llvm::bit_floor<uint64_t>(p.overlap(axis) / 2 + 1));
  return groupFor(p.problem.output[axis], group);
}

static void planDirect(Planner &p) {
  p.rows = sharedWindows(p, p.last - 1, 2);
  if (p.lanes == LaneAxis::Channels && p.overlap(p.last) >= 3)
    p.columns = sharedWindows(p, p.last, 2);
  // A smaller result may well be in a cache when the next layer reads it.
  const Problem &problem = p.problem;
  p.streaming = p.lanes == LaneAxis::Channels && p.columns == 1 &&
                !problem.indexType && p.canStreamPixels() &&
                problem.leastPooledBytes >= kUncachedBytes;
  p.tileLongRows();
}

/// Whether the rows of a step compete for the same sets of the first cache, and
/// would evict a line between the reads of its halves.
static bool rowsCollide(const Planner &p) {
  constexpr int64_t kWays = 8, kWayBytes = 4096;
  const Problem &problem = p.problem;
  int64_t input = problem.input.back();
  if (input < 0 || problem.inner < 0 || problem.indexType ||
      p.width * p.laneBytes >= kCacheLine)
    return false;
  int64_t rowBytes = input % kWayBytes * (problem.inner % kWayBytes) *
                     problem.element.getIntOrFloatBitWidth() / 8;
  int64_t sets = kWayBytes / std::gcd(rowBytes, kWayBytes);
  return p.rows - 1 + problem.maxTaps(p.last - 1) >= kWays * sets;
}

/// The windows along `axis` that a step takes, to share their work and
/// overhead.
static int64_t largeGroup(const Planner &p, unsigned axis) {
  int64_t size = p.problem.output[axis];
  int64_t group = std::max<int64_t>(sharedWindows(p, axis, 8), 4);
  if (p.overlap(axis) >= 24 && !p.problem.indexType)
    group = 12;
  // Strided windows read many rows or columns at once as it is.
  bool isShort =
      p.lanes == LaneAxis::Width && p.problem.input.back() <= 4 * p.width;
  return p.problem.spec.windows[axis].stride == 1 || isShort
             ? evenGroup(size, group)
             : groupFor(size, group);
}

static int64_t bufferedRows(const Planner &p) {
  const Problem &problem = p.problem;
  unsigned axis = p.last - 1;
  if (!allowsSharing(problem, axis))
    return 1;
  int64_t input = problem.input.back(), overlap = p.overlap(axis);
  // More rows share the overhead of short ones. But long rows stream best a few
  // at a time, the more so if they come from memory.
  if (p.lanes == LaneAxis::Width && input > 8 * p.width / problem.inner) {
    if (overlap < 3)
      return problem.spec.windows[axis].stride == 1 ? overlap : 1;
    if (p.isUncached() && !p.streaming && overlap < 12)
      return overlap == 3 ? 1 : 2;
  }
  if (input < 0 && overlap < 3)
    return sharedWindows(p, axis, 2);
  return largeGroup(p, axis);
}

static void planBuffered(Planner &p) {
  const Problem &problem = p.problem;
  unsigned last = p.last;
  p.streaming = p.lanes == LaneAxis::Width && !problem.indexType &&
                problem.leastPooledBytes * 2 > problem.leastImageBytes &&
                p.canStreamRows(problem.output.back());
  p.rows = bufferedRows(p);
  if (p.lanes == LaneAxis::Channels && p.overlap(last) >= 3)
    p.columns = largeGroup(p, last);
  if (problem.maxTaps(last - 1) > kMaxUnrolledTaps)
    p.unroll = problem.indexType ? 1 : 4;
  else if (rowsCollide(p))
    p.unroll = p.rows > 8 ? 4 : 2;

  // Lanes shift cheaply within 128 bits.
  int64_t taps = problem.maxTaps(last), phases = 16 / p.laneBytes;
  if (p.lanes == LaneAxis::Width && allowsPhases(problem) && taps > phases)
    p.taps = phases;
  int64_t span = 1, stride = 1;
  if (!problem.spec.isAdaptive()) {
    span = problem.spec.windows.back().span();
    stride = problem.spec.windows.back().stride;
  } else if (taps != kMaxExtent) {
    span = stride = taps;
  }
  int64_t copies = problem.indexType ? 2 : 1;
  p.tileForBuffer(problem.output.back(), span, stride,
                  p.rows * copies * p.laneBytes);
  // With a single group of rows, tasks share pixels, which only large ones
  // repay.
  if (p.lanes == LaneAxis::Channels && p.rows == problem.output[last - 1] &&
      p.taskBytes > 1)
    p.taskBytes *= 4;
}

/// Several short rows read side by side defeat the hardware's prefetcher.
static bool wantsPrefetch(const Planner &p) {
  const Problem &problem = p.problem;
  bool slides =
      (p.strategy == Strategy::Direct || p.strategy == Strategy::Buffered) &&
      !problem.spec.isAdaptive();
  bool isNarrow =
      allowsPacking(problem) &&
      problem.inner * problem.element.getIntOrFloatBitWidth() < 8 * kCacheLine;
  // Packed rows have enough work to hide the last cache's latency.
  int64_t least =
      p.lanes == LaneAxis::Width ? int64_t(8) << 20 : int64_t(1) << 19;
  return slides && isNarrow && problem.output.back() <= p.columnTile &&
         (problem.input.back() < 0 ||
          problem.leastImageBytes + problem.leastPooledBytes >= least);
}

void planForward(Planner &p) {
  const Problem &problem = p.problem;
  p.choose(preferredStrategies(p));
  if (p.strategy == Strategy::Window)
    planWindow(p);
  else if (p.strategy == Strategy::Direct)
    planDirect(p);
  else if (p.strategy == Strategy::Buffered)
    planBuffered(p);
  // Watching for NaN costs by the load, and propagating it by the combination.
  p.optimistic = allowsOptimism(problem) && !p.scheduler.target.hasNativeMax &&
                 !problem.indexType && p.rows > 1 && p.overlap(p.last) >= 3 &&
                 problem.maxTaps() ==
                     problem.maxTaps(p.last) * problem.maxTaps(p.last - 1);
  if (wantsPrefetch(p))
    p.prefetch = 8192 * 8 / problem.element.getIntOrFloatBitWidth();
}

} // namespace poolir
