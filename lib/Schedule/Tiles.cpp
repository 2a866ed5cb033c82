//===- Tiles.cpp - The fields of a plan that follow from sizes ------------===//

#include "Schedule/Tiles.h"
#include "Analysis/Applicability.h"
#include "Analysis/Limits.h"

using namespace mlir;

namespace poolir {

/// A tile spans this many windows, so that the rows or columns which it has in
/// common with its neighbour add little.
constexpr int64_t kTileSpans = 4;
/// The size to expect of a dynamic axis, and the vectors of dynamic channels.
constexpr int64_t kLikelySize = 64, kLikelyChannelVectors = 16;
/// Two pages ahead hides the memory's latency.
constexpr int64_t kPrefetchBytes = 8192;

int64_t bytesPerLane(const Problem &problem) {
  return std::max<int64_t>(bytesOf(problem.accumulator()),
                           problem.indexType ? 4 : 1);
}

int64_t likelyInner(const Problem &problem, int64_t width) {
  return ShapedType::isDynamic(problem.inner)
             ? kLikelyChannelVectors * width
             : std::max<int64_t>(problem.inner, 1);
}

bool outgrowsCaches(const Problem &problem, const Machine &machine) {
  // Such a gradient reads back what it writes.
  if (problem.foldsBorders())
    return false;
  // The last cache also holds the neighbouring layers' and the other cores'
  // data. Streaming takes twice as long as plain stores that it absorbs after
  // all, so there is a margin. A smaller result may well be in a cache when the
  // next layer reads it.
  int64_t share = machine.caches.lastBytes / 8 * 3;
  int64_t written = problem.direction == Direction::Forward
                        ? problem.leastPooledBytes
                        : problem.leastImageBytes;
  return machine.hasStreamingStores && problem.leastBytes() >= 2 * share &&
         written >= share;
}

namespace {
struct Tiler {
  Tiler(Plan &plan, const Problem &problem, const Machine &machine)
      : plan(plan), problem(problem), machine(machine), caches(machine.caches),
        last(problem.spec.spatialRank - 1), laneBytes(bytesPerLane(problem)),
        inner(likelyInner(problem, plan.width)),
        isForward(problem.direction == Direction::Forward),
        packs(plan.lanes != LaneAxis::Channels) {}

  void tileLongRows();
  void tileWindow();
  void tileBuffer();
  void tileScan();
  void tileScatter();
  void splitWindows();
  bool streamsWholeLines() const;
  bool wantsPrefetch() const;
  bool sharesWinners() const;

  Plan &plan;
  const Problem &problem;
  const Machine &machine;
  const Caches &caches;
  const unsigned last;
  const int64_t laneBytes, inner;
  const bool isForward, packs;
};
} // namespace

/// Splits only rows so long that threads should share them.
void Tiler::tileLongRows() {
  constexpr int64_t kMaxRowElements = int64_t(1) << 15, kLeastColumns = 64;
  plan.columnTile = std::max(kMaxRowElements / inner, kLeastColumns);
}

/// Tiles the channels, and prefetches the tile's later pixels if the image is
/// in no cache.
void Tiler::tileWindow() {
  int64_t vectors = machine.tileVectors;
  if (std::min(plan.taps - 1, problem.inner) > 0) {
    vectors = std::min(vectors, kVectorsPerUnroll * plan.unroll);
    // Indices and their masks should stay in registers, and so should a
    // prologue's per-channel operands.
    if (problem.indexType || (problem.hasPrologue && problem.hasBroadcasts))
      vectors = machine.registers / 8;
  }
  plan.channelTile = vectors * plan.width;
  if (problem.leastImageBytes > caches.lastBytes / 2)
    plan.prefetch =
        ceilDiv(kPrefetchBytes / bytesOf(problem.sourceElement), inner) * inner;
}

/// Tiles the rows so that a tile fits the row buffer. There, n windows take
/// (n - 1) * stride + span columns.
void Tiler::tileBuffer() {
  int64_t span = 1, stride = 1, size = problem.output.back();
  int64_t bytes = plan.rows * laneBytes;
  if (!problem.spec.isAdaptive()) {
    span = problem.spec.windows.back().span();
    stride = problem.spec.windows.back().stride;
  } else if (problem.maxTaps(last) != kMaxExtent) {
    span = stride = problem.maxTaps(last);
  }
  // A gradient's buffer has a column for each window, which its cells read.
  int64_t columnsPerWindow = isForward ? 1 : std::exchange(stride, 1);
  if (isForward) {
    bytes *= problem.hasNumbers() ? 2 : 1;
  } else {
    span = ceilDiv(span, columnsPerWindow) + 1;
    bytes *= problem.sharesPerWindow();
  }

  int64_t room = machine.scratchBytes, channels = inner;
  int64_t least = 2 * pixelsPerVector(plan.width, inner);
  if (!packs) {
    // A buffer in the first cache has room for few channels, so a pixel is
    // visited several times. That pays only if each visit takes whole cache
    // lines of an image that is close by. Otherwise the buffer takes half of
    // the second cache.
    if (size < 0 || problem.leastImageBytes > 2 * caches.secondBytes ||
        inner * laneBytes % kCacheLine != 0)
      room *= std::max<int64_t>(caches.secondBytes / caches.firstBytes, 1);
    least = std::max(kTileSpans * span / stride, 2 * plan.columns);
    least = std::min(least, size < 0 ? least : size);
    // The buffer may double to fit more channels, up to this many vectors.
    constexpr int64_t kFewVectors = 6;
    int64_t fitting = room / bytes / ((least - 1) * stride + span),
            pair = 2 * plan.width;
    fitting = std::clamp(kFewVectors * plan.width, fitting, 2 * fitting);
    channels = plan.channelTile =
        std::min(inner, std::max<int64_t>(fitting / pair, 1) * pair);
  }
  plan.columnTile =
      columnsPerWindow * std::max((room / bytes / channels - span) / stride + 1,
                                  stride > kMaxUnrolledTaps ? 1 : least);

  // With a single group of rows, tasks can only split the channels of the same
  // pixels. Threads then fetch each other's cache lines, so tasks are larger.
  constexpr int64_t kSharedPixelFactor = 4;
  if (isForward && !packs && plan.rows == problem.output[last - 1] &&
      plan.taskBytes > 1 && !plan.planes)
    plan.taskBytes *= kSharedPixelFactor;
}

/// The blocks of rows should stay in the second cache, and a line in the first.
void Tiler::tileScan() {
  // A line of this many vectors repays the start of the loops along it.
  constexpr int64_t kLeastVectors = 64;
  const Window &rows = problem.spec.windows[last - 1],
               &columns = problem.spec.windows.back();
  int64_t channels = inner;
  if (!packs)
    channels = plan.channelTile =
        std::min(inner, std::max(plan.width, 2 * kCacheLine / laneBytes));
  int64_t bytes = channels * laneBytes * (problem.hasNumbers() ? 2 : 1);
  int64_t line = std::max(
      {std::min(caches.secondBytes / 2 / rows.kernel, machine.scratchBytes) /
           bytes,
       kLeastVectors * machine.vectorBits / 8 / laneBytes / channels,
       kTileSpans * columns.span()});
  // If they cannot, longer rows at least repeat less and are prefetched better.
  if (line * rows.kernel * bytes > caches.secondBytes)
    line *= 2;
  plan.columnTile =
      (line - columns.span()) / (isForward ? columns.stride : 1) + 1;

  // With a depth, a block holds whole tiles of rows, so those should be small.
  int64_t band = kTileSpans * rows.span();
  if (last == 1)
    band = 2 * std::max(band, kLikelySize);
  plan.rowTile = ceilDiv(band, isForward ? rows.stride : 1);

  // The next row can arrive from beyond that cache while this one is scanned.
  if (isForward && plan.lanes == LaneAxis::Width && rows.kernel > 1 &&
      columns.stride == 1 && problem.leastImageBytes > caches.secondBytes)
    plan.prefetch =
        std::clamp<int64_t>(problem.input.back(), 0, kMaxExtent / inner) *
        inner * rows.dilation;
}

/// Whether a few winners may well be those of all windows in a scatter's queue,
/// so that their additions would wait for each other. That depends on the data,
/// so no count shows it. Several channels take turns anyway.
bool Tiler::sharesWinners() const {
  constexpr int64_t kWindowsAlongRow = 8, kWindowsInAll = 512;
  if (problem.spec.isAdaptive() || !packs || problem.inner != 1)
    return false;
  int64_t windows = 1;
  for (const Window &window : problem.spec.windows)
    windows =
        std::min(windows * ceilDiv(window.kernel, window.stride), kMaxExtent);
  const Window &row = problem.spec.windows.back();
  return row.dilation == 1 && row.kernel >= kWindowsAlongRow * row.stride &&
         windows >= kWindowsInAll;
}

/// A region should stay in a quarter of the second cache from its zeroing to
/// its last addition.
void Tiler::tileScatter() {
  // The offsets and gradients of this many vectors fill the queue.
  constexpr int64_t kMostVectors = 64;
  plan.merged = sharesWinners();
  if (!packs)
    plan.channelTile = std::min(inner, kMostVectors * plan.width);
  int64_t rowBytes = (packs ? inner : plan.channelTile) * laneBytes;
  for (int64_t size : ArrayRef(problem.input).drop_front())
    rowBytes = std::min(rowBytes * (size > 0 ? size : kLikelySize), kMaxExtent);
  int64_t room =
      machine.scratchBytes * caches.secondBytes / caches.firstBytes / 2;
  int64_t span = problem.spec.isAdaptive()
                     ? problem.maxTaps(0)
                     : problem.spec.windows.front().span();
  plan.rowTile = std::max(room / rowBytes, kTileSpans * span);
}

/// Cuts large global windows into parts if they are too few for threads to
/// share.
void Tiler::splitWindows() {
  constexpr int64_t kMaxParts = 16;
  if (problem.indexType || plan.taskBytes == 0 || problem.inner < 1 ||
      plan.planes || !problem.hasOneWindow() ||
      ShapedType::isDynamicShape(problem.input))
    return;
  int64_t windows = problem.leastPooledBytes /
                    (inner * bytesOf(problem.destElement)) *
                    ceilDiv(inner, kMaxTileVectors * plan.width);
  // An even number divides well among few threads.
  int64_t parts =
      std::min(problem.leastImageBytes / plan.taskBytes / 2 * 2, kMaxParts) /
      std::max<int64_t>(windows, 1);
  if (parts < 2)
    return;
  plan.partTaps = ceilDiv(problem.maxTaps(), parts / 2 * 2);
  plan.columnTile = 1;
}

/// Whether each cache line of the result is written at one go. One that also
/// gets plain stores, or is streamed twice, is very slow.
bool Tiler::streamsWholeLines() const {
  if (!problem.denseRows || plan.planes || (isForward && problem.indexType) ||
      bytesOf(problem.destElement) != bytesOf(problem.element))
    return false;
  if (!packs)
    return plan.strategy != Strategy::Buffered &&
           plan.rows * plan.columns == 1 && problem.inner % plan.width == 0 &&
           problem.inner > 0;

  // Only the row buffer writes a row in order, with no borders apart.
  bool hasWholeCells =
      isForward || problem.output.back() == 1 ||
      (!problem.spec.isAdaptive() &&
       problem.input.back() % problem.spec.windows.back().stride == 0);
  bool isInOrder = plan.strategy == Strategy::Buffered;
  if (!isForward) {
    if (plan.strategy == Strategy::Window)
      isInOrder = problem.output.back() == 1;
    if (plan.strategy == Strategy::Direct) {
      const Window &window = problem.spec.windows.back();
      isInOrder = window.span() == window.stride && !problem.mayBeCut(last);
    }
  }
  // On most cores a line that two rows share is slow too. In a long row the two
  // ends hardly count, and a row of a few vectors is all ends.
  constexpr int64_t kLongRowBytes = 32 * kCacheLine, kLeastVectors = 6;
  int64_t size = (isForward ? problem.output : problem.input).back();
  if (!isInOrder || !hasWholeCells || size < kLeastVectors * plan.width)
    return false;
  int64_t bytes = size * bytesOf(problem.element);
  bool sharesLines = bytes >= kLongRowBytes || machine.streamsPartialLines;
  return bytes % (sharesLines ? kStreamedBytes : kCacheLine) == 0;
}

/// Several narrow rows read side by side defeat the hardware's prefetcher.
bool Tiler::wantsPrefetch() const {
  if (!machine.prefetchesRows)
    return false;
  if (!isForward || problem.spec.isAdaptive() || plan.planes ||
      !allowsPacking(problem) ||
      inner * bytesOf(problem.element) >= kCacheLine ||
      (plan.columnTile && problem.output.back() > plan.columnTile))
    return false;
  // A step must use up so few cache lines that it can prefetch as many.
  ArrayRef<Window> windows = problem.spec.windows;
  int64_t strides =
      std::min(windows[last].stride * windows[last - 1].stride, kMaxPrefetches);
  int64_t pixels = packs ? pixelsPerVector(plan.width, inner) : plan.columns;
  int64_t lines = ceilDiv(strides * plan.rows * pixels * inner *
                              bytesOf(problem.sourceElement),
                          kCacheLine);
  if (lines * (last == 2 ? windows[0].kernel : 1) > kMaxPrefetches)
    return false;
  // Packed rows have enough work to hide the last cache's latency.
  return problem.input.back() < 0 ||
         problem.leastBytes() >=
             (packs ? caches.lastBytes / 4 : caches.secondBytes);
}

Plan withTiles(Plan plan, const Problem &problem, const Machine &machine) {
  plan.rowTile = plan.columnTile = plan.channelTile = 0;
  plan.partTaps = plan.prefetch = 0;
  plan.taskBytes = machine.taskBytes;
  Tiler tiler(plan, problem, machine);
  auto stream = [&] {
    plan.streaming =
        outgrowsCaches(problem, machine) && tiler.streamsWholeLines();
  };
  auto prefetch = [&] {
    if (tiler.wantsPrefetch())
      plan.prefetch = kPrefetchBytes / bytesOf(problem.sourceElement);
  };
  switch (plan.strategy) {
  case Strategy::Scalar:
    break;
  case Strategy::Window:
    tiler.tileLongRows();
    if (!tiler.isForward) {
      stream();
      break;
    }
    tiler.splitWindows();
    if (!tiler.packs)
      tiler.tileWindow();
    break;
  case Strategy::Direct:
    tiler.tileLongRows();
    stream();
    prefetch();
    break;
  case Strategy::Buffered:
    tiler.tileBuffer();
    stream();
    prefetch();
    break;
  case Strategy::Registers:
    prefetch();
    break;
  case Strategy::Scan:
    tiler.tileScan();
    break;
  case Strategy::Scatter:
    tiler.tileScatter();
    break;
  }
  for (int64_t *size :
       {&plan.rowTile, &plan.columnTile, &plan.taskBytes, &plan.prefetch})
    *size = std::min(*size, kMaxExtent);
  return plan;
}

} // namespace poolir
