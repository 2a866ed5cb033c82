//===- Applicability.cpp - Which plans the lowering can follow ------------===//

#include "Analysis/Applicability.h"
#include "Analysis/KnownRow.h"

using namespace mlir;
using namespace poolir;

/// The widest window that a row buffer has room for, with its padding.
constexpr int64_t kMaxBufferedSpan = int64_t(1) << 14;
/// The most elements that the window of a scan may span, all axes together.
constexpr int64_t kMaxScannedSpan = int64_t(1) << 26;
/// The most taps of a window whose indices cannot wrap in a group of windows.
constexpr int64_t kMaxSharedIndexTaps = int64_t(1) << 20;

bool poolir::allowsPlanes(const Problem &problem, int64_t count) {
  // A broadcast operand is read in place, with its channels as the lanes.
  if (problem.hasBroadcasts && (problem.spec.layout != Layout::ChannelsFirst ||
                                problem.leastPlanes < count))
    return false;
  return problem.isContiguous && allowsPacking(problem) &&
         problem.direction != Direction::Unpool && count > 1 &&
         llvm::isPowerOf2_64(count);
}

static bool allowsScan(const Problem &problem) {
  int64_t span = 1;
  for (const Window &window : problem.spec.windows)
    span = std::min(span * window.span(), kMaxExtent);
  return !problem.spec.isAdaptive() && span <= kMaxScannedSpan &&
         (problem.direction == Direction::Forward ||
          problem.spec.form() == Form::Sum);
}

int64_t poolir::mostScannedDepth(const Problem &problem) {
  if (!problem.numbersTaps())
    return 0;
  const Window &depth = problem.spec.windows.front();
  int64_t weight = problem.maxTaps() / depth.kernel + 1;
  // Narrow elements are faster with numbers that fit beside them in an i32.
  int64_t narrow =
      (kMaxExtent >> std::min<int64_t>(8 * bytesOf(problem.element), 32)) /
      weight;
  int64_t positions = narrow >= kMaxUnrolledRange * depth.span()
                          ? narrow
                          : kMaxExtent / 2 / weight;
  return std::max<int64_t>((positions - depth.span()) / depth.stride, 1);
}

double poolir::scanNumbers(const Problem &problem, const Plan &plan) {
  if (!problem.numbersTaps()) {
    int64_t positions = 1;
    for (int64_t size : problem.input)
      positions =
          size < 0 ? kMaxExtent : std::min(positions * size, kMaxExtent);
    return double(positions);
  }
  // It numbers the taps through a whole tile, as it would a plane.
  double greatest = 0, weight = 1;
  unsigned last = problem.spec.spatialRank - 1;
  for (unsigned axis = last + 1; axis-- > 0;) {
    const Window &window = problem.spec.windows[axis];
    int64_t windows =
        problem.output[axis] < 0 ? kMaxExtent : problem.output[axis];
    int64_t tile = axis == last       ? plan.columnTile
                   : axis + 1 == last ? plan.rowTile
                                      : mostScannedDepth(problem);
    greatest += weight * double((tile ? std::min(tile, windows) : windows) *
                                    window.stride +
                                window.span());
    weight *= double(window.kernel);
  }
  return greatest;
}

bool poolir::allowsPacking(const Problem &problem) {
  return problem.denseRows && problem.inner >= 1 &&
         problem.inner <= kMaxPackedInner;
}

static bool isApplicableBackward(const Problem &problem, Strategy strategy) {
  if (problem.direction == Direction::Unpool)
    return strategy == Strategy::Scatter;
  if (strategy == Strategy::Registers)
    return false;
  if (strategy == Strategy::Scatter)
    return problem.spec.selects();
  if (strategy == Strategy::Scan)
    return allowsScan(problem);
  if (strategy == Strategy::Window || problem.spec.isAdaptive())
    return strategy == Strategy::Window;
  const Window &last = problem.spec.windows.back();
  // The row buffer's first margin has a fixed size.
  if (strategy == Strategy::Buffered &&
      (last.isSame() ? ShapedType::isDynamic(problem.input.back())
                     : last.padBegin >= last.span()))
    return false;
  return last.stride <= kMaxShuffledStride && last.span() <= kMaxUnrolledTaps;
}

bool poolir::isApplicable(const Problem &problem, Strategy strategy,
                          LaneAxis lanes) {
  if (lanes != LaneAxis::Channels && !allowsPacking(problem))
    return false;
  bool slides = !problem.spec.isAdaptive();
  Window last = slides ? problem.spec.windows.back() : Window();
  if (problem.direction != Direction::Forward && strategy != Strategy::Scalar)
    return lanes != LaneAxis::Taps && isApplicableBackward(problem, strategy);
  switch (strategy) {
  case Strategy::Scalar:
    return lanes == LaneAxis::Channels;
  case Strategy::Window:
    return lanes == LaneAxis::Taps ? last.dilation <= kMaxPickedDilation
                                   : lanes == LaneAxis::Channels;
  case Strategy::Direct:
    if (!slides)
      return false;
    if (lanes == LaneAxis::Width)
      return last.stride <= kMaxShuffledStride &&
             last.kernel <= kMaxUnrolledTaps;
    return lanes == LaneAxis::Channels;
  case Strategy::Buffered:
    return lanes != LaneAxis::Taps && last.span() <= kMaxBufferedSpan;
  case Strategy::Scan:
    return allowsScan(problem);
  case Strategy::Registers:
    return lanes == LaneAxis::Width;
  case Strategy::Scatter:
    return false;
  }
  llvm_unreachable("unknown strategy");
}

bool poolir::allowsScalable(const Problem &problem) {
  // A body may call a function of the C library, one lane at a time.
  if (problem.hasBodies())
    return false;
  return isa<FloatType>(problem.element) || problem.spec.form() == Form::Norm ||
         problem.exactQuotient();
}

bool poolir::allowsSharing(const Problem &problem, unsigned axis) {
  if (problem.direction == Direction::Unpool || problem.spec.isAdaptive())
    return false;
  const Window &window = problem.spec.windows[axis];
  if (problem.direction == Direction::Gradient)
    return window.span() <= kMaxUnrolledTaps;
  // Indices count from the first window of a group, and must not wrap.
  return window.kernel <= kMaxUnrolledTaps &&
         (!problem.indexType || (window.stride <= kMaxUnrolledTaps &&
                                 problem.maxTaps() <= kMaxSharedIndexTaps));
}

bool poolir::allowsOptimism(const Problem &problem) {
  return problem.direction == Direction::Forward && problem.spec.selects() &&
         problem.spec.nan == NanMode::Propagate && problem.mayBeNan();
}

bool poolir::allowsWidening(const Problem &problem) {
  return problem.direction == Direction::Forward && problem.indexType &&
         bytesOf(problem.element) < 4;
}

bool poolir::allowsPeeling(const Problem &problem) {
  return problem.direction == Direction::Forward && problem.masksPadding() &&
         problem.mayBeCut(problem.spec.spatialRank - 2);
}

bool poolir::allowsSparseScan(const Problem &problem) {
  const Window &last = problem.spec.windows.back();
  return last.stride > 1 &&
         (problem.direction == Direction::Forward || last.dilation == 1);
}

bool poolir::allowsScanAlongTaps(const Problem &problem, int64_t width) {
  const Window &last = problem.spec.windows.back();
  int64_t pixels = pixelsPerVector(width, problem.inner);
  return problem.direction == Direction::Forward && pixels > 1 &&
         last.dilation == 1 && last.kernel >= 2 * pixels;
}

static bool computesOnlyValues(const Problem &problem) {
  return problem.direction == Direction::Forward && !problem.indexType;
}

bool poolir::allowsPermuting(const Problem &problem, int64_t lanes) {
  int64_t output = problem.output.back();
  return computesOnlyValues(problem) && problem.spec.isAdaptive() &&
         (output < 0 || problem.input.back() <= output) &&
         bytesOf(problem.accumulator()) == 4 &&
         llvm::is_contained({8, 16}, lanes);
}

bool poolir::allowsPhases(const Problem &problem) {
  return computesOnlyValues(problem) && problem.inner == 1 &&
         !problem.spec.isAdaptive() &&
         problem.spec.windows.back().stride == 1 &&
         problem.spec.windows.back().dilation == 1;
}

/// Whether each field that `plan` sets is one that its strategy reads, and that
/// the problem allows.
static bool hasFittingFields(const Problem &problem, const Plan &plan) {
  using S = Strategy;
  unsigned last = problem.spec.spatialRank - 1;
  bool packs = plan.lanes == LaneAxis::Width, fits = true;
  auto field = [&](
                   bool isSet, ArrayRef<S> readers,
                   function_ref<bool()> isAllowed = [] { return true; }) {
    if (isSet)
      fits &= llvm::is_contained(readers, plan.strategy) && isAllowed();
  };
  field(plan.run > 1, S::Registers);
  field(plan.taps > 1, S::Window);
  field(plan.rows > 1, {S::Direct, S::Buffered, S::Registers},
        [&] { return allowsSharing(problem, last - 1); });
  field(plan.columns > 1, {S::Direct, S::Buffered},
        [&] { return allowsSharing(problem, last); });
  field(plan.phases > 1, S::Buffered, [&] {
    return packs && allowsPhases(problem) && llvm::isPowerOf2_64(plan.phases) &&
           plan.phases <= problem.maxTaps(last);
  });
  field(plan.optimistic,
        {S::Scalar, S::Window, S::Direct, S::Buffered, S::Registers},
        [&] { return allowsOptimism(problem) && !plan.scalable; });
  field(
      plan.scalable,
      {S::Scalar, S::Window, S::Direct, S::Buffered, S::Registers, S::Scatter},
      [&] { return allowsScalable(problem); });
  field(plan.widened, {S::Window, S::Direct, S::Buffered, S::Registers},
        [&] { return allowsWidening(problem); });
  field(plan.peeled, {S::Direct, S::Buffered, S::Registers},
        [&] { return allowsPeeling(problem); });
  field(plan.merged, S::Scatter, [&] { return packs && problem.inner == 1; });
  field(plan.line == ScanLine::First, S::Scan);
  field(plan.isSparse(), S::Scan, [&] { return allowsSparseScan(problem); });
  return fits;
}

/// Whether `plan` has what its strategy cannot do without.
static bool hasNeededFields(const Problem &problem, const Plan &plan) {
  bool alongTaps = plan.lanes == LaneAxis::Taps;
  // Tiles bound the scratch space.
  bool hasTiles =
      plan.columnTile && (plan.lanes != LaneAxis::Channels || plan.channelTile);
  switch (plan.strategy) {
  case Strategy::Window:
    // Dilated taps are picked from vectors of several pixels.
    return !alongTaps || problem.spec.isAdaptive() ||
           problem.spec.windows.back().dilation == 1 ||
           pixelsPerVector(plan.width, problem.inner) > 1;
  case Strategy::Buffered:
    return hasTiles;
  case Strategy::Registers: {
    std::optional<KnownRow> row = KnownRow::of(problem, plan.width);
    return row && row->allowsRun(plan.run) && !plan.columnTile;
  }
  case Strategy::Scan:
    if (alongTaps &&
        !(plan.isSparse() && allowsScanAlongTaps(problem, plan.width)))
      return false;
    return hasTiles && plan.width > 1 &&
           scanNumbers(problem, plan) <= kMaxExtent;
  default:
    return true;
  }
}

Problem poolir::solvedBy(const Plan &plan, const Problem &problem) {
  return plan.planes ? problem.acrossPlanes(plan.planes) : problem;
}

bool poolir::isApplicable(const Problem &problem, const Plan &plan) {
  int64_t planes = plan.planes;
  if (plan.strategy == Strategy::Scalar ? planes != 0 : !problem.isOneKernel())
    return false;
  if (planes &&
      (!allowsPlanes(problem, planes) || plan.streaming || plan.partTaps))
    return false;
  Problem solved = solvedBy(plan, problem);
  return isApplicable(solved, plan.strategy, plan.lanes) &&
         hasFittingFields(solved, plan) && hasNeededFields(solved, plan);
}
