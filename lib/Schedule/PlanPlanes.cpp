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

std::optional<SizeBounds> boundsForPlanes(const Planner &p) {
  const Problem &problem = p.problem;
  if (p.scheduler.forced || !allowsPlanes(problem, p.width) ||
      problem.inner >= p.width || wantsRegisters(p))
    return std::nullopt;
  int64_t pixelBytes = problem.inner * p.width * bytesOf(problem.element);
  int64_t pixels = ceilDiv(p.width, problem.inner),
          taps = problem.maxTaps(p.last);
  SizeBounds bounds{/*mostColumns=*/pixels - 1,
                    /*mostPixels=*/p.machine.caches.secondBytes / pixelBytes,
                    /*leastPlanes=*/p.width / 2};
  // One window fills the lanes with its own taps, unless it has very few.
  if (llvm::all_of(llvm::seq(p.last + 1),
                   [&](unsigned axis) { return problem.isWhole(axis); })) {
    bounds.mostPixels = bounds.mostColumns = 2 * pixels;
    return bounds;
  }

  // Where windows are not a small, fixed distance apart, the lanes of a row
  // must gather their taps. That is slow until one window fills a vector.
  int64_t stride =
      problem.spec.isAdaptive() ? taps : problem.spec.windows.back().stride;
  if ((problem.spec.isAdaptive() || stride > kMaxShuffledStride) &&
      (stride < 2 * pixels || stride == kMaxExtent)) {
    bounds.mostPixels *= kGatheringCacheFactor;
    bounds.mostColumns = bounds.mostPixels;
  } else if (!p.packs && 2 * problem.inner < p.width) {
    // These pixels would each get a vector that is mostly empty.
    bounds.mostColumns = bounds.mostPixels;
  } else if (wantsScan(p)) {
    bounds.mostColumns = kShortLineVectors * pixels;
  } else if (problem.indexType && problem.direction == Direction::Forward &&
             p.overlap(p.last) >= kHeavyOverlap) {
    bounds.mostColumns = kShortLineVectors * pixels * stride - 1;
  } else if (ShapedType::isDynamic(problem.input.back())) {
    // A row of unknown length has so much overhead that its results should fill
    // a vector too.
    bounds.mostColumns = std::min(stride, kMaxShuffledStride) * pixels;
  }
  return bounds;
}

} // namespace poolir
