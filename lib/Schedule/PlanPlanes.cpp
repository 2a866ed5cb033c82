//===- PlanPlanes.cpp - When to transpose narrow planes -------------------===//

#include "Schedule/Planner.h"

using namespace mlir;

namespace poolir {

/// Rows of at most this many vectors are transposed if they are scanned, or
/// overlap heavily: their margins then cost more than two transpositions.
constexpr int64_t kShortLineVectors = 8;
/// Rows of at most this many vectors are mostly the borders of long windows.
constexpr int64_t kBorderVectors = 3;
/// So are rows of up to so many vectors that are only so many windows long.
constexpr int64_t kLongLineVectors = 32, kFewSpans = 8;
/// The most planes that a plan can name.
constexpr int64_t kMaxPlanes = 64;
/// Transposed planes may take so many times the second cache if the alternative
/// is to gather each tap.
constexpr int64_t kGatheringCacheFactor = 2;

/// The least size of a plane and its results together.
static int64_t bytesPerPlane(const Problem &problem) {
  return std::max<int64_t>(
      problem.leastBytes() / std::max<int64_t>(problem.leastPlanes, 1), 1);
}

/// The planes that fill a vector.
static int64_t planesPerVector(const Planner &p) {
  const Problem &problem = p.problem;
  // A scan of a few planes does better in vectors of half the size than along
  // their short rows, where each step waits for the stores of the last.
  if (problem.inner == 1 && !problem.hasDynamicPlanes &&
      2 * problem.leastPlanes <= p.width && p.machine.hasMasks &&
      p.width * p.laneBytes >= kCacheLine && !problem.spec.isAdaptive() &&
      wantsScan(p))
    return p.width / 2;
  if (problem.inner < 2 || p.width < 4 || (p.width == 4 && problem.inner % 2))
    return p.width;
  // With several channels, half as many planes fill a vector too. They are
  // transposed more slowly, but leave fewer idle and take less of the cache.
  bool isLarge =
      bytesPerPlane(problem) > p.machine.caches.secondBytes / 2 / p.width;
  return isLarge || groupFor(problem.leastPlanes, p.width) < p.width
             ? p.width / 2
             : p.width;
}

int64_t planesAtOnce(const Planner &p) {
  const Problem &problem = p.problem;
  // Where each window is located at run time, several vectors share that work.
  int64_t vectors = 1;
  if (ShapedType::isDynamicShape(problem.input))
    vectors = problem.spec.isAdaptive() || problem.maxTaps() <= kMaxUnrolledTaps
                  ? 2
                  : 1;
  else if (problem.spec.isAdaptive())
    vectors = kUsualGroup;
  int64_t least = planesPerVector(p);
  int64_t fitting = 2 * p.machine.caches.firstBytes / bytesPerPlane(problem);
  // They also share the loops of a scan, which are short in such planes.
  if (!problem.spec.isAdaptive() && problem.inner == 1 &&
      problem.input.back() > 0 && !(problem.indexType && p.last == 2) &&
      wantsScan(p)) {
    vectors = 2;
    fitting = p.machine.caches.secondBytes / 4 / bytesPerPlane(problem);
  }
  int64_t most =
      std::min({vectors * least, kMaxPlanes, fitting, problem.leastPlanes});
  return std::max(
      least, groupFor(problem.leastPlanes, llvm::bit_floor<uint64_t>(most)));
}

/// Whether a forward op skips half of its input, all of which would be
/// transposed.
static bool skipsMuch(const Problem &problem) {
  double share = 1;
  for (auto [window, input, output] :
       llvm::zip(problem.spec.windows, problem.input, problem.output))
    share *= double(window.kernel) * (input > 0 && output > 0
                                          ? double(output) / double(input)
                                          : 1 / double(window.stride));
  return problem.direction == Direction::Forward && 2 * share <= 1;
}

/// Whether integers add up in 64 bits, which makes each result dear.
static bool hasWideSums(const Planner &p) {
  return p.laneBytes == 8 && isa<IntegerType>(p.problem.element);
}

/// Whether the last group of `planes` repeats few of them, if that is known.
static bool fillsLanes(const Problem &problem, int64_t planes) {
  return problem.hasDynamicPlanes ||
         4 * problem.leastPlanes >=
             3 * ceilDiv(problem.leastPlanes, planes) * planes;
}

/// Whether large windows overlap on a row of less than two vectors. Most lanes
/// would then hold padding.
static bool isAllBorder(const Planner &p, int64_t planes) {
  const Problem &problem = p.problem;
  int64_t input = problem.input.back();
  if (problem.spec.isAdaptive() || input < 0 ||
      input * problem.inner >= 2 * p.width || !fillsLanes(problem, planes) ||
      problem.maxTaps() < kMaxUnrolledTaps || p.rereads(p.last) == 1)
    return false;
  if (problem.direction != Direction::Forward)
    return !problem.spec.selects();
  return problem.mayBeCut(p.last) && p.laneBytes >= 4 &&
         p.rereads(p.last - 1) > 2;
}

/// Whether long windows overlap along a packed row.
static bool hasLongBorders(const Planner &p, int64_t planes) {
  if (!p.packs || p.rereads(p.last) <= 2)
    return false;
  const Window &last = p.problem.spec.windows.back();
  return last.span() > last.stride + kUsualGroup &&
         fillsLanes(p.problem, planes) && !skipsMuch(p.problem);
}

/// Whether a third of the lanes would take a root for nothing, or a quarter
/// where picking their taps is dear too.
static bool wastesRoots(const Planner &p, int64_t planes) {
  const Problem &problem = p.problem;
  int64_t results =
      problem.output.back() < 0 ? 0 : problem.output.back() * problem.inner;
  int64_t parts = p.machine.hasPermutes ? 3 : 4;
  return hasCostlyResults(problem) && results > 0 &&
         fillsLanes(problem, planes) &&
         parts * results <= (parts - 1) * ceilDiv(results, p.width) * p.width;
}

/// Whether each pixel would get vectors that are much too long, several times.
static bool hasEmptyVectors(const Planner &p, int64_t planes) {
  const Problem &problem = p.problem;
  if (p.packs || (p.rereads(p.last) <= 1 && p.rereads(p.last - 1) <= 1))
    return false;
  // Fuller vectors repay a transposition only if their steps are dear.
  bool isDear = bytesOf(problem.element) < p.laneBytes || problem.indexType ||
                problem.direction != Direction::Forward;
  return 2 * problem.inner < p.width ||
         (isDear && fillsLanes(problem, planes) &&
          !llvm::isPowerOf2_64(problem.inner));
}

/// The longest row whose transposition repays itself in a scan.
static int64_t mostScannedColumns(const Planner &p, int64_t planes,
                                  int64_t pixels) {
  const Problem &problem = p.problem;
  const Window &last = problem.spec.windows.back();
  // The lanes that a last group of planes repeats count against it.
  int64_t used = problem.hasDynamicPlanes
                     ? planes
                     : std::max<int64_t>(problem.leastPlanes, 1);
  int64_t most =
      kShortLineVectors * pixels * used / (ceilDiv(used, planes) * planes);
  // A line of few windows is mostly margins. Channels do without a scan if the
  // windows are short, and without a large block of rows if they have one row,
  // or a few where scanning a packed line is slow.
  int64_t rows =
      p.machine.hasPermutes || p.laneBytes < 4 ? 1 : kMaxUnrolledRange;
  bool staysSmall = last.span() <= kMaxUnrolledTaps ||
                    problem.maxTaps() <= rows * last.kernel;
  if (p.packs && staysSmall && fillsLanes(problem, planes))
    most = std::max(
        most, std::min(kFewSpans * last.span(), kLongLineVectors * pixels));
  return most;
}

/// The same for a row of unknown length. That has so much overhead that its
/// results should fill most of a vector too.
static int64_t mostDynamicColumns(const Planner &p, int64_t pixels,
                                  int64_t stride) {
  const Problem &problem = p.problem;
  // Bytes take twice the steps to transpose.
  int64_t results = pixels * 3 / (p.laneBytes == 1 ? 8 : 4);
  int64_t most =
      std::max(pixels, std::min(stride, kMaxShuffledStride) * results);
  if (problem.spec.isAdaptive())
    return most;
  // A last vector that mostly repeats the one before wastes a costly result.
  if (problem.spec.kind == Kind::Lp || hasWideSums(p))
    most = std::max(most, (2 + std::min(stride, kMaxShuffledStride)) * pixels);
  const Window &last = problem.spec.windows.back();
  // A gradient computes the borders of such a row one element at a time.
  if (problem.direction != Direction::Forward && last.span() > stride)
    most = std::max(most * (stride > 1 ? 2 : 1),
                    (problem.spec.selects() ? 2 : 3) * pixels);
  if (stride <= kMaxShuffledStride && last.span() > stride)
    most = std::max(
        most, std::min(last.leastInput(pixels * 3 / 4),
                       (last.dilation > 1 ? kShortLineVectors : 2) * pixels));
  return most;
}

/// The same for a gradient's row of known length. Its lanes hold windows, which
/// should fill half a vector, and more if spreading their shares takes several
/// shuffles.
static int64_t mostGradientColumns(const Planner &p, int64_t planes,
                                   int64_t pixels, int64_t stride) {
  const Problem &problem = p.problem;
  int64_t taps = problem.maxTaps(p.last);
  bool spreads = !problem.spec.selects() && fillsLanes(problem, planes);
  int64_t quarters =
      spreads && taps != stride && !p.machine.hasPermutes ? 3 : 2;
  int64_t most = std::max(pixels, stride * pixels * quarters / 4) - 1;
  if (spreads && !problem.spec.isAdaptive() && taps > stride + 2)
    most =
        std::max(most, problem.spec.windows.back().leastInput(pixels * 3 / 4));
  return most;
}

/// The longest row of a gradient that is better transposed because its windows
/// overlap. A vector holds `packed` pixels.
static int64_t mostOverlappedColumns(const Planner &p, int64_t planes,
                                     int64_t packed) {
  constexpr int64_t kManyWindows = 25;
  const Problem &problem = p.problem;
  if (problem.direction == Direction::Forward || p.rereads(p.last) == 1 ||
      !fillsLanes(problem, planes))
    return 0;
  if (!problem.spec.selects())
    return p.packs && !p.machine.hasPermutes ? 2 * packed : 0;
  // Few winners take all of one plane's additions, which wait for each other.
  return p.rereads(p.last) * p.rereads(p.last - 1) >= kManyWindows
             ? 2 * problem.spec.windows.back().span()
             : 0;
}

/// The longest packed row of a gradient that is mostly overhead. Such a row
/// waits for its own stores if it puts pieces of a vector into scratch space
/// and soon loads them as a whole.
static int64_t mostStalledColumns(const Planner &p, int64_t packed) {
  const Problem &problem = p.problem;
  if (problem.direction == Direction::Forward || problem.spec.isAdaptive())
    return 0;
  const Window &last = problem.spec.windows.back();
  if (problem.spec.selects() && !problem.isStaged())
    return 0;
  if (problem.spec.selects())
    return problem.maxTaps() == last.kernel
               ? kBorderVectors * packed
               : 2 * std::min(packed, kMaxUnrolledRange);
  // At a long stride each run finds its own ends, and each row goes alone
  // through the row buffer.
  if (last.stride > kMaxShuffledStride ||
      (last.span() > 2 * last.stride &&
       problem.spec.windows[p.last - 1].stride > kMaxShuffledStride))
    return kShortLineVectors * packed;
  bool isBuffered =
      last.span() > 2 * last.stride + 1 || p.rereads(p.last - 1) > kUsualGroup;
  return isBuffered && last.stride > 1 ? kUsualGroup * packed : 0;
}

/// Adapts `bounds`, which are those of rows that fill no vector, to what moving
/// windows cost along a row.
static SizeBounds boundsForWindows(const Planner &p, int64_t planes,
                                   SizeBounds bounds) {
  const Problem &problem = p.problem;
  int64_t cachedPixels = bounds.mostPixels,
          pixels = ceilDiv(p.width, problem.inner),
          taps = problem.maxTaps(p.last);
  bool isForward = problem.direction == Direction::Forward;
  bool readsTaps = isForward || !problem.spec.selects();
  int64_t stride =
      problem.spec.isAdaptive() ? taps : problem.spec.windows.back().stride;
  bool sharesTies =
      problem.indexType && isForward && p.overlap(p.last) >= kHeavyOverlap;
  int64_t packed = p.packs ? pixelsPerVector(p.width, problem.inner) : pixels;
  int64_t tiedColumns =
      sharesTies ? kShortLineVectors * packed * stride - 1 : 0;
  bool hasDearTaps = !isForward || (!problem.spec.isAdaptive() &&
                                    (problem.indexType ||
                                     problem.spec.windows.back().dilation > 1 ||
                                     hasWideSums(p)));
  int64_t longWindow =
      (hasDearTaps && fillsLanes(problem, planes) ? 4 : 2) * pixels;
  // Folding a window's lanes takes several steps that settle ties.
  if (isForward && problem.indexType && !problem.spec.isAdaptive() &&
      fillsLanes(problem, planes))
    longWindow = kShortLineVectors * packed;
  // The lanes of windows that outnumber the columns take one permute.
  if (p.packs && problem.input.back() > 0 && problem.output.back() > 0 &&
      allowsPermuting(problem, packed * problem.inner)) {
    bounds.mostColumns = kBorderVectors * pixels;
    return bounds;
  }
  if (hasFewKnownShares(p) &&
      problem.input.back() >= std::max(pixels / 2, kMaxUnrolledRange)) {
    bounds.mostColumns = 0;
    return bounds;
  }
  if (skipsMuch(problem)) {
    bool isDear = problem.indexType || problem.spec.kind == Kind::Lp;
    bounds.mostColumns =
        problem.input.back() < 0 ? pixels : pixels / (isDear ? 2 : 4);
  } else if ((hasCostlyResults(problem) && problem.output.back() > 0 &&
              problem.output.back() < pixels) ||
             wastesRoots(p, planes)) {
    bounds.mostColumns = bounds.mostPixels;
  } else if (readsTaps && wantsScan(p)) {
    bounds.mostColumns = mostScannedColumns(p, planes, pixels);
    // Channels may then do without a scan.
    if ((problem.hasDynamicPlanes || problem.leastPlanes >= planes) &&
        stride > 1)
      bounds.mostColumns = std::max(bounds.mostColumns, tiedColumns);
    // Rows of a few vectors are mostly overhead.
    if (int64_t input = problem.input.back();
        input > 0 && (input < pixels || input <= kBorderVectors * packed))
      bounds.mostPixels *= 2 * kGatheringCacheFactor;
    // Dilated windows that lie far apart gather each tap from the line.
    if (isForward && stride > kMaxShuffledStride &&
        problem.spec.windows.back().dilation > 1 && fillsLanes(problem, planes))
      bounds.mostColumns = bounds.mostPixels;
  } else if (readsTaps &&
             (problem.spec.isAdaptive() || stride > kMaxShuffledStride) &&
             (stride < longWindow || stride == kMaxExtent)) {
    // Where windows are not a small, fixed distance apart, the lanes of a row
    // must gather their taps. That is slow until one window fills several
    // vectors.
    bounds.mostPixels *= kGatheringCacheFactor;
    bounds.mostColumns = bounds.mostPixels;
  } else if (hasEmptyVectors(p, planes)) {
    // A scatter gains nothing from lanes that repeat a plane.
    bounds.mostColumns = bounds.mostPixels;
    if (!readsTaps)
      bounds.leastPlanes = planes * 3 / 4;
  } else if (sharesTies) {
    bounds.mostColumns = tiedColumns;
    if (fillsLanes(problem, planes))
      bounds.mostColumns = std::max(
          tiedColumns, problem.spec.windows.back().leastInput(2 * pixels));
  } else if (ShapedType::isDynamic(problem.input.back())) {
    bounds.mostColumns = mostDynamicColumns(p, pixels, stride);
  } else if (!isForward && stride <= kMaxShuffledStride) {
    bounds.mostColumns =
        std::max(mostGradientColumns(p, planes, pixels, stride),
                 fillsLanes(problem, planes) ? packed - 1 : packed / 2);
  } else if (isForward && problem.indexType && p.last == 1 && stride > 1 &&
             stride <= kMaxShuffledStride && fillsLanes(problem, planes) &&
             (problem.mayBeCut(p.last) || problem.inner == 3 ||
              taps > kUsualGroup)) {
    // Each result of so short a row is found in a vector of its own.
    bounds.mostColumns = 2 * pixelsPerVector(p.width, problem.inner) - 1;
    if (taps > kUsualGroup)
      bounds.mostColumns =
          std::max(bounds.mostColumns,
                   problem.spec.windows.back().leastInput(pixels * 3 / 4));
  }
  if (readsTaps && hasLongBorders(p, planes)) {
    bounds.mostColumns = std::max(bounds.mostColumns, kBorderVectors * packed);
    bounds.mostPixels =
        std::max(bounds.mostPixels, kGatheringCacheFactor * cachedPixels);
  }
  bounds.mostColumns =
      std::max(bounds.mostColumns, mostOverlappedColumns(p, planes, packed));
  if (fillsLanes(problem, planes))
    bounds.mostColumns =
        std::max(bounds.mostColumns, mostStalledColumns(p, packed));
  // A scan spreads the shares of a long row with less work.
  if (!isForward && readsTaps && !problem.spec.isAdaptive())
    bounds.mostColumns = std::min(
        bounds.mostColumns,
        (fillsLanes(problem, planes) ? kLongLineVectors : kShortLineVectors) *
            packed);
  // But a line that is little longer than its strided windows is mostly zeros.
  if (!isForward && readsTaps && stride > 1 && stride <= kMaxShuffledStride &&
      problem.input.back() > 0 && 2 * taps > problem.input.back() &&
      taps > kMaxUnrolledTaps && problem.maxTaps() <= kUsualGroup * taps &&
      fillsLanes(problem, planes))
    bounds.mostColumns = std::max(bounds.mostColumns, cachedPixels);
  // A scan of packed integers spends its time on widening and counting them.
  if (isForward && hasWideSums(p) && !problem.spec.isAdaptive() &&
      wantsScan(p) && fillsLanes(problem, planes))
    bounds.mostColumns = std::max(bounds.mostColumns, cachedPixels);
  return bounds;
}

/// The same for a global window, which fills the lanes with its own taps unless
/// it has very few.
static SizeBounds boundsForOneWindow(const Planner &p, int64_t planes,
                                     SizeBounds bounds) {
  const Problem &problem = p.problem;
  int64_t pixels = ceilDiv(p.width, problem.inner);
  bool isForward = problem.direction == Direction::Forward;
  bool chooses = problem.indexType && fillsLanes(problem, planes);
  if (chooses && !isForward) {
    // A scatter writes out its scratch space row by row, and waits for its own
    // addition.
    bounds.mostColumns = kShortLineVectors * pixels;
  } else if (chooses && !p.packs) {
    // Odd pixels do not share a vector, and each choice waits for the last.
    bounds.mostColumns = bounds.mostPixels;
  } else {
    bounds.mostPixels = bounds.mostColumns =
        2 * pixels + (problem.indexType ? 1 : 0);
  }
  return bounds;
}

std::optional<SizeBounds> boundsForPlanes(const Planner &p) {
  const Problem &problem = p.problem;
  int64_t planes = planesPerVector(p);
  if (p.scheduler.forced || !allowsPlanes(problem, planes) ||
      problem.inner >= p.width ||
      (wantsRegisters(p) && !isAllBorder(p, planes) && !wastesRoots(p, planes)))
    return std::nullopt;
  int64_t cachedPixels = p.machine.caches.secondBytes /
                         (problem.inner * planes * bytesOf(problem.element));
  // Roots take so long that the next cache keeps up.
  if (hasCostlyResults(problem))
    cachedPixels *= 2 * kGatheringCacheFactor;
  int64_t pixels = ceilDiv(p.width, problem.inner);
  SizeBounds bounds{/*mostColumns=*/pixels - 1,
                    /*mostPixels=*/cachedPixels,
                    /*leastPlanes=*/std::max<int64_t>(planes / 2, 2)};
  // The planes need only fill twice as many lanes as a row does.
  if (int64_t input = problem.input.back(); input > 0)
    bounds.leastPlanes =
        std::min(bounds.leastPlanes,
                 std::max<int64_t>(ceilDiv(2 * input * planes, pixels), 2));
  if (isAllBorder(p, planes)) {
    bounds.mostColumns = bounds.mostPixels;
    return bounds;
  }
  // A scatter in place makes one addition for each window.
  if (problem.direction == Direction::Gradient && problem.spec.selects() &&
      !problem.isStaged() && problem.hasOneWindow())
    return std::nullopt;
  if (llvm::all_of(llvm::seq(p.last + 1),
                   [&](unsigned axis) { return problem.isWhole(axis); }))
    return boundsForOneWindow(p, planes, bounds);
  return boundsForWindows(p, planes, bounds);
}

} // namespace poolir
