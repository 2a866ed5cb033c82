//===- PlanForward.cpp - The heuristics of forward pooling ----------------===//

#include "Schedule/Planner.h"

using namespace mlir;

namespace poolir {

/// The fewest windows around a tap for which sharing it between neighbours
/// pays.
constexpr int64_t kSharingOverlap = 3;
/// The direct strategy writes out each tap of a window, in each of its borders.
constexpr int64_t kMaxDirectTaps = 2 * kMaxUnrolledTaps;
/// How many windows may read one column in the direct strategy. The limit is
/// higher with indices, where a row buffer costs twice the memory and makes
/// ties dearer.
constexpr int64_t kMaxDirectOverlap = 3, kMaxDirectOverlapWithIndices = 5;
/// The taps of a window that the direct strategy may read more often: along the
/// channels, and along the width with indices.
constexpr int64_t kFewTaps = 20, kMaxOrderedTaps = 9;
/// How often the direct strategy may load each element.
constexpr int64_t kMaxDirectLoads = 12;
/// The sums that keep the adders busy: two units, with a latency of four.
constexpr int64_t kIndependentSums = 8;
/// A window of this many taps is read in the order of memory, and this many
/// taps at a time, so that each sum is loaded and stored less often.
constexpr int64_t kLargeWindowTaps = 32, kTapsPerStep = 4;
/// The most parts of one global window.
constexpr int64_t kMaxParts = 16;
/// The rows or columns that a step of the buffered strategy takes: at least, at
/// most, and at most where windows overlap kVeryWideOverlap times.
constexpr int64_t kSmallGroup = 4, kLargeGroup = 8, kVeryLargeGroup = 12;
constexpr int64_t kVeryWideOverlap = 2 * kVeryLargeGroup;
/// A trip through the row buffer costs about this many instructions a vector.
constexpr int64_t kRowBufferCost = 4;
/// A prologue of this many instructions outweighs the pooling itself.
constexpr int64_t kCostlyPrologue = 12;
/// How far the prefetches run ahead: two pages, which hides the memory's
/// latency.
constexpr int64_t kPrefetchBytes = 8192;

/// Whether the cut windows are a good part of a row, and overlap much. The
/// direct strategy shares nothing between those.
static bool isMostlyBorder(const Planner &p) {
  constexpr int64_t kColumnsPerCutColumn = 5;
  int64_t outputs = p.problem.output.back(), overlap = p.overlap(p.last);
  return overlap >= kSharingOverlap && p.problem.mayBeCut(p.last) &&
         outputs > 0 && outputs <= kColumnsPerCutColumn * (overlap - 1) &&
         p.problem.spec.windows.back().stride == 1;
}

/// Whether reading a tap again costs more than a trip through the row buffer.
static bool hasCostlyTaps(const Planner &p) {
  return p.problem.prologueCost * (p.overlap(p.last) - 1) >= kRowBufferCost;
}

/// Whether a pixel has too few vectors for the loops over an adaptive window.
/// The row buffer reads the rows as one run, which fills its vectors.
static bool wantsAdaptiveBuffer(const Planner &p) {
  const Problem &problem = p.problem;
  if (p.likelyInner() > 2 * p.width ||
      llvm::all_of(llvm::seq(p.last),
                   [&](unsigned axis) { return problem.maxTaps(axis) == 1; }))
    return false;
  return (!p.planes && problem.inner % p.width != 0) ||
         (p.last == 2 && problem.maxTaps() == kMaxExtent && !problem.indexType);
}

/// The strategies for lanes that run along the channels, the best first.
static SmallVector<Strategy> strategiesForChannels(const Planner &p) {
  const Problem &problem = p.problem;
  if (problem.spec.isAdaptive()) {
    if (wantsAdaptiveBuffer(p))
      return {Strategy::Buffered};
    return {};
  }
  const Window &window = problem.spec.windows.back();
  bool isDeep =
      p.last == 2 && llvm::all_of(ArrayRef({0U, p.last}), [&](unsigned axis) {
        return std::max(p.overlap(axis),
                        std::min(p.rereads(axis), problem.maxTaps(axis))) >=
               kSharingOverlap;
      });
  // A window of many rows gains more from the row buffer, unless it is a sum
  // and a pixel has too few vectors to share the overhead of filling it.
  int64_t fewTaps = p.likelyInner() <= 2 * p.width && !problem.spec.selects()
                        ? kMaxUnrolledTaps
                        : kFewTaps;
  int64_t overlap = problem.maxTaps() <= fewTaps ? kMaxDirectOverlap : 2;
  bool isDirect =
      problem.indexType
          ? window.kernel <= kMaxDirectOverlapWithIndices * window.stride &&
                !isDeep
          : window.kernel <=
                    std::max(kMaxDirectOverlap, overlap * window.stride) &&
                !isMostlyBorder(p) && !isDeep;
  // The rows of a step do not share the depth's taps with the next.
  int64_t most = p.last == 2 && window.kernel > window.stride ? kMaxUnrolledTaps
                                                              : kMaxDirectTaps;
  // Dilated windows share none.
  int64_t loads = 1;
  for (unsigned axis : llvm::seq(p.last + 1))
    loads =
        std::min(loads * (p.overlap(axis) == 1
                              ? std::min(p.rereads(axis), problem.maxTaps(axis))
                              : std::min<int64_t>(p.rereads(axis), 2)),
                 kMaxExtent);
  if (p.isDilated() && loads > kMaxDirectLoads && window.kernel > window.stride)
    return {Strategy::Buffered};
  // The row buffer's larger groups of rows take each power fewer times.
  if (hasCostlyResults(problem) &&
      p.rereads(p.last) * p.rereads(p.last - 1) >= kHeavyOverlap)
    return {Strategy::Buffered};
  // A row of unknown length may be all border if its windows reach far into the
  // padding, and few vectors share the loops there.
  if (problem.input.back() < 0 && p.likelyInner() <= 2 * p.width &&
      window.padBegin > 1 && window.kernel > window.stride)
    return {Strategy::Buffered};
  if (isDirect && problem.maxTaps() <= most && !hasCostlyTaps(p))
    return {Strategy::Direct};
  if (window.kernel > window.stride)
    return {Strategy::Buffered};
  return {};
}

/// Whether windows are long and barely overlap, so that each fills the lanes by
/// itself.
static bool hasLongWindowsApart(const Planner &p) {
  const Problem &problem = p.problem;
  int64_t taps = problem.maxTaps(p.last);
  if (taps * problem.inner < 2 * p.width)
    return false;
  if (problem.spec.isAdaptive())
    return taps != kMaxExtent;
  int64_t stride = problem.spec.windows.back().stride;
  return stride > kMaxShuffledStride &&
         (stride * 2 > taps || stride * problem.inner >= 2 * p.width);
}

bool wantsOrderedTies(const Planner &p) {
  const Problem &problem = p.problem;
  if (!problem.indexType || p.machine.hasMasks || problem.spec.isAdaptive() ||
      problem.maxTaps() > kMaxOrderedTaps)
    return false;
  // A long row outweighs its borders. Windows that do not overlap have a short
  // one, and bytes are also spared a conversion.
  const Window &window = problem.spec.windows.back();
  int64_t vectors =
      bytesOf(problem.element) == 1 || window.span() <= window.stride
          ? 2
          : 2 * kLargeGroup;
  return !problem.mayBeCut(p.last) ||
         problem.output.back() >= vectors * p.width;
}

/// The strategies for vectors of several pixels, the best first.
static SmallVector<Strategy> strategiesForPixels(const Planner &p) {
  const Problem &problem = p.problem;
  int64_t taps = problem.maxTaps(p.last);
  bool slides = !problem.spec.isAdaptive(), isCut = problem.mayBeCut(p.last);
  int64_t stride = slides ? problem.spec.windows.back().stride : 1;
  SmallVector<Strategy> preferred;
  if (hasLongWindowsApart(p))
    preferred.push_back(Strategy::Window);
  // The direct strategy computes a cut window alone, with one pixel in a
  // vector. With indices it also shuffles each row of a window by itself.
  bool isSparse = !isCut && taps <= stride &&
                  (!problem.indexType || p.machine.hasPermutes ||
                   problem.maxTaps() <= kMaxOrderedTaps);
  if (isSparse || wantsOrderedTies(p))
    preferred.push_back(Strategy::Direct);
  preferred.push_back(Strategy::Buffered);
  return preferred;
}

/// Whether the windows are so tall that their rows should first be reduced into
/// the row buffer. One window at a time would read shared rows again, and would
/// split pixels of three channels across vectors.
static bool isTall(const Planner &p) {
  const Problem &problem = p.problem;
  if (problem.spec.isAdaptive() ||
      llvm::all_of(llvm::seq(p.last + 1),
                   [&](unsigned axis) { return problem.isWhole(axis); }))
    return false;
  int64_t rows = 1, rereads = 1;
  for (unsigned axis : llvm::seq(p.last)) {
    rows = std::min(rows * problem.maxTaps(axis), kMaxExtent);
    rereads = std::min(rereads * p.rereads(axis), kMaxExtent);
  }
  // The row buffer reads a few odd channels as one run, in full vectors.
  const Window &last = problem.spec.windows.back();
  if (!p.packs && !p.planes && p.likelyInner() < p.width &&
      rows >= kUsualGroup && last.span() >= last.stride && last.dilation <= 2 &&
      problem.maxTaps() > kMaxUnrolledTaps)
    return true;
  // With indices, a few vectors also wait for each choice.
  bool waits = problem.indexType && p.likelyInner() <= kUsualGroup * p.width;
  if (!p.packs)
    return rereads >= (waits ? kSharingOverlap : kHeavyOverlap) &&
           problem.maxTaps() > kMaxUnrolledTaps;
  if (!llvm::isPowerOf2_64(problem.inner))
    return rows >= kUsualGroup;
  // The lanes of one window also load what lies between its taps.
  if (last.dilation > 1 && rows >= kUsualGroup &&
      last.span() >= kSharingOverlap * last.stride &&
      problem.output.back() != 1)
    return true;
  // A few long windows would leave most lanes idle as they gather their taps.
  int64_t outputs = problem.output.back();
  bool sharesRows =
      p.overlap(p.last - 1) > 1 &&
      (outputs < 0 || 2 * outputs * problem.inner > p.width ||
       last.kernel <= kMaxUnrolledTaps || rereads > kMaxUnrolledRange);
  return rows >= kMaxUnrolledRange && rereads >= kSharingOverlap &&
         (sharesRows || (p.rereads(p.last) > 1 && last.kernel > last.stride) ||
          last.dilation > 1 || !hasLongWindowsApart(p));
}

static SmallVector<Strategy> preferredStrategies(const Planner &p) {
  SmallVector<Strategy> preferred;
  if (wantsRegisters(p))
    preferred.push_back(Strategy::Registers);
  if (wantsScan(p))
    preferred.push_back(Strategy::Scan);
  if (isTall(p))
    preferred.push_back(Strategy::Buffered);
  if (p.problem.output.back() != 1)
    preferred.append(p.packs ? strategiesForPixels(p)
                             : strategiesForChannels(p));
  return preferred;
}

/// Cuts large global windows into parts if they are too few for threads to
/// share.
static void splitWindows(Planner &p) {
  const Problem &problem = p.problem;
  if (problem.indexType || p.taskBytes == 0 || problem.inner < 1 || p.planes ||
      !problem.hasOneWindow() || ShapedType::isDynamicShape(problem.input))
    return;
  int64_t windows = problem.leastPooledBytes /
                    (problem.inner * bytesOf(problem.destElement)) *
                    ceilDiv(problem.inner, kMaxTileVectors * p.width);
  // An even number divides well among few threads.
  int64_t parts =
      std::min(problem.leastImageBytes / p.taskBytes / 2 * 2, kMaxParts) /
      std::max<int64_t>(windows, 1);
  if (parts < 2)
    return;
  p.partTaps = ceilDiv(problem.maxTaps(), parts / 2 * 2);
  p.columnTile = 1;
}

static void planWindow(Planner &p) {
  const Problem &problem = p.problem;
  // A step with indices has work enough of its own, and so has a costly
  // prologue.
  int64_t sums = problem.indexType || problem.prologueCost >= kCostlyPrologue
                     ? 2
                     : kIndependentSums;
  p.tileLongRows();
  splitWindows(p);
  if (p.lanes == LaneAxis::Taps) {
    // Each further vector must be folded into the others at the window's end.
    if (problem.maxTaps() * problem.inner >= kLargeWindowTaps * p.width)
      p.unroll = std::max<int64_t>(sums / 2, problem.indexType ? 2 : 1);
    return;
  }
  p.unroll = p.channelUnroll(sums);
  p.channelTile = kMaxTileVectors * p.width;
  if (problem.maxTaps() >= kLargeWindowTaps && problem.inner > 0 &&
      sums == kIndependentSums &&
      (problem.maxTaps() < kMaxExtent || problem.isWhole(p.last))) {
    p.taps = kTapsPerStep;
    p.unroll = std::min(p.unroll, kIndependentSums / kTapsPerStep);
    // A prologue's per-channel operands should stay in registers, and serve
    // more taps each time that they are loaded.
    if (problem.hasPrologue && problem.hasBroadcasts) {
      p.taps *= 2;
      p.channelTile = p.machine.registers / kIndependentSums * p.width;
    }
  }
}

/// A group of windows shares most when it is about half as long as they are.
static int64_t sharedWindows(const Planner &p, unsigned axis, int64_t most) {
  int64_t group = std::min<int64_t>(
      most, llvm::bit_floor<uint64_t>(p.overlap(axis) / 2 + 1));
  return groupFor(p.problem.output[axis], group);
}

static void planDirect(Planner &p) {
  // Two by two windows of 3x3 taps fill 16 registers.
  int64_t side = p.machine.registers / 8;
  p.rows = sharedWindows(p, p.last - 1, side);
  if (p.lanes == LaneAxis::Channels && p.overlap(p.last) >= kSharingOverlap)
    p.columns = sharedWindows(p, p.last, side);
  // A smaller result may well be in a cache when the next layer reads it.
  const Problem &problem = p.problem;
  p.streaming = p.lanes == LaneAxis::Channels && p.columns == 1 &&
                !problem.indexType && p.canStreamPixels() &&
                problem.leastPooledBytes >= p.uncachedBytes();
  // Streaming stores should fill one cache line before they start another.
  if (p.streaming && p.overlap(p.last - 1) < kHeavyOverlap)
    p.rows = 1;
  p.tileLongRows();
}

/// Whether the rows of a step compete for the same sets of the first cache. A
/// vector that is half a cache line would then find the line evicted before the
/// next vector reads its other half.
static bool rowsCollide(const Planner &p) {
  const Problem &problem = p.problem;
  int64_t ways = p.machine.caches.firstWays;
  int64_t wayBytes = std::max(p.machine.caches.firstBytes / ways, kCacheLine);
  int64_t input = problem.input.back();
  if (input < 0 || problem.inner < 0 || problem.indexType ||
      p.width * p.laneBytes >= kCacheLine)
    return false;
  int64_t rowBytes = input % wayBytes * (problem.inner % wayBytes) *
                     bytesOf(problem.sourceElement);
  int64_t sets = wayBytes / std::gcd(rowBytes, wayBytes);
  return p.rows - 1 + problem.maxTaps(p.last - 1) >= ways * sets;
}

/// The windows along `axis` that a step takes, to share their work and
/// overhead.
static int64_t largeGroup(const Planner &p, unsigned axis) {
  int64_t size = p.problem.output[axis];
  int64_t group = std::max(sharedWindows(p, axis, kLargeGroup), kSmallGroup);
  if (axis < p.last && p.problem.prologueCost >= kCostlyPrologue)
    group = kLargeGroup;
  if (p.overlap(axis) >= kVeryWideOverlap && !p.problem.indexType)
    group = kVeryLargeGroup;
  // A step of strided windows already loads many rows or columns, so they are
  // grouped only where rows are short and the loops' overhead dominates.
  bool isShort = p.lanes == LaneAxis::Width &&
                 p.problem.input.back() <= kSmallGroup * p.width;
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
  if (overlap > 1 && problem.prologueCost >= kCostlyPrologue)
    return largeGroup(p, axis);
  // Short rows go in large groups, which share the overhead of the loops. The
  // hardware prefetches long rows best if few are read side by side, which
  // matters the more if they come from memory.
  if (p.lanes == LaneAxis::Width &&
      input > kLargeGroup * p.width / problem.inner) {
    if (overlap < kSharingOverlap)
      return problem.spec.windows[axis].stride == 1 ? overlap : 1;
    if (p.isUncached() && !p.streaming && overlap < kVeryLargeGroup)
      return overlap == kSharingOverlap ? 1 : 2;
  }
  if (input < 0 && overlap < kSharingOverlap)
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
  if (p.lanes == LaneAxis::Channels && p.overlap(last) >= kSharingOverlap)
    p.columns = largeGroup(p, last);
  // A loop over the rows of a window needs several sums to hide their latency,
  // and colliding rows need a whole cache line or two at a time.
  if (problem.maxTaps(last - 1) > kMaxUnrolledTaps)
    p.unroll = problem.indexType ? 1 : kIndependentSums / 2;
  else if (rowsCollide(p))
    p.unroll = p.rows > kLargeGroup ? 4 : 2;

  // Shifting lanes is cheaper than an unaligned load as long as they stay
  // within a group that one shuffle serves.
  int64_t taps = problem.maxTaps(last), phases = kShuffleBytes / p.laneBytes;
  if (p.lanes == LaneAxis::Width && allowsPhases(problem) && taps > phases)
    p.phases = phases;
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
  // With a single group of rows, tasks can only split the channels of the same
  // pixels. Threads then fetch each other's cache lines, so tasks must be
  // larger.
  constexpr int64_t kSharedPixelFactor = 4;
  if (p.lanes == LaneAxis::Channels && p.rows == problem.output[last - 1] &&
      p.taskBytes > 1 && !p.planes)
    p.taskBytes *= kSharedPixelFactor;
}

/// Whether a step uses up so few cache lines that it can prefetch as many.
static bool canPrefetchStep(const Planner &p) {
  const Problem &problem = p.problem;
  int64_t strides = std::min(problem.spec.windows[p.last].stride *
                                 problem.spec.windows[p.last - 1].stride,
                             kMaxPrefetches);
  int64_t pixels = p.lanes == LaneAxis::Width
                       ? pixelsPerVector(p.width, problem.inner)
                       : p.columns;
  int64_t bytes = strides * p.rows * pixels * problem.inner *
                  bytesOf(problem.sourceElement);
  return ceilDiv(bytes, kCacheLine) * (p.last == 2 ? problem.maxTaps(0) : 1) <=
         kMaxPrefetches;
}

/// Several short rows read side by side defeat the hardware's prefetcher.
static bool wantsPrefetch(const Planner &p) {
  const Problem &problem = p.problem;
  bool isNarrow = allowsPacking(problem) &&
                  problem.inner * bytesOf(problem.element) < kCacheLine;
  // Packed rows have enough work to hide the last cache's latency.
  const Caches &caches = p.machine.caches;
  int64_t least =
      p.lanes == LaneAxis::Width ? caches.lastBytes / 4 : caches.secondBytes;
  return slides(problem, p.strategy) && isNarrow && !p.planes &&
         canPrefetchStep(p) &&
         (!p.columnTile || problem.output.back() <= p.columnTile) &&
         (problem.input.back() < 0 || problem.leastBytes() >= least);
}

/// With indices, propagating NaN takes two of the five instructions of a
/// choice, and more where ties come out of order.
static bool wantsOptimisticChoices(const Planner &p) {
  const Problem &problem = p.problem;
  if (p.strategy == Strategy::Window)
    return problem.maxTaps() >= kLargeWindowTaps;
  if (p.lanes == LaneAxis::Width)
    return problem.maxTaps() > (p.machine.hasMasks ? 2 : kMaxUnrolledRange);
  // Few choices among full vectors of channels hide behind their loads.
  int64_t overlap = p.overlap(p.last);
  if (p.strategy == Strategy::Buffered)
    return !problem.spec.isAdaptive() &&
           (overlap > 1 || problem.maxTaps(p.last) >= kHeavyOverlap);
  return p.rows > 1 && overlap >= (p.machine.hasMasks ? 2 : kSharingOverlap);
}

/// Watching for NaN costs something for each load, and propagating it something
/// for each maximum.
static bool wantsOptimism(const Planner &p) {
  const Problem &problem = p.problem;
  if (!allowsOptimism(problem) || p.machine.hasNativeMax ||
      p.strategy == Strategy::Scalar)
    return false;
  if (problem.indexType)
    return wantsOptimisticChoices(p);
  return p.rows > 1 && p.overlap(p.last) >= kSharingOverlap &&
         problem.maxTaps() ==
             problem.maxTaps(p.last) * problem.maxTaps(p.last - 1);
}

/// Repeated choices are cheaper if a comparison's mask has the size of an
/// index. LLVM would narrow an i32 again. Integers must be converted, which
/// only strategies that choose among long runs repay.
static bool wantsWidening(const Planner &p) {
  const Problem &problem = p.problem;
  if (!allowsWidening(problem) || p.strategy == Strategy::Scalar)
    return false;
  return llvm::is_contained({Strategy::Window, Strategy::Buffered},
                            p.strategy) ||
         (problem.element.isF16() && p.lanes == LaneAxis::Channels &&
          llvm::any_of(problem.spec.windows, [](const Window &window) {
            return window.kernel > window.stride;
          }));
}

void planForward(Planner &p) {
  const Problem &problem = p.problem;
  p.choose(preferredStrategies(p));
  if (p.strategy == Strategy::Scan)
    return planScan(p);
  if (p.strategy == Strategy::Window)
    planWindow(p);
  else if (p.strategy == Strategy::Direct)
    planDirect(p);
  else if (p.strategy == Strategy::Buffered)
    planBuffered(p);
  else if (p.strategy == Strategy::Registers)
    planRegisters(p);
  p.optimistic = wantsOptimism(p);
  p.widened = wantsWidening(p);
  if (wantsPrefetch(p))
    p.prefetch = kPrefetchBytes / bytesOf(problem.sourceElement);
}

} // namespace poolir
