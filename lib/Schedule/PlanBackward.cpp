//===- PlanBackward.cpp - The heuristics of gradients ---------------------===//

#include "Schedule/Planner.h"

using namespace mlir;

namespace poolir {

/// The most vectors of channels in a region of a scatter. Their offsets and
/// gradients then fill its queue.
constexpr int64_t kMaxScatterVectors = 64;
/// A region of a scatter holds this many windows' rows, because it decodes
/// again the windows that also reach into its neighbour.
constexpr int64_t kRegionWindows = 4;
/// Wider vectors hardly speed up a gather: their loads cross cache lines, and
/// their comparisons run on one port.
constexpr int64_t kMaxGatherGain = 8;
/// A scan costs as much as visiting this many windows for each stored vector.
constexpr int64_t kMaxWindowsPerVector = 2;
/// A row with this many columns for each of its border outweighs the border.
constexpr int64_t kColumnsPerBorderColumn = 6;
/// What a tap costs a gather with 64-bit indices, if it costs 1 with others.
constexpr double kWideIndexCost = 1.75;
/// A scan costs at least this many such visits for a row, however short.
constexpr int64_t kMinWindowsPerRow = 24;
/// The size to expect of a dynamic axis.
constexpr int64_t kLikelySize = 64;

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

/// The largest window whose max gradient is gathered. A gather takes a vector
/// step for each tap, and a scatter three or four scalar steps for each lane.
/// Gathering along packed rows leaves lanes idle, and along short ones most.
static int64_t mostGatheredTaps(const Planner &p) {
  int64_t outputs = p.problem.output.back();
  bool isStrided = p.problem.spec.windows.back().stride > 1;
  int64_t lanes = std::min(p.width, kMaxGatherGain);
  // A border takes a loop, over all that its windows span. A row may be all
  // border if its size is dynamic, and transposed planes mostly are. Many
  // channels share that loop.
  const Window &window = p.problem.spec.windows.back();
  if (window.dilation > 1 && outputs < window.span() &&
      (outputs > 0 || p.planes ||
       (window.kernel > 2 && window.span() > kMaxUnrolledRange)) &&
      p.likelyInner() < kUsualGroup * p.width)
    return kUsualGroup;
  // Unpadded windows may well be nearly as large as such a plane, and one
  // vector of channels shares nothing.
  if (outputs < 0 && (p.planes || p.problem.inner == p.width) &&
      window.stride == 1 && !p.problem.mayBeCut(p.last) &&
      !p.problem.mayBeCut(p.last - 1))
    return kUsualGroup;
  if (outputs < 0 && (p.planes || p.problem.maxTaps() > lanes + 1))
    return lanes + 1;
  if (!p.packs) {
    bool isCheap = p.last == 2 ? !isStrided && !p.planes : isStrided;
    int64_t most = (isCheap ? 4 : 3) * lanes;
    // A scatter would also have to write out its scratch space.
    if (isStrided && p.problem.isStaged() && window.dilation == 1)
      most += p.machine.hasMasks ? most : most / 2;
    return most;
  }
  bool isShort = outputs > 0 && outputs < lanes;
  bool suitsLongWindows =
      isStrided && p.problem.isStaged() && p.machine.hasMasks;
  return (isShort ? 1 : suitsLongWindows ? 3 : 2) * lanes + 1;
}

/// The taps of a window, weighed by what a gather spends on each.
static double gatheredTaps(const Planner &p) {
  const Problem &problem = p.problem;
  double taps = double(problem.maxTaps()) * p.lanesPerElement();
  // Comparing 64-bit indices takes two vectors, whose masks must be packed.
  if (problem.indexType && bytesOf(problem.indexType) > p.laneBytes &&
      !p.machine.hasMasks)
    taps *= kWideIndexCost;
  // Dilated taps share no loads, and pixels of three channels take three
  // registers for each share. That tells beyond 3x3, and in packed volumes.
  if ((problem.maxTaps() > kMaxUnrolledRange + 1 || (p.last == 2 && p.packs)) &&
      (p.isDilated() || (p.packs && problem.inner == 3)))
    taps *= 2;
  // A short packed row is all border, where each tap takes a shuffle.
  int64_t columns = problem.input.back();
  if (p.packs && columns > 0 && columns * problem.inner < 3 * p.width &&
      problem.maxTaps() > kMaxUnrolledRange + 1 &&
      problem.spec.windows.back().stride == 1)
    taps *= 2;
  // It also visits the windows that a small image lacks.
  for (auto [window, input, output] :
       llvm::zip(problem.spec.windows, problem.input, problem.output)) {
    int64_t covers = ceilDiv(window.kernel, window.stride);
    if (input > 0 && input > 2 * window.stride * output - 1)
      taps *= double(input) / double(window.stride * output);
    else if (input > 0 && covers > output)
      taps *= double(covers) / double(output);
  }
  return taps;
}

/// The most windows that hold one element, leaving out the last `skipped` axes.
static int64_t windowsAround(const Problem &problem, unsigned skipped = 0) {
  int64_t around = 1;
  for (auto [each, outputs] : llvm::zip(
           ArrayRef(problem.spec.windows).drop_back(skipped), problem.output))
    around = std::min(
        around * std::min({each.kernel, ceilDiv(each.span(), each.stride),
                           outputs < 0 ? kMaxExtent : outputs}),
        kMaxExtent);
  return around;
}

/// Whether `window` beats a scan for an average whose windows lie far apart.
/// It loops over the windows around an element once for a whole run of a packed
/// row, or for the unrolled channels of one pixel.
static bool hasFewWindows(const Planner &p) {
  const Problem &problem = p.problem;
  const Window &window = problem.spec.windows.back();
  int64_t run = problem.output.back() == 1 ? window.kernel : window.stride;
  if (problem.spec.selects() || window.dilation > 1 ||
      run <= kMaxShuffledStride)
    return false;
  int64_t inner = p.likelyInner();
  int64_t vectors = p.packs ? run * inner / p.width
                            : std::min(ceilDiv(inner, p.width), kUsualGroup);
  if (problem.output.back() != 1) {
    // A stride holds two runs, unless the windows just touch.
    if (p.packs && window.kernel % window.stride != 0)
      vectors = vectors * 3 / 4;
    // Finding a run's ends costs as much as scanning a few vectors, and more
    // if sizes are dynamic, unless the scan has a depth too.
    int64_t shortest = problem.input.back() < 0 ? kLikelySize : 0;
    if (p.packs
            ? vectors < kUsualGroup || run * inner < shortest
            : inner < p.width || (inner == p.width && run < kMaxUnrolledRange))
      return false;
    if (!p.packs && inner <= kMaxUnrolledRange * p.width)
      vectors *= std::max<int64_t>(run / kMaxUnrolledTaps, 1);
    if (p.packs && p.last == 2)
      vectors *= kUsualGroup;
  }
  int64_t least = p.packs && problem.output.back() == 1 ? kMinWindowsPerRow : 0;
  return windowsAround(problem) <=
         std::max(kMaxWindowsPerVector * vectors, least);
}

bool hasFewKnownShares(const Planner &p) {
  const Problem &problem = p.problem;
  if (problem.direction != Direction::Gradient || problem.spec.selects() ||
      problem.spec.isAdaptive() || problem.inner != 1 || p.last != 1 ||
      p.isDilated() || ShapedType::isDynamicShape(problem.input) ||
      problem.isStaged() || problem.input.back() > kLikelySize)
    return false;
  bool hasInterior = problem.input.back() >= 2 * p.width;
  return llvm::all_of(problem.spec.windows, [&](const Window &window) {
    return window.stride <= 2 &&
           window.kernel <= (hasInterior ? 2 * window.stride + 1 : 3);
  });
}

static bool wantsBuffer(const Planner &p) {
  const Problem &problem = p.problem;
  const Window &window = problem.spec.windows.back();
  int64_t covers = ceilDiv(window.span(), window.stride);
  // The row buffer lets an average add its shares one axis at a time, and frees
  // the registers that three dimensions would run out of.
  if (!problem.spec.selects() &&
      windowsAround(problem, 1) > (covers > 1 || p.packs ? 1 : 2) * kUsualGroup)
    return true;
  // A volume of unknown size masks and scales each share, for few vectors.
  if (!p.packs && !problem.spec.selects() && p.last == 2 && covers > 1 &&
      problem.input.back() < 0 && p.likelyInner() <= 2 * p.width)
    return true;
  // Transposed planes are mostly border, where each share is masked and scaled.
  if (p.planes && !problem.spec.selects() && covers > 1 &&
      windowsAround(problem) > kMaxUnrolledCovers)
    return true;
  // So are rows of a few dilated windows.
  if (!p.packs && !problem.spec.selects() && window.dilation > 1 &&
      (p.planes ||
       (problem.input.back() < 0 && p.likelyInner() <= 2 * p.width)))
    return true;
  if (!p.packs)
    return p.last == 2 ? covers > 2 : !problem.spec.selects() && covers > 3;
  if (!problem.spec.selects() && covers > 2 && !hasFewKnownShares(p))
    return true;
  // It also has no borders. Those interrupt streaming stores, and where sizes
  // are dynamic, or the borders wider than a vector, they are computed one
  // element at a time.
  bool isLong = window.span() - window.stride > 1 || window.stride == 1;
  int64_t border = window.span() - window.stride, size = problem.input.back();
  // A border that takes several vectors of cells is not written out.
  int64_t pixels = pixelsPerVector(p.width, problem.inner);
  int64_t weight = kColumnsPerBorderColumn *
                   (border > pixels * window.stride ? kUsualGroup : 1);
  bool isWide = border > pixels && border * weight > size;
  return hasBorders(problem) &&
         (canStream(p, true) || isWide || (size < 0 && isLong));
}

static SmallVector<Strategy> preferredStrategies(const Planner &p) {
  const Problem &problem = p.problem;
  if (problem.spec.isAdaptive() && problem.direction == Direction::Gradient &&
      problem.isStaged() &&
      ((problem.hasOneWindow() && p.planes) ||
       (p.likelyInner() >= kUsualGroup * p.width &&
        problem.maxTaps() <= kMaxUnrolledTaps)))
    return {Strategy::Window};
  if (problem.direction == Direction::Unpool || problem.spec.isAdaptive())
    return {Strategy::Scatter};
  const Window &window = problem.spec.windows.back();
  Strategy forWide = hasFewWindows(p) ? Strategy::Window : Strategy::Scan;
  if (problem.output.back() == 1) {
    if (wantsScan(p))
      return {Strategy::Scatter, forWide};
    if (window.dilation > 1 || (!p.packs && windowsAround(problem) > 1))
      return {Strategy::Scatter, Strategy::Buffered,
              p.packs || windowsAround(problem) >= kUsualGroup ||
                      (window.dilation > 1 && p.likelyInner() <= 2 * p.width)
                  ? forWide
                  : Strategy::Window};
    if (!p.packs && problem.isStaged() &&
        (problem.isWhole(p.last) || p.likelyInner() > 2 * p.width))
      return {Strategy::Window};
    // A short row that its window does not fill is all overhead in runs.
    if (p.packs && !problem.isWhole(p.last) && problem.input.back() > 0 &&
        problem.input.back() <= kMaxUnrolledRange)
      return {Strategy::Scatter, Strategy::Buffered};
    return {Strategy::Scatter, Strategy::Window};
  }

  SmallVector<Strategy> preferred;
  if ((gatheredTaps(p) > double(mostGatheredTaps(p)) &&
       (windowsAround(problem) > 1 || problem.maxTaps() > kMaxUnrolledTaps ||
        (p.packs && p.last == 2))) ||
      window.stride > kMaxShuffledStride)
    preferred.push_back(Strategy::Scatter);
  if (wantsScan(p))
    preferred.push_back(forWide);
  if (wantsBuffer(p))
    preferred.push_back(Strategy::Buffered);
  // In three dimensions, each vector of a packed row would loop over many
  // windows.
  if (p.packs && p.last == 2 && windowsAround(problem) >= 2 * kMaxUnrolledRange)
    preferred.push_back(Strategy::Scan);
  preferred.push_back(Strategy::Direct);
  // If none of these applies, `window` runs. It visits every window over an
  // element, anew for each run of columns that the same windows hold. That is
  // slow for a max, and for an average unless the windows are few and the runs
  // long.
  preferred.push_back(Strategy::Scatter);
  if (windowsAround(problem) >=
          (p.packs ? kMaxUnrolledRange + 1 : kUsualGroup) ||
      (p.packs && window.stride < p.width) || p.likelyInner() <= p.width)
    preferred.push_back(forWide);
  return preferred;
}

/// Whether a few winners may well be those of all windows in a scatter's queue,
/// so that their additions would wait for each other. Several channels take
/// turns anyway.
static bool sharesWinners(const Planner &p) {
  constexpr int64_t kWindowsAlongRow = 8, kWindowsInAll = 512;
  const PoolSpec &spec = p.problem.spec;
  if (spec.isAdaptive() || p.lanes == LaneAxis::Channels ||
      p.problem.inner != 1)
    return false;
  int64_t windows = 1;
  for (const Window &window : spec.windows)
    windows =
        std::min(windows * ceilDiv(window.kernel, window.stride), kMaxExtent);
  const Window &last = spec.windows.back();
  return last.dilation == 1 && last.kernel >= kWindowsAlongRow * last.stride &&
         windows >= kWindowsInAll;
}

static void planScatter(Planner &p) {
  p.merged = sharesWinners(p);
  // Rows should stay in a quarter of the second cache from their zeroing to
  // their last addition.
  const Caches &caches = p.machine.caches;
  int64_t room = p.scratchBytes * caches.secondBytes / caches.firstBytes / 2;
  int64_t inner = p.likelyInner();
  if (p.lanes == LaneAxis::Channels)
    inner = p.channelTile = std::min(inner, kMaxScatterVectors * p.width);
  int64_t rowBytes = inner * p.laneBytes;
  for (int64_t size : ArrayRef(p.problem.input).drop_front())
    rowBytes = std::min(rowBytes * (size > 0 ? size : kLikelySize), kMaxExtent);
  const PoolSpec &spec = p.problem.spec;
  int64_t span =
      spec.isAdaptive() ? p.problem.maxTaps(0) : spec.windows.front().span();
  p.rowTile =
      std::min(std::max(room / rowBytes, kRegionWindows * span), kMaxExtent);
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
  // A series, which is one row, has nothing to share.
  if (size < 0 && window.span() == 1 && stride == 1)
    return 1;
  // A step of several rows has no loops, so all taps must be few, or be added
  // up by the row buffer.
  if (problem.maxTaps() > 2 * kMaxUnrolledTaps &&
      (problem.spec.selects() || p.strategy == Strategy::Direct))
    return 1;
  // A max has a different share for each tap, and those soon fill the
  // registers. A small plane needs the larger group all the same, to spread its
  // overhead.
  bool isCrowded =
      problem.spec.selects() && (problem.maxTaps() > p.machine.registers ||
                                 (p.strategy == Strategy::Buffered &&
                                  (size < 0 || size > 2 * kUsualGroup)));
  int64_t rows =
      isCrowded || (window.span() <= stride && p.strategy == Strategy::Direct)
          ? kUsualGroup / 2
          : kUsualGroup;
  if (stride == 1 && rows == kUsualGroup && !alongChannels)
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
  if (p.strategy == Strategy::Scan)
    return planScan(p);
  p.tileLongRows();
  bool packs = p.lanes != LaneAxis::Channels;
  if (p.strategy == Strategy::Window) {
    p.streaming = (!packs || problem.output.back() == 1) && canStream(p, packs);
    if (!p.streaming)
      p.unroll = packs ? kUsualGroup : p.channelUnroll(kUsualGroup);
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
    p.tileForBuffer(problem.output.back(),
                    ceilDiv(window.span(), window.stride) + 1, 1,
                    p.rows * problem.sharesPerWindow() * p.laneBytes);
    p.columnTile *= window.stride;
  }
}

} // namespace poolir
