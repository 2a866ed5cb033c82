//===- PlanRegisters.cpp - The heuristics of short rows -------------------===//

#include "Analysis/KnownRow.h"
#include "Schedule/Planner.h"

using namespace mlir;

namespace poolir {

/// A row of more vectors repays the loops and the buffer of other strategies.
constexpr int64_t kShortRowVectors = 8;
/// The most taps of a window, without indices and with them, that cost less in
/// half-empty vectors than a transposition of the planes.
constexpr int64_t kMaxNarrowTaps = 27, kMaxNarrowIndexTaps = 9;
/// A row of this many elements costs more than its transposition, whatever the
/// window.
constexpr int64_t kTinyRow = 4;
/// The most rows of a window with indices.
constexpr int64_t kMaxIndexRows = 3;

/// The vectors of a row of `size` pixels.
static int64_t vectorsOf(const Planner &p, int64_t size) {
  return ceilDiv(size, pixelsPerVector(p.width, p.problem.inner));
}

/// The run that takes the fewest shuffles, if any is allowed.
static std::optional<int64_t> bestRun(const Planner &p, const KnownRow &row) {
  int64_t inputs = vectorsOf(p, row.input),
          outputs = vectorsOf(p, int64_t(row.windows.size()));
  // A shuffle takes two vectors, and a reduction follows each pick.
  int64_t pickCost = std::max(inputs - outputs, outputs) + outputs;
  auto cost = [&](int64_t run) {
    int64_t steps = llvm::Log2_64(run);
    int64_t picks = ceilDiv(row.longest(), run);
    if (!row.isIdempotent) {
      int64_t rests = 0;
      for (const KnownRow::Taps &taps : row.windows)
        rests |= taps.valid.size() % run;
      picks = row.longest() / run + llvm::popcount<uint64_t>(rests);
    }
    return 2 * steps * inputs + picks * pickCost;
  };
  std::optional<int64_t> best;
  for (int64_t run = 1; run <= std::max<int64_t>(row.longest(), 1); run *= 2)
    if (row.allowsRun(run) && (!best || cost(run) < cost(*best)))
      best = run;
  return best;
}

bool allowsRegisters(const Problem &problem, int64_t width) {
  std::optional<KnownRow> row = KnownRow::of(problem, width);
  return row && llvm::any_of(llvm::seq(kMaxDoublings + 1), [&](int64_t steps) {
           return row->allowsRun(int64_t(1) << steps);
         });
}

/// Whether unaligned loads serve better on a machine without permutes. A
/// shuffle that crosses the groups of a vector then takes several instructions.
static bool hasDearCrossings(const Planner &p) {
  const Problem &problem = p.problem;
  const Window &window = problem.spec.windows.back();
  // The other strategies need their vectors half full, and rows that share
  // their overhead.
  bool isShortStride =
      window.stride <= 2 || (window.stride == 3 && window.kernel > 3);
  int64_t least =
      p.width +
      (window.kernel == window.stride && !problem.spec.selects() ? 0 : 1);
  bool othersFit = isShortStride && problem.inner == 1 && p.laneBytes <= 4 &&
                   problem.input.back() >= least &&
                   2 * problem.output.back() >= least &&
                   problem.maxTaps(p.last - 1) > 1;
  if (!othersFit || p.machine.hasPermutes ||
      p.machine.vectorBits <= 8 * kShuffleBytes)
    return false;
  // Halves are converted to be shuffled.
  if (isa<FloatType>(problem.element) && bytesOf(problem.element) == 2)
    return true;
  if (wantsOrderedTies(p) ||
      (p.last == 2 && (window.kernel <= 2 || window.stride == 1) &&
       vectorsOf(p, problem.input.back()) > (p.laneBytes == 1 ? 1 : 2)))
    return true;
  if (window.kernel <= 2)
    return !problem.spec.selects() && window.stride == 2 &&
           !problem.mayBeCut(p.last);
  // A sum also blends zeros into its borders.
  if (window.dilation > 1 ||
      (!problem.spec.selects() && problem.mayBeCut(p.last)))
    return true;
  if (p.laneBytes == 1)
    return window.kernel > window.stride + 2 && window.stride > 1;
  return window.kernel > (window.stride > 1 ? window.stride + 1 : 3) ||
         (window.stride == 1 && vectorsOf(p, problem.input.back()) > 2);
}

/// Whether a row has very few results, though they take several rows of taps,
/// with borders or indices.
static bool hasFewDearResults(const Planner &p) {
  const Problem &problem = p.problem;
  int64_t results = problem.output.back() * problem.inner;
  return results < kTinyRow && 4 * results <= p.width &&
         (problem.indexType || problem.mayBeCut(p.last)) &&
         problem.maxTaps() >= kMaxUnrolledRange &&
         problem.maxTaps() > problem.maxTaps(p.last);
}

bool wantsRegisters(const Planner &p) {
  const Problem &problem = p.problem;
  if (!p.packs || problem.direction != Direction::Forward ||
      !allowsRegisters(problem, p.width))
    return false;
  int64_t input = problem.input.back(), output = problem.output.back();
  // A window that lies two vectors from the next fills the lanes by itself.
  if (input * problem.inner >= 2 * p.width * output)
    return false;
  bool hasManyTaps =
      p.rereads(p.last - 1) > 1 &&
      problem.maxTaps() >
          (problem.indexType ? kMaxNarrowIndexTaps : kMaxNarrowTaps);
  bool isCostly = hasCostlyResults(problem);
  bool isNarrow =
      2 * (isCostly ? output : input) * problem.inner <= p.width &&
      (hasManyTaps || isCostly || input * problem.inner <= kTinyRow);
  if ((isNarrow || hasFewDearResults(p)) && problem.leastPlanes >= p.width &&
      allowsPlanes(problem, p.width))
    return false;
  // Each row of a window with indices has its own shuffles, which transposed
  // planes do without.
  if (problem.spec.isAdaptive())
    return !problem.indexType ||
           problem.maxTaps() <= 2 * kMaxIndexRows * problem.maxTaps(p.last) ||
           problem.leastPlanes < p.width;
  if (hasDearCrossings(p))
    return false;
  if (llvm::any_of(llvm::seq(p.last),
                   [&](unsigned axis) { return isWide(p, axis); }))
    return false;
  // Tall windows need large groups of rows, which would spill.
  if (p.overlap(p.last - 1) >= 2 * kUsualGroup &&
      vectorsOf(p, input) > kShortRowVectors / 2)
    return false;
  // Pixels of three channels make each of a tall window's loads a shuffle,
  // and LLVM moves such pixels of bf16 lane by lane.
  if (!llvm::isPowerOf2_64(problem.inner) &&
      (problem.element.isBF16() ||
       problem.maxTaps() >= kMaxUnrolledRange * problem.maxTaps(p.last)))
    return false;
  // With indices, each row of a window is reduced along its width by itself.
  if (problem.indexType &&
      problem.maxTaps() > kMaxIndexRows * problem.maxTaps(p.last))
    return false;
  // A stride then takes several shuffles of values and of indices for each.
  int64_t stride = problem.spec.windows.back().stride;
  if (problem.indexType && !p.machine.hasPermutes && stride > 1 &&
      stride <= kMaxShuffledStride && input * problem.inner > p.width)
    return false;
  // Bytes cross the halves of a vector slowly, which wide windows often do.
  if (p.laneBytes == 1 && p.overlap(p.last) >= kHeavyOverlap)
    return false;
  // At a long stride, the other strategies load each pixel by itself.
  return vectorsOf(p, input) <= kShortRowVectors || stride > kMaxShuffledStride;
}

void planRegisters(Planner &p) {
  const Problem &problem = p.problem;
  KnownRow row = *KnownRow::of(problem, p.width);
  p.run = *bestRun(p, row);
  // Neighbouring vectors of windows need the same runs.
  if (problem.indexType && p.run > 1)
    p.unroll = kUsualGroup;
  unsigned axis = p.last - 1;
  if (!allowsSharing(problem, axis))
    return;
  // Rows go in groups to share their taps, or else a step's overhead. The
  // hardware prefetches best if few are read side by side.
  int64_t overlap = p.overlap(axis), size = problem.output[axis];
  if (overlap >= 2 * kUsualGroup && !problem.indexType)
    p.rows = evenGroup(size, 2 * kUsualGroup);
  else if (overlap > 2 || (vectorsOf(p, row.input) <= (p.last == 2 ? 2 : 1) &&
                           problem.maxTaps(axis) <= kUsualGroup))
    p.rows = evenGroup(size, kUsualGroup);
}

} // namespace poolir
