//===- PlanPlanes.cpp - When to transpose narrow planes -------------------===//

#include "Schedule/Planner.h"

using namespace mlir;

namespace poolir {

/// Rows of at most this many vectors are transposed if they are scanned, or
/// overlap heavily: their margins then cost more than two transpositions.
constexpr int64_t kShortLineVectors = 4;
/// Transposed planes may take so many times the second cache if the alternative
/// is to gather each tap.
constexpr int64_t kGatheringCacheFactor = 2;

int64_t planesAtOnce(const Planner &p) {
  const Problem &problem = p.problem;
  if (problem.inner < 2 || p.width < 4)
    return p.width;
  // With several channels, half as many planes fill a vector too. They are
  // transposed more slowly, but leave fewer idle and take less of the cache.
  int64_t bytes = (problem.leastImageBytes + problem.leastPooledBytes) /
                  std::max<int64_t>(problem.leastPlanes, 1);
  bool isLarge = bytes > p.machine.caches.secondBytes / 2 / p.width;
  return isLarge || groupFor(problem.leastPlanes, p.width) < p.width
             ? p.width / 2
             : p.width;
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

std::optional<SizeBounds> boundsForPlanes(const Planner &p) {
  const Problem &problem = p.problem;
  int64_t planes = planesAtOnce(p);
  if (p.scheduler.forced || !allowsPlanes(problem, planes) ||
      problem.inner >= p.width || wantsRegisters(p))
    return std::nullopt;
  int64_t pixelBytes = problem.inner * planes * bytesOf(problem.element);
  int64_t pixels = ceilDiv(p.width, problem.inner),
          taps = problem.maxTaps(p.last);
  SizeBounds bounds{/*mostColumns=*/pixels - 1,
                    /*mostPixels=*/p.machine.caches.secondBytes / pixelBytes,
                    /*leastPlanes=*/planes / 2};
  // One window fills the lanes with its own taps, unless it has very few.
  if (llvm::all_of(llvm::seq(p.last + 1),
                   [&](unsigned axis) { return problem.isWhole(axis); })) {
    // A scatter in place makes one addition for each plane.
    if (problem.direction == Direction::Gradient && problem.spec.selects() &&
        !problem.isStaged())
      return std::nullopt;
    bounds.mostPixels = bounds.mostColumns = 2 * pixels;
    return bounds;
  }

  bool isForward = problem.direction == Direction::Forward;
  bool readsTaps = isForward || !problem.spec.selects();
  int64_t stride =
      problem.spec.isAdaptive() ? taps : problem.spec.windows.back().stride;
  bool sharesTies =
      problem.indexType && isForward && p.overlap(p.last) >= kHeavyOverlap;
  int64_t tiedColumns =
      sharesTies ? kShortLineVectors * pixels * stride - 1 : 0;
  if (skipsMuch(problem)) {
    bounds.mostColumns = pixels / kShortLineVectors;
  } else if (hasCostlyResults(problem) && problem.output.back() > 0 &&
             problem.output.back() < pixels) {
    bounds.mostColumns = bounds.mostPixels;
  } else if (readsTaps && wantsScan(p)) {
    // The lanes that a last group of planes repeats count against it.
    int64_t used = problem.hasDynamicPlanes
                       ? planes
                       : std::max<int64_t>(problem.leastPlanes, 1);
    // A scan through the depth keeps many rows, which must fit the cache too.
    int64_t vectors = p.last == 2 ? kShortLineVectors / 2 : kShortLineVectors;
    bounds.mostColumns =
        vectors * pixels * used / (ceilDiv(used, planes) * planes);
    // Channels may then do without a scan.
    if (used >= planes && stride > 1)
      bounds.mostColumns = std::max(bounds.mostColumns, tiedColumns);
    // Rows that do not fill one vector are all overhead.
    if (int64_t input = problem.input.back(); input > 0 && input < pixels)
      bounds.mostPixels *= 2 * kGatheringCacheFactor;
  } else if (readsTaps &&
             (problem.spec.isAdaptive() || stride > kMaxShuffledStride) &&
             (stride < 2 * pixels || stride == kMaxExtent)) {
    // Where windows are not a small, fixed distance apart, the lanes of a row
    // must gather their taps. That is slow until one window fills a vector.
    bounds.mostPixels *= kGatheringCacheFactor;
    bounds.mostColumns = bounds.mostPixels;
  } else if (!p.packs && 2 * problem.inner < p.width &&
             (p.rereads(p.last) > 1 || p.rereads(p.last - 1) > 1)) {
    // These pixels would each get a vector that is mostly empty, several times.
    // A scatter gains nothing from lanes that repeat a plane.
    bounds.mostColumns = bounds.mostPixels;
    if (!readsTaps)
      bounds.leastPlanes = planes * 3 / 4;
  } else if (sharesTies) {
    bounds.mostColumns = tiedColumns;
  } else if (ShapedType::isDynamic(problem.input.back())) {
    // A row of unknown length has so much overhead that its results should fill
    // most of a vector too.
    bounds.mostColumns =
        std::max(pixels, std::min(stride, kMaxShuffledStride) * pixels * 3 / 4);
    // A gradient computes the borders of such a row one element at a time.
    if (!isForward && !problem.spec.isAdaptive() &&
        problem.spec.windows.back().span() > stride && stride > 1)
      bounds.mostColumns *= 2;
  } else if (!isForward && stride <= kMaxShuffledStride) {
    // A gradient's lanes hold windows, which should fill half a vector.
    bounds.mostColumns = std::max(bounds.mostColumns, stride * pixels / 2 - 1);
  }
  return bounds;
}

} // namespace poolir
