//===- Planner.cpp - A plan in the making ---------------------------------===//

#include "Schedule/Planner.h"

using namespace mlir;

namespace poolir {

/// Rows longer than this many elements are split, so that threads share them.
constexpr int64_t kMaxRowElements = int64_t(1) << 15;
/// The fewest columns of a tile of such a row.
constexpr int64_t kMinRowTile = 64;
/// The most rows or columns in a step.
constexpr int64_t kMaxGroup = 16;
/// A last group that moves back may add up to a fifth to the work.
constexpr int64_t kMaxWasteFraction = 5;
/// The vectors of channels to expect where their number is dynamic.
constexpr int64_t kLikelyChannelVectors = 16;
/// A row of fewer vectors has too few whole cache lines to stream.
constexpr int64_t kMinStreamedVectors = 6;
/// In a row this long, the cache lines at its ends hardly count.
constexpr int64_t kLongRowBytes = 32 * kCacheLine;

int64_t bytesPerLane(const Problem &problem) {
  return std::max<int64_t>(problem.accumulator().getIntOrFloatBitWidth() / 8,
                           problem.indexType ? 4 : 1);
}

bool hasCostlyResults(const Problem &problem) {
  constexpr double kInputsPerRoot = 64;
  if (problem.spec.kind != Kind::Lp ||
      (problem.spec.p <= 2 && isa<FloatType>(problem.element)))
    return false;
  double inputs = 1;
  for (auto [axis, input, output] :
       llvm::enumerate(problem.input, problem.output)) {
    if (input > 0 && output > 0)
      inputs *= double(input) / double(output);
    else if (!problem.spec.isAdaptive())
      inputs *= double(problem.spec.windows[axis].stride);
  }
  return inputs < kInputsPerRoot;
}

int64_t groupFor(int64_t size, int64_t most) {
  if (ShapedType::isDynamic(size))
    return most;
  int64_t group = most;
  while (group > 1 &&
         (ceilDiv(size, group) * group - size) * kMaxWasteFraction > size)
    group /= 2;
  return group;
}

int64_t evenGroup(int64_t size, int64_t usual) {
  // Among this many groups, one that is partly repeated hardly counts.
  constexpr int64_t kManyGroups = 8;
  if (ShapedType::isDynamic(size) || size > kManyGroups * usual)
    return usual;
  // The cost is steps x (group size + 1), where the 1 is the loop's overhead.
  auto cost = [&](int64_t group) { return ceilDiv(size, group) * (group + 1); };
  int64_t most = std::min(size <= 2 * usual ? size : 2 * usual - 1, kMaxGroup);
  int64_t best = 1;
  for (int64_t group = 2; group <= most; ++group)
    best = cost(group) < cost(best) ? group : best;
  return best;
}

/// A root is one long chain of instructions, and a core overlaps only those
/// chains that lie side by side.
static int64_t registersPerStep(const Machine &machine,
                                const Problem &problem) {
  return hasCostlyResults(problem) && !machine.hasScalableVectors ? 2 : 1;
}

Planner::Planner(const Scheduler &scheduler, const Problem &problem)
    : scheduler(scheduler), machine(scheduler.machine), problem(problem),
      last(problem.spec.spatialRank - 1), laneBytes(bytesPerLane(problem)),
      width(machine.vectorBits / 8 / laneBytes *
            registersPerStep(machine, problem)),
      // The other half of the cache holds the rows that are being read.
      scratchBytes(scheduler.scratchBytes ? scheduler.scratchBytes
                                          : machine.caches.firstBytes / 2),
      // Whole pixels fill a vector, or three of them for the colours of an
      // image.
      packs(allowsPacking(problem) && problem.inner < width &&
            (problem.inner == 3 || llvm::isPowerOf2_64(problem.inner))) {}

int64_t Planner::rereads(unsigned axis) const {
  if (problem.spec.isAdaptive())
    return 1;
  const Window &window = problem.spec.windows[axis];
  int64_t input = problem.input[axis];
  if (ShapedType::isDynamic(input))
    return ceilDiv(window.kernel, window.stride);
  int64_t taps = std::min(window.kernel, ceilDiv(input, window.dilation));
  return ceilDiv(taps * problem.output[axis], input);
}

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
             ? kLikelyChannelVectors * width
             : std::max<int64_t>(problem.inner, 1);
}

double Planner::lanesPerElement() const {
  if (packs || !allowsPacking(problem) || problem.inner >= width)
    return 1;
  // Without a mask, a pixel takes two narrower vectors that overlap.
  return double((machine.hasMasks ? 1 : 2) * width) / double(problem.inner);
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
    if ((each == Strategy::Scan && !mayScan) ||
        (each == Strategy::Registers && !allowsRegisters(problem, width)))
      continue;
    // A scan and a scatter treat a row as one run of elements, whatever a
    // pixel's size.
    bool takesRuns =
        (each == Strategy::Scan || (each == Strategy::Scatter && !planes)) &&
        allowsPacking(problem) && problem.inner < width;
    if (each == Strategy::Scalar || !(packs || takesRuns))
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
  // A tile holds at least so many windows, because it reduces again the columns
  // that it shares with its neighbour.
  constexpr int64_t kMinTileWindows = 4;
  // The buffer may double to fit more channels, up to this many vectors.
  constexpr int64_t kFewChannelVectors = 6;
  // A buffer in the first cache has room for few channels, so a pixel is
  // visited several times. That pays only if each visit takes whole cache lines
  // of an image that is close by. Otherwise the buffer takes half of the second
  // cache.
  const Caches &caches = machine.caches;
  int64_t inner = likelyInner(), room = scratchBytes;
  if (lanes == LaneAxis::Channels &&
      (size < 0 || problem.leastImageBytes > 2 * caches.secondBytes ||
       inner * laneBytes % kCacheLine != 0))
    room *= std::max<int64_t>(caches.secondBytes / caches.firstBytes, 1);
  int64_t elements = room / bytes;
  int64_t least = pixelsPerVector(width, inner) * 2;
  if (lanes == LaneAxis::Channels) {
    least = std::max(kMinTileWindows * span / stride, 2 * columns);
    if (ShapedType::isStatic(size))
      least = std::min(least, size);
    int64_t fitting = elements / ((least - 1) * stride + span);
    fitting =
        std::max(fitting, std::min(2 * fitting, kFewChannelVectors * width));
    inner = channelTile = std::min(
        inner, std::max(fitting / (2 * width), int64_t(1)) * 2 * width);
  }
  columnTile = std::max((elements / inner - span) / stride + 1,
                        stride > kMaxUnrolledTaps ? 1 : least);
}

void Planner::tileLongRows() {
  columnTile = std::max<int64_t>(kMaxRowElements / likelyInner(), kMinRowTile);
}

bool Planner::isDilated() const {
  return llvm::any_of(problem.spec.windows,
                      [](const Window &window) { return window.dilation > 1; });
}

bool Planner::isUncached() const {
  return problem.leastBytes() >= uncachedBytes();
}

bool Planner::canStream() const {
  // Streaming takes twice as long as plain stores that the last cache absorbs
  // after all, so it needs a margin. Transposed planes are read again at once.
  return machine.hasStreamingStores && problem.denseRows && !planes &&
         problem.leastBytes() >= 2 * uncachedBytes() &&
         bytesOf(problem.destElement) == bytesOf(problem.element);
}

bool Planner::canStreamRows(int64_t size) const {
  if (!canStream() || size < kMinStreamedVectors * width)
    return false;
  // A cache line that also gets plain stores, or is streamed twice, is very
  // slow, and on most cores so is one that two rows share. In an aligned row
  // only the two ends risk that.
  int64_t bytes = size * bytesOf(problem.element);
  bool needsLines = bytes < kLongRowBytes && !machine.streamsPartialLines;
  return bytes % (needsLines ? kCacheLine : kStreamedBytes) == 0;
}

Plan Planner::finish() const {
  bool isScalar = strategy == Strategy::Scalar;
  bool isScalable = machine.hasScalableVectors && allowsScalable(problem) &&
                    !isScalar && strategy != Strategy::Scan && !planes;
  // Without a mask, few channels take several narrower vectors that overlap.
  bool isMasked =
      machine.hasMasks && !isScalar && lanes == LaneAxis::Channels &&
      (problem.inner < 0 ||
       (problem.inner < width && !llvm::isPowerOf2_64(problem.inner)));
  bool hasHalves = llvm::any_of(
      ArrayRef({problem.element, problem.sourceElement, problem.destElement}),
      [](Type type) { return type.isF16(); });
  Plan plan;
  plan.strategy = strategy;
  plan.lanes = lanes;
  plan.width = isScalar ? 1 : width * stretch;
  plan.planes = planes;
  plan.unroll = unroll;
  plan.rows = rows;
  plan.columns = columns;
  plan.taps = taps;
  plan.phases = phases;
  plan.run = run;
  plan.line = sparse      ? ScanLine::Sparse
              : lineFirst ? ScanLine::First
                          : ScanLine::Last;
  plan.optimistic = optimistic;
  plan.widened = widened;
  plan.merged = merged;
  plan.rowTile = std::min(rowTile, kMaxExtent);
  plan.columnTile = std::min(columnTile, kMaxExtent);
  plan.channelTile = channelTile;
  plan.taskBytes = std::min(taskBytes, kMaxExtent);
  plan.partTaps = partTaps;
  plan.prefetch = prefetch;
  plan.streaming = streaming;
  plan.masked = isMasked;
  plan.scalable = isScalable;
  plan.nativeFma = machine.hasNativeFma && !problem.spec.selects() &&
                   isa<FloatType>(problem.element);
  plan.nativeMax = machine.hasNativeMax;
  plan.nativeF16 = machine.hasNativeF16 &&
                   (hasHalves || problem.hasPrologue || problem.hasEpilogue);
  return plan;
}

Plan Scheduler::plan(const Problem &problem, bool acrossPlanes) const {
  int64_t planes = acrossPlanes ? planesAtOnce(Planner(*this, problem)) : 0;
  Problem solved = planes ? problem.acrossPlanes(planes) : problem;
  // Few planes may take vectors of half the size.
  Scheduler fitted = *this;
  if (planes && solved.inner < Planner(*this, solved).width)
    fitted.machine.vectorBits /= 2;
  auto attempt = [&](bool mayScan) {
    Planner planner(fitted, solved);
    planner.mayScan = mayScan;
    planner.planes = planes;
    if (problem.direction == Direction::Forward)
      planForward(planner);
    else
      planBackward(planner);
    return withUnrolling(solved, planner.finish());
  };
  // Whether a scan can number its taps is known only once it has its tiles.
  Plan plan = attempt(/*mayScan=*/true);
  return isApplicable(problem, plan) ? plan : attempt(/*mayScan=*/false);
}

} // namespace poolir
