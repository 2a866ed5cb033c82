//===- Schedule.cpp - The heuristics --------------------------------------===//
//
// docs/architecture.md describes the strategies. Every choice here follows from
// general properties: overlap, the vector width and the size of the L1 cache.
//
//===----------------------------------------------------------------------===//

#include "Schedule/Schedule.h"
#include "Schedule/Applicability.h"

using namespace mlir;
using namespace poolir;

/// Inputs below this size are likely to be in some cache.
constexpr int64_t kCachedBytes = int64_t(8) << 20;
/// Rows longer than this many elements are split, so that threads share them.
constexpr int64_t kMaxRowElements = int64_t(1) << 15;

/// Of the powers of two up to `most`, the largest whose groups cover `size`
/// with little work done twice.
static int64_t groupFor(int64_t size, int64_t most) {
  if (ShapedType::isDynamic(size))
    return most;
  int64_t group = most;
  while (group > 1 && ceilDiv(size, group) * group * 5 > size * 6)
    group /= 2;
  return group;
}

static int64_t bytesPerLane(const Problem &problem) {
  return std::max<int64_t>(problem.accumulator().getIntOrFloatBitWidth() / 8,
                           problem.indexType ? 4 : 1);
}

namespace {
/// A plan in the making.
struct Planner {
  Planner(const Scheduler &scheduler, const Problem &problem)
      : scheduler(scheduler), problem(problem),
        last(problem.spec.spatialRank - 1), laneBytes(bytesPerLane(problem)),
        width(scheduler.target.vectorBits / 8 / laneBytes) {}

  void chooseStrategy();
  void chooseSteps();
  void chooseTiles();

  /// How many windows hold one input along `axis`, if they can share its work.
  int64_t overlap(unsigned axis) const {
    if (!allowsSharing(problem, axis))
      return 1;
    const Window &window = problem.spec.windows[axis];
    return window.stride % window.dilation
               ? 1
               : ceilDiv(window.span(), window.stride);
  }
  /// Whether a good part of a row's windows are cut, and overlap much. The
  /// direct strategy shares nothing between those.
  bool isMostlyBorder() const {
    int64_t outputs = problem.output.back();
    return overlap(last) >= 3 && problem.mayBeCut(last) && outputs > 0 &&
           outputs <= 10 * (overlap(last) - 1);
  }
  /// Several short rows read side by side defeat the hardware's prefetcher,
  /// which matters once they come from memory.
  int64_t prefetch() const {
    bool helps = lanes == LaneAxis::Width &&
                 problem.direction == Direction::Forward &&
                 problem.leastImageBytes >= kCachedBytes;
    return helps ? 4096 * 8 / problem.element.getIntOrFloatBitWidth() : 0;
  }
  /// The vectors that the channels fill.
  int64_t channelVectors() const {
    return ShapedType::isDynamic(problem.inner) ? problem.inner
                                                : ceilDiv(problem.inner, width);
  }

  const Scheduler &scheduler;
  const Problem &problem;
  unsigned last;
  int64_t laneBytes, width;
  Strategy strategy = Strategy::Window;
  LaneAxis lanes = LaneAxis::Channels;
  int64_t unroll = 1, rows = 1, columns = 1, columnTile = 0, channelTile = 0;
};
} // namespace

void Planner::chooseStrategy() {
  int64_t inner = problem.inner, outputs = problem.output.back();
  bool fewChannels = inner > 0 && inner < width &&
                     (inner == 3 || llvm::isPowerOf2_64(inner)) &&
                     allowsPacking(problem);
  bool slides = !problem.spec.isAdaptive();
  Window window = slides ? problem.spec.windows.back() : Window();
  int64_t taps = problem.maxTaps(last);

  // On short rows, the borders that take one pixel at a time outweigh the rest.
  bool isShort = outputs > 0 && outputs < 2 * width;

  SmallVector<Strategy> preferred;
  if (scheduler.forced)
    preferred.push_back(*scheduler.forced);
  if (problem.direction != Direction::Forward) {
    // Gathering compares an element with every window around it.
    int64_t covers = 1;
    for (const Window &each : problem.spec.windows)
      covers = std::min(covers * ceilDiv(each.span(), each.stride), kMaxExtent);
    if (problem.direction == Direction::Unpool || !slides || outputs == 1 ||
        covers > 2 * width || (fewChannels && covers > 1 && isShort) ||
        window.stride > kMaxShuffledStride)
      preferred.push_back(Strategy::Scatter);
    if (outputs != 1)
      preferred.push_back(Strategy::Direct);
  } else if (outputs == 1) {
    preferred.push_back(Strategy::Window);
  } else if (fewChannels) {
    // Long windows that barely overlap fill the lanes by themselves.
    bool apart =
        slides ? window.stride > kMaxShuffledStride && window.stride * 2 > taps
               : taps != kMaxExtent;
    if (apart && taps * inner >= 2 * width)
      preferred.push_back(Strategy::Window);
    // Out of the buffer, ties between indices cost twice as much to break.
    if (problem.indexType
            ? problem.maxTaps() <= 9 && (!isShort || !problem.mayBeCut(last))
            : !problem.mayBeCut(last) && taps <= window.stride)
      preferred.push_back(Strategy::Direct);
    preferred.push_back(Strategy::Buffered);
  } else if (slides && problem.maxTaps() <= 2 * kMaxUnrolledTaps &&
             window.kernel <= (problem.indexType ? 5 : 3) * window.stride &&
             !isMostlyBorder()) {
    preferred.push_back(Strategy::Direct);
  } else if (window.kernel > window.stride) {
    preferred.push_back(Strategy::Buffered);
  }
  preferred.push_back(Strategy::Window);

  for (Strategy each : preferred) {
    strategy = each;
    if (each == Strategy::Scalar || !fewChannels)
      lanes = LaneAxis::Channels;
    else
      lanes =
          each == Strategy::Window && problem.direction == Direction::Forward
              ? LaneAxis::Taps
              : LaneAxis::Width;
    if (isApplicable(problem, strategy, lanes))
      return;
  }
  lanes = LaneAxis::Channels;
}

void Planner::chooseSteps() {
  if (problem.direction != Direction::Forward)
    return;
  int64_t registers = problem.indexType ? 2 : 8;
  if (strategy == Strategy::Window) {
    if (lanes == LaneAxis::Channels)
      unroll = groupFor(channelVectors(), registers);
    else if (problem.maxTaps() * problem.inner >= 32 * width)
      unroll = registers / 2;
    return;
  }
  // A group of windows shares most when it is about half as long as they are.
  auto shared = [&](unsigned axis, int64_t most) {
    int64_t group = std::min<int64_t>(
        most, llvm::bit_floor<uint64_t>(overlap(axis) / 2 + 1));
    return groupFor(problem.output[axis], group);
  };
  bool isDirect = strategy == Strategy::Direct;
  rows = shared(last - 1, isDirect ? 2 : 8);
  if (lanes == LaneAxis::Channels && overlap(last) >= 3)
    columns = shared(last, isDirect ? 2 : 8);
  if (!isDirect && allowsSharing(problem, last - 1)) {
    // More rows share the overhead of short ones. But long rows that overlap
    // little stream best one at a time.
    int64_t input = problem.input.back();
    bool isLong = lanes == LaneAxis::Width && input > 8 * width / problem.inner;
    if (overlap(last - 1) >= 3 || (input > 0 && !isLong))
      rows = std::max(rows, groupFor(problem.output[last - 1], 4));
    else if (isLong)
      rows = 1;
    if (columns > 1)
      columns = std::max(columns, groupFor(problem.output[last], 4));
  }
  if (!isDirect && problem.maxTaps(last - 1) > kMaxUnrolledTaps)
    unroll = registers / 2;
}

void Planner::chooseTiles() {
  bool alongChannels = lanes == LaneAxis::Channels;
  int64_t inner = ShapedType::isDynamic(problem.inner)
                      ? 16 * width
                      : std::max<int64_t>(problem.inner, 1);
  if (strategy == Strategy::Scatter) {
    // Rows should stay in the cache from their zeroing to their last addition.
    if (alongChannels)
      inner = channelTile = std::min(inner, 16 * width);
    int64_t rowBytes = inner * laneBytes;
    for (int64_t size : ArrayRef(problem.input).drop_front())
      rowBytes = std::min(rowBytes * (size > 0 ? size : 64), kMaxExtent);
    columnTile = std::min(
        std::max(scheduler.scratchBytes * 8 / rowBytes, 4 * problem.maxTaps(0)),
        kMaxExtent);
    return;
  }
  if (strategy != Strategy::Buffered) {
    columnTile = std::max<int64_t>(kMaxRowElements / inner, 64);
    if (strategy == Strategy::Window && alongChannels)
      channelTile = 32 * width;
    return;
  }

  int64_t elements =
      scheduler.scratchBytes / rows / (laneBytes * (problem.indexType ? 2 : 1));
  int64_t span = 1, stride = 1;
  if (!problem.spec.isAdaptive()) {
    span = problem.spec.windows.back().span();
    stride = problem.spec.windows.back().stride;
  } else if (problem.maxTaps(last) != kMaxExtent) {
    span = stride = problem.maxTaps(last);
  }
  // Neighbouring tiles both reduce the columns that they share, so a tile
  // should be several windows long. Fewer channels make room for that.
  int64_t least = pixelsPerVector(width, inner) * 2;
  if (alongChannels) {
    int64_t wanted = std::max(4 * span / stride, 2 * columns);
    if (ShapedType::isStatic(problem.output.back()))
      wanted = std::min(wanted, problem.output.back());
    int64_t fitting = 2 * elements / ((wanted - 1) * stride + span);
    inner = channelTile = std::min(
        inner, std::max(fitting / (2 * width), int64_t(1)) * 2 * width);
    least = wanted;
  }
  columnTile = std::max((elements / inner - span) / stride + 1,
                        stride > kMaxUnrolledTaps ? 1 : least);
}

PlanAttr Scheduler::plan(const Problem &problem) const {
  Planner planner(*this, problem);
  planner.chooseStrategy();
  bool isScalar = planner.strategy == Strategy::Scalar;
  if (!isScalar) {
    planner.chooseSteps();
    planner.chooseTiles();
  }
  return PlanAttr::get(
      problem.element.getContext(), planner.strategy, planner.lanes,
      isScalar ? 1 : planner.width, planner.unroll, planner.rows,
      planner.columns, planner.columnTile, planner.channelTile, taskBytes,
      planner.prefetch(),
      !isScalar && target.hasScalableVectors && allowsScalable(problem),
      target.hasNativeMax, target.hasNativeF16 && problem.element.isF16());
}

PlanAttr poolir::replan(PlanAttr plan, const Problem &problem,
                        const Problem &helper) {
  Scheduler scheduler;
  scheduler.target.vectorBits =
      std::max<int64_t>(plan.getWidth() * bytesPerLane(problem) * 8, 128);
  scheduler.target.hasScalableVectors = plan.getScalable();
  scheduler.target.hasNativeMax = plan.getNativeMax();
  scheduler.target.hasNativeF16 = plan.getNativeF16();
  scheduler.taskBytes = plan.getTaskBytes();
  return scheduler.plan(helper);
}
