//===- Planner.cpp - A plan in the making ---------------------------------===//

#include "Schedule/Planner.h"

using namespace mlir;

namespace poolir {

/// Rows longer than this many elements are split, so that threads share them.
constexpr int64_t kMaxRowElements = int64_t(1) << 15;
constexpr int64_t kSmallImageBytes = int64_t(1) << 20;
/// The most rows or columns in a step.
constexpr int64_t kMaxGroup = 16;

int64_t bytesPerLane(const Problem &problem) {
  return std::max<int64_t>(problem.accumulator().getIntOrFloatBitWidth() / 8,
                           problem.indexType ? 4 : 1);
}

int64_t groupFor(int64_t size, int64_t most) {
  if (ShapedType::isDynamic(size))
    return most;
  int64_t group = most;
  while (group > 1 && ceilDiv(size, group) * group * 5 > size * 6)
    group /= 2;
  return group;
}

int64_t evenGroup(int64_t size, int64_t usual) {
  if (ShapedType::isDynamic(size) || size > 8 * usual)
    return usual;
  // A step costs about as much as one more member.
  auto cost = [&](int64_t group) { return ceilDiv(size, group) * (group + 1); };
  int64_t most = std::min(size <= 2 * usual ? size : 2 * usual - 1, kMaxGroup);
  int64_t best = 1;
  for (int64_t group = 2; group <= most; ++group)
    best = cost(group) < cost(best) ? group : best;
  return best;
}

Planner::Planner(const Scheduler &scheduler, const Problem &problem)
    : scheduler(scheduler), problem(problem),
      last(problem.spec.spatialRank - 1), laneBytes(bytesPerLane(problem)),
      width(scheduler.target.vectorBits / 8 / laneBytes),
      packs(allowsPacking(problem) && problem.inner < width &&
            (problem.inner == 3 || llvm::isPowerOf2_64(problem.inner))) {}

int64_t Planner::overlap(unsigned axis) const {
  if (!allowsSharing(problem, axis))
    return 1;
  const Window &window = problem.spec.windows[axis];
  return window.stride % window.dilation
             ? 1
             : ceilDiv(window.span(), window.stride);
}

int64_t Planner::likelyInner() const {
  return ShapedType::isDynamic(problem.inner)
             ? 16 * width
             : std::max<int64_t>(problem.inner, 1);
}

int64_t Planner::channelUnroll(int64_t most) const {
  return groupFor(ceilDiv(likelyInner(), width), most);
}

void Planner::choose(ArrayRef<Strategy> preferred) {
  SmallVector<Strategy> candidates;
  if (scheduler.forced)
    candidates.push_back(*scheduler.forced);
  llvm::append_range(candidates, preferred);
  candidates.push_back(Strategy::Window);
  for (Strategy each : candidates) {
    strategy = each;
    if (each == Strategy::Scalar || !packs)
      lanes = LaneAxis::Channels;
    else if (each == Strategy::Window &&
             problem.direction == Direction::Forward)
      lanes = LaneAxis::Taps;
    else
      lanes = LaneAxis::Width;
    if (isApplicable(problem, strategy, lanes))
      return;
  }
  lanes = LaneAxis::Channels;
}

void Planner::tileForBuffer(int64_t size, int64_t span, int64_t stride,
                            int64_t bytes) {
  // A buffer that fits the first cache holds few channels. Taking those in turn
  // pays only if they are whole lines of an image that stays in the second.
  int64_t inner = likelyInner(), scratchBytes = scheduler.scratchBytes;
  if (lanes == LaneAxis::Channels &&
      (size < 0 || problem.leastImageBytes > kSmallImageBytes ||
       inner * laneBytes % kCacheLine != 0))
    scratchBytes *= 16;
  int64_t elements = scratchBytes / bytes;
  // Neighbouring tiles both reduce the columns that they share, so a tile
  // should be several windows long. Fewer channels make room for that.
  int64_t least = pixelsPerVector(width, inner) * 2;
  if (lanes == LaneAxis::Channels) {
    least = std::max(4 * span / stride, 2 * columns);
    if (ShapedType::isStatic(size))
      least = std::min(least, size);
    int64_t fitting = elements / ((least - 1) * stride + span);
    // Very few channels cost more than a buffer of twice the size.
    fitting = std::max(fitting, std::min(2 * fitting, 6 * width));
    inner = channelTile = std::min(
        inner, std::max(fitting / (2 * width), int64_t(1)) * 2 * width);
  }
  columnTile = std::max((elements / inner - span) / stride + 1,
                        stride > kMaxUnrolledTaps ? 1 : least);
}

void Planner::tileLongRows() {
  columnTile = std::max<int64_t>(kMaxRowElements / likelyInner(), 64);
}

bool Planner::isUncached() const {
  return problem.leastImageBytes + problem.leastPooledBytes >= kUncachedBytes;
}

bool Planner::canStream() const {
  return scheduler.target.hasStreamingStores && problem.denseRows &&
         isUncached();
}

bool Planner::canStreamRows(int64_t size) const {
  // A line that gets plain stores too, or is streamed twice, is very slow. Only
  // the ends of an aligned row risk that.
  int64_t bytes = problem.element.getIntOrFloatBitWidth() / 8;
  return canStream() && size >= 6 * width && size * bytes % kStreamedBytes == 0;
}

PlanAttr Planner::finish() const {
  const Target &target = scheduler.target;
  bool isScalar = strategy == Strategy::Scalar;
  return PlanAttr::get(
      problem.element.getContext(), strategy, lanes, isScalar ? 1 : width,
      unroll, rows, columns, taps, rowTile, std::min(columnTile, kMaxExtent),
      channelTile, std::min(taskBytes, kMaxExtent), prefetch, streaming,
      optimistic,
      !isScalar && target.hasScalableVectors && allowsScalable(problem),
      target.hasNativeMax, target.hasNativeF16 && problem.element.isF16());
}

PlanAttr Scheduler::plan(const Problem &problem) const {
  Planner planner(*this, problem);
  if (problem.direction == Direction::Forward)
    planForward(planner);
  else
    planBackward(planner);
  return planner.finish();
}

PlanAttr replan(PlanAttr plan, const Problem &problem, const Problem &helper) {
  Scheduler scheduler;
  scheduler.target.vectorBits =
      std::max<int64_t>(plan.getWidth() * bytesPerLane(problem) * 8, 128);
  scheduler.target.hasScalableVectors = plan.getScalable();
  scheduler.target.hasNativeMax = plan.getNativeMax();
  scheduler.target.hasNativeF16 = plan.getNativeF16();
  scheduler.target.hasStreamingStores = plan.getStreaming();
  scheduler.taskBytes = plan.getTaskBytes();
  return scheduler.plan(helper);
}

} // namespace poolir
