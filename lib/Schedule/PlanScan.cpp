//===- PlanScan.cpp - The heuristics of wide windows ----------------------===//

#include "Schedule/Planner.h"

using namespace mlir;

namespace poolir {

/// A scan costs about as much as reading each element this often along an axis:
/// with neighbouring windows that share their taps, with taps that are written
/// out, and with a loop over them.
constexpr int64_t kSharedRereads = 20, kUnrolledRereads = 10,
                  kLoopedRereads = 5;
/// The same for the depth and the rows together in a forward op, and for the
/// columns of a gradient.
constexpr int64_t kDeepRereads = 13;
/// It costs about this many steps that settle a tie, or that pick strided
/// lanes.
constexpr double kTieSteps = 7.5, kPickSteps = 5.5;
/// How much faster a scan is with ranks of 32 bits.
constexpr double kNarrowRankGain = 1.5;
/// A tile spans this many windows, so that the columns or rows which it has in
/// common with its neighbour add little.
constexpr int64_t kTileSpans = 4;
/// A scan also visits the padding, which may be so many times the operands.
constexpr int64_t kMaxPaddedRatio = 4;
/// A line of this many vectors repays the start of the loops that run along it.
constexpr int64_t kMinLineVectors = 64;
/// Adding up this many windows' shares for a vector costs less than its scan.
constexpr int64_t kMaxSparseShares = 4;

/// The steps along the last axis for each element of the input, once the
/// leading axes are reduced.
static double columnSteps(const Planner &p) {
  const Problem &problem = p.problem;
  auto steps = double(p.rereads(p.last));
  for (auto [window, input, output] : llvm::drop_end(
           llvm::zip(problem.spec.windows, problem.input, problem.output)))
    steps *=
        input < 0 ? 1 / double(window.stride) : double(output) / double(input);
  return steps;
}

/// Whether the columns of windows take dear steps, and more of them than a scan
/// of the padded rows would. A step is dear if it settles ties that come out of
/// order, or picks its lanes from three vectors or more.
static bool hasDearColumns(const Planner &p) {
  const Problem &problem = p.problem;
  if (problem.direction != Direction::Forward ||
      !(problem.indexType ||
        (p.packs && problem.spec.windows.back().stride > 2)))
    return false;
  // Full vectors of channels share that work between neighbouring windows.
  if (p.likelyInner() >= p.width && p.overlap(p.last) > 1)
    return false;
  double steps = columnSteps(p);
  // Dilated rows share nothing either.
  if (p.overlap(p.last - 1) == 1 && p.overlap(p.last) == 1 && !p.packs)
    steps += double(p.rereads(p.last - 1) - 1);
  const Window &last = problem.spec.windows.back();
  if (int64_t input = problem.input.back(); input > 0)
    steps *= double(input) /
             double((problem.output.back() - 1) * last.stride + last.span());
  if (p.overlap(p.last) == 1)
    steps *= p.lanesPerElement();
  // Narrow elements have ranks of half the size.
  if (p.packs && problem.indexType && bytesOf(problem.element) < 4)
    steps *= kNarrowRankGain;
  // Ties among the taps of several rows come out of order.
  if (p.packs && problem.indexType && last.kernel > kMaxUnrolledRange &&
      problem.maxTaps() > last.kernel)
    steps *= 2;
  return steps >= (problem.indexType && (last.stride == 1 || !p.packs)
                       ? kTieSteps
                       : kPickSteps);
}

/// A tap costs twice as much with indices, and again in vectors that pixels do
/// not fill.
static int64_t tapWeight(const Planner &p) {
  return (p.problem.indexType ? 2 : 1) *
         (!p.packs && p.likelyInner() < p.width ? 2 : 1);
}

/// Whether a scan beats reducing the depth anew for each row that a group of
/// rows spans.
static bool isDeep(const Planner &p) {
  const Problem &problem = p.problem;
  bool isForward = problem.direction == Direction::Forward;
  bool isDilated = isForward && problem.spec.windows[1].dilation > 1;
  bool isApart =
      isDilated || (isForward && problem.maxTaps(1) > kMaxUnrolledTaps);
  int64_t group = isApart && p.overlap(1) == 1 ? 1 : kUsualGroup;
  int64_t least = isForward ? kDeepRereads : kSharedRereads;
  // Few vectors share the addresses that a loop over the depth works out, and a
  // sum also masks or counts its taps in each.
  if (isForward && !isDilated && tapWeight(p) == 1 &&
      problem.maxTaps(0) * problem.maxTaps(1) > kMaxUnrolledTaps) {
    if (!p.packs && !problem.spec.selects())
      least = kMaxUnrolledRange - 1;
    else if (p.likelyInner() <= 2 * p.width)
      least = kMaxUnrolledRange;
  }
  // A scan also takes the padding through its blocks of ranks.
  const Window &depth = problem.spec.windows.front();
  if (isForward && problem.indexType && depth.stride > 1 &&
      problem.input[0] > 0)
    least = std::min(
        least * ((problem.output[0] - 1) * depth.stride + depth.span()) /
            problem.input[0],
        kMaxExtent);
  return p.rereads(0) > 2 && p.rereads(0) * (p.rereads(1) + group - 1) >=
                                 least * group / tapWeight(p);
}

/// Whether a loop over the taps along `axis` would often wait for its one
/// result. It does if a pixel is a single vector, or has indices.
static bool waitsForTaps(const Planner &p, unsigned axis) {
  const Window &window = p.problem.spec.windows[axis];
  int64_t rereads = p.rereads(axis),
          vectors = ceilDiv(p.likelyInner(), p.width);
  if (p.problem.direction != Direction::Forward || !p.problem.indexType)
    return !p.packs && vectors == 1 && rereads > 2;
  if (p.packs || vectors > 2)
    return rereads > 3;
  if (axis == p.last)
    return rereads > 2 || p.lanesPerElement() > 3;
  return rereads > (vectors == 1 && window.kernel > 2 * window.stride ? 1 : 2);
}

bool isWide(const Planner &p, unsigned axis) {
  const Window &window = p.problem.spec.windows[axis];
  bool isForward = p.problem.direction == Direction::Forward;
  if (isForward && axis == p.last && p.problem.output.back() != 1 &&
      columnSteps(p) * p.lanesPerElement() < 1)
    return false;
  // Rows share their taps in the row buffer, which suits only short strides.
  bool shares =
      p.overlap(axis) > 1 &&
      !(p.packs && p.problem.spec.windows.back().stride > 2 * p.width);
  if (axis + 2 == p.last && isDeep(p))
    return true;
  // The depth's taps are never shared, so each counts as in a loop.
  if (axis + 2 == p.last && p.rereads(axis) >= kLoopedRereads &&
      window.kernel > kMaxUnrolledRange &&
      !(isForward && (p.packs || p.planes)))
    return true;
  // At a long stride each window has its own lanes, and chooses among its rows
  // anew.
  if (axis < p.last && isForward && p.problem.indexType && p.packs &&
      p.problem.spec.windows.back().stride > kMaxShuffledStride &&
      p.rereads(axis) >= kHeavyOverlap)
    return true;
  if (axis == p.last && hasDearColumns(p))
    return true;
  // Without permutes a line is scanned slowly, and phases take a load for only
  // a few of its taps.
  if (shares && p.packs && allowsPhases(p.problem) && !p.machine.hasPermutes)
    return false;
  if (window.kernel >= kMaxUnrolledTaps && waitsForTaps(p, axis))
    return true;
  bool isUnrolled = window.kernel <= kMaxUnrolledTaps && isForward &&
                    window.stride <= kMaxShuffledStride &&
                    p.problem.spec.kind != Kind::Lp && tapWeight(p) == 1;
  // Lanes that hold one window's taps also load what lies between them.
  int64_t loads = axis == p.last && p.packs && isForward &&
                          window.stride > kMaxShuffledStride &&
                          p.rereads(axis) > 2
                      ? window.dilation
                      : 1;
  // A gradient adds the windows around an element even if they do not exist.
  if (!isForward && axis == p.last &&
      (p.problem.output.back() > 2 || p.problem.output.back() < 0) &&
      ceilDiv(window.kernel, window.stride) > kDeepRereads)
    return true;
  double waste = p.rereads(axis) > 2 ? p.lanesPerElement() : 1;
  int64_t least = shares       ? kSharedRereads
                  : isUnrolled ? kUnrolledRereads
                               : kLoopedRereads;
  return double(window.kernel) * (isForward ? 1 : waste) > kMaxUnrolledRange &&
         double(p.rereads(axis) * loads) * waste >= double(least);
}

bool wantsScan(const Planner &p) {
  const Problem &problem = p.problem;
  bool hasWideAxis = false;
  int64_t visits = 1;
  for (auto [axis, window] : llvm::enumerate(problem.spec.windows)) {
    int64_t input = problem.input[axis];
    if (input > 0 &&
        (problem.output[axis] - 1) * window.stride + window.span() >
            kMaxPaddedRatio * std::max(input, problem.output[axis]))
      return false;
    hasWideAxis |= isWide(p, axis);
    if (axis < p.last)
      visits = std::min(visits * std::min(ceilDiv(window.span(), window.stride),
                                          problem.output[axis] < 0
                                              ? kMaxExtent
                                              : problem.output[axis]),
                        kMaxExtent);
  }
  // A scan packs the pixels, so each lane takes a root that is wanted.
  if (hasCostlyResults(problem) && !problem.spec.isAdaptive() &&
      p.lanesPerElement() > 2)
    return true;
  // For each row, a gather visits every window that spans it, even if the row
  // lies between that window's taps.
  return hasWideAxis ||
         (problem.direction == Direction::Gradient &&
          double(visits) * p.lanesPerElement() >= kSharedRereads);
}

/// Where windows overlap little, reads their columns, or for a gradient their
/// shares, in place of scanning the line.
static void planLine(Planner &p) {
  const Problem &problem = p.problem;
  if (!allowsSparseScan(problem))
    return;
  const Window &last = problem.spec.windows.back();
  if (problem.direction != Direction::Forward) {
    int64_t pixels = p.lanes == LaneAxis::Channels
                         ? 1
                         : pixelsPerVector(p.width, problem.inner);
    p.sparse = pixels - 1 + last.kernel <= kMaxSparseShares * last.stride;
    return;
  }
  p.sparse = last.kernel <= kScanSteps * last.stride;
  if (p.lanes == LaneAxis::Channels || last.stride <= kMaxShuffledStride ||
      !allowsScanAlongTaps(problem, p.width))
    return;
  // A scan along the lanes, and the folding of a vector of taps, take a step
  // for each doubling.
  int64_t pixels = pixelsPerVector(p.width, problem.inner),
          steps = llvm::Log2_64(pixels);
  if (last.kernel + steps * pixels <= (2 * steps + kScanSteps) * last.stride) {
    p.sparse = true;
    p.lanes = LaneAxis::Taps;
  }
}

/// Whether to scan each row along itself before the leading axes. That scan
/// changes the rows' length, and the others change their number.
static bool startsWithLine(const Planner &p) {
  const Problem &problem = p.problem;
  ArrayRef<Window> windows = problem.spec.windows;
  bool isForward = problem.direction == Direction::Forward;
  // An f64 leaves no room in its rank to settle ties, so they should come in
  // row-major order.
  if (isForward && problem.indexType && problem.element.isF64())
    return llvm::all_of(windows.drop_back(),
                        [](const Window &each) { return each.stride == 1; });
  auto likelySizes = [&](unsigned axis) {
    int64_t input = problem.input[axis] > 0 ? problem.input[axis]
                                            : kTileSpans * windows[axis].span();
    return std::pair(double(input), double(std::max<int64_t>(
                                        windows[axis].outputSize(input), 1)));
  };
  double imageRows = 1, pooledRows = 1, scannedRows = 1, scans = 0;
  for (unsigned axis : llvm::seq(p.last)) {
    auto [input, output] = likelySizes(axis);
    imageRows *= input;
    pooledRows *= output;
    scannedRows *= std::max(input, output);
    scans += windows[axis].kernel > 1 ? 1 : 0;
  }
  const Window &last = windows.back();
  auto [input, output] = likelySizes(p.last);
  double starts = (output - 1) * double(last.stride) + 1;
  double line =
      last.kernel == 1 ? 0 : (isForward ? starts : input) + double(last.span());
  // Packed pixels are scanned by shuffles.
  if (p.lanes != LaneAxis::Channels)
    line *= 2;
  double onImage = scans * scannedRows * starts + imageRows * line,
         onPooled = scans * scannedRows * input + pooledRows * line;
  constexpr double kClearGain = 0.9;
  return isForward ? onImage < kClearGain * onPooled
                   : onPooled < kClearGain * onImage;
}

/// Whether vectors of two registers stay full. They halve what the scan's many
/// small loops spend on themselves.
static bool wantsLongVectors(const Planner &p) {
  const Problem &problem = p.problem;
  if (hasCostlyResults(problem) || p.lanes == LaneAxis::Taps ||
      p.laneBytes < 4 || (p.sparse && problem.direction != Direction::Forward))
    return false;
  if (p.lanes == LaneAxis::Channels)
    return p.channelTile >= 2 * p.width &&
           (ceilDiv(p.likelyInner(), p.width) % 2 == 0 ||
            p.likelyInner() > kMaxUnrolledRange * p.width);
  // Ranks of whole pixels already take more registers than there are.
  return (problem.inner == 1 || !problem.indexType) &&
         problem.output.back() * problem.inner >= kMaxUnrolledRange * p.width;
}

void planScan(Planner &p) {
  planLine(p);
  p.lineFirst = !p.sparse && startsWithLine(p);
  const Problem &problem = p.problem;
  bool isForward = problem.direction == Direction::Forward;
  const Window &rows = problem.spec.windows[p.last - 1],
               &columns = problem.spec.windows.back();
  int64_t inner = p.likelyInner();
  if (p.lanes == LaneAxis::Channels)
    inner = p.channelTile =
        std::min(inner, std::max(p.width, 2 * kCacheLine / p.laneBytes));
  p.stretch = wantsLongVectors(p) ? 2 : 1;

  // The blocks of rows should stay in the second cache, and a line in the
  // first.
  int64_t bytes = inner * p.laneBytes * (problem.indexType ? 2 : 1);
  int64_t fitting =
      std::min(p.machine.caches.secondBytes / 2 / rows.kernel, p.scratchBytes) /
      bytes;
  int64_t line = std::max({fitting, kMinLineVectors * p.width / inner,
                           kTileSpans * columns.span()});
  // If they cannot, longer rows at least repeat less and are prefetched better.
  if (line * rows.kernel * bytes > p.machine.caches.secondBytes)
    line *= 2;
  p.columnTile = (line - columns.span()) / (isForward ? columns.stride : 1) + 1;
  // The next row can arrive from beyond that cache while this one is scanned.
  if (isForward && p.lanes == LaneAxis::Width && rows.kernel > 1 &&
      columns.stride == 1 && problem.input.back() > 0 &&
      problem.leastImageBytes > p.machine.caches.secondBytes)
    p.prefetch = std::min(std::min(problem.input.back() * inner, kMaxExtent) *
                              rows.dilation,
                          kMaxExtent);
  // With a depth, a block holds whole tiles of rows, so those should be small.
  int64_t band =
      std::max(kTileSpans * rows.span(), p.last == 2 ? 1 : kMinLineVectors) *
      (p.last == 2 ? 1 : 2);
  p.rowTile = ceilDiv(band, isForward ? rows.stride : 1);
}

} // namespace poolir
