//===- Scan.cpp - The loop nest of the scan strategy ----------------------===//

#include "Analysis/Applicability.h"
#include "Kernels/Nest/Margins.h"
#include "Kernels/Scan/Scanner.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace poolir {

Scanner::Scanner(const Kernel &kernel, ArrayRef<ScanAxis> axes, Task &task,
                 ArrayRef<Index> largest, int64_t channels)
    : kernel(kernel), b(kernel.b),
      ranks(kernel.reduction().withIndices
                ? std::make_optional<Ranks>(
                      kernel.reduction(),
                      scanNumbers(kernel.problem, kernel.plan))
                : std::nullopt),
      reduction(ranks ? ranks->reduction() : kernel.reduction()), axes(axes),
      pitch(channels), scansLineFirst(kernel.plan.line == ScanLine::First),
      loadsMargins(axes.back().isPadded && (ranks || !holdsSources(kernel))),
      lineScan(reduction, task, kernel.plan.width, axes.back().window.kernel,
               channels * axes.back().window.dilation,
               axes.back().extent(largest.back()) * channels,
               kernel.orderAlong(scansLineFirst ? 0 : axes.size() - 1)) {
  int64_t width = kernel.plan.width;
  if (kernel.plan.lanes == LaneAxis::Taps)
    tapsAtOnce = pixelsPerVector(width, pitch);
  // Align the first source of the first tile.
  lead = 2 * width + llvm::mod(-axes.back().pad.low() * pitch, width);
  Index positions = axes.back().extent(largest.back());
  Index length = positions * pitch + lead + 2 * lineScan.slack();
  line = {reduction, task, length + width + kMaxShuffledStride * pitch};
  // Vectors reach a little beyond the taps, where subnormal junk would be slow.
  fillIdentity({0, lead});
  fillIdentity({length - 2 * lineScan.slack(), length});
  Index columns = scansLineFirst ? axes.back().starts(largest.back())
                  : loadsMargins ? positions
                                 : minOf(positions, axes.back().end());
  // The depth is scanned first, for each row of the tile apart.
  for (auto [number, axis] : llvm::enumerate(axes.drop_back()))
    rowScans.emplace_back(
        reduction, task, width, axis.window.kernel, columns * pitch,
        number + 2 < axes.size() ? axes[1].extent(largest[1]) : 1,
        kernel.orderAlong(number));
}

/// The elements of the line that pass through the leading axes' scans.
Span Scanner::rowElements() const {
  if (scansLineFirst)
    return {lead, axes.back().starts(tile.back().size()) * pitch + lead};
  const Span &columns = loadsMargins ? padded : filled;
  return {offsetOf(columns.begin), offsetOf(columns.end)};
}

/// Pads the line, and leaves at each position the window that starts there.
void Scanner::reduceLine(function_ref<void(const Index &)> meanwhile) const {
  const ScanAxis &axis = axes.back();
  if (axis.isPadded && !loadsMargins)
    copyMargins();
  fillIdentity({offsetOf(reach.begin), offsetOf(padded.begin)},
               /*isBackward=*/true);
  fillIdentity({offsetOf(padded.end), offsetOf(reach.end)});
  if (!kernel.plan.isSparse())
    lineScan.reduce(line, {lead, offsetOf(reach.end - axis.window.span() + 1)},
                    meanwhile);
}

/// Fetches `element` of the results at `row`, and of the sources ahead of those
/// at `steps`. Memory is otherwise idle while the line is scanned.
void Scanner::prefetch(ArrayRef<Step> steps, ArrayRef<Index> row,
                       const Index &element) const {
  if (!kernel.plan.prefetch || !kernel.isForward() || !kernel.pooled)
    return;
  SmallVector<Index> source, result(row);
  for (auto [axis, results, step] : llvm::zip(axes, tile, steps))
    source.push_back(axis.start(results.begin) + step.offset);
  source.push_back(filled.begin);
  result.push_back(tile.back().begin);
  auto fetch = [&](const View &view, ArrayRef<Index> position, bool isWrite) {
    memref::PrefetchOp::create(b, view.flat,
                               (view.at(outer, position) + element +
                                (isWrite ? 0 : kernel.plan.prefetch))
                                   .value(b),
                               isWrite,
                               /*localityHint=*/3, /*isDataCache=*/true);
  };
  fetch(kernel.image, source, /*isWrite=*/false);
  fetch(kernel.pooled, result, /*isWrite=*/true);
}

/// Hands the line to the scan of the next axis. It holds the results at `row`
/// of the axes before that.
void Scanner::passOn(ArrayRef<Step> steps, ArrayRef<Index> row) const {
  size_t level = row.size();
  const ScanAxis &axis = axes[level];
  if (level == steps.size()) {
    if (!scansLineFirst)
      reduceLine([&](const Index &element) { prefetch(steps, row, element); });
    return storeResults(row);
  }
  Index start = steps[level].offset - (axis.window.span() - 1);
  Index result = floorDiv(start, axis.stride);
  Value endsWindow =
      both(b, isLess(b, -1, start), isLess(b, start - result * axis.stride, 1));
  // A row that has no source at any depth stays the identity.
  bool isDepth = level + 1 < steps.size();
  ifElse(b, isDepth ? hasSource(level + 1, steps.back()) : Value(), [&] {
    rowScans[level].push(steps[level].number - steps[level].skipped,
                         isDepth ? steps.back().offset : 0, line, rowElements(),
                         endsWindow);
  });
  ifElse(b, endsWindow, [&] {
    SmallVector<Index> next(row);
    next.push_back(
        (tile[level].begin + result).within(0, axis.results.high() - 1));
    passOn(steps, next);
  });
}

/// Visits the rows that the tile's windows span. Those of a dilated window are
/// a dilation apart, so it takes each such sequence in turn.
void Scanner::walk(ArrayRef<Step> steps) const {
  if (steps.size() + 1 == axes.size()) {
    loadLine(steps);
    return passOn(steps, {});
  }
  const ScanAxis &axis = axes[steps.size()];
  int64_t dilation = axis.window.dilation;
  Index extent = axis.extent(tile[steps.size()].size());
  forRange(b, {0, dilation}, [&](const Index &first) {
    // No window ends before its last tap.
    Index skipped =
        axis.isPadded
            ? 0
            : clampTo<Index>(ceilDiv(Index(0) -
                                         axis.start(tile[steps.size()].begin) -
                                         first,
                                     dilation),
                             0, axis.window.kernel - 1);
    forRange(b, {0, ceilDiv(extent - first, dilation) - skipped},
             [&](const Index &visited) {
               SmallVector<Step, 2> next(steps);
               Index number = visited + skipped;
               next.push_back({first + number * dilation, number, skipped});
               walk(next);
             });
  });
}

void Scanner::scanTile(ArrayRef<Index> outer, ArrayRef<Span> tile,
                       const Span &channels) {
  this->outer = outer;
  this->tile = tile;
  this->channels = channels;
  const ScanAxis &last = axes.back();
  reach.begin = last.start(tile.back().begin);
  reach.end = reach.begin + last.extent(tile.back().size());
  filled.begin = clampTo(Index(0), reach.begin, reach.end);
  filled.end = clampTo(last.end(), filled.begin, reach.end);
  padded =
      last.isPadded ? validColumns(kernel.lastAxis(), reach, filled) : filled;
  walk({});
}

void emitScan(const Kernel &whole) {
  const Plan &plan = whole.plan;
  const Shape &shape = whole.shape;
  assert(!whole.spec.isAdaptive() && !plan.scalable &&
         "a scan needs sliding windows and fixed vectors");
  if (shape.inner.is(0))
    return;
  Index Axis::*side = whole.isForward() ? &Axis::output : &Axis::input;
  SmallVector<ScanAxis, 0> axes;
  SmallVector<Tiling, 0> tilings;
  SmallVector<Index> counts = shape.outer, largest;
  for (const Axis &axis : shape.axes) {
    size_t after = shape.axes.size() - axes.size() - 1;
    axes.emplace_back(axis, whole.isForward(), after == 0 && plan.isSparse());
    Index results = axis.wanted(side).size();
    tilings.emplace_back(results, after == 0 ? plan.columnTile
                                  : after == 1
                                      ? plan.rowTile
                                      : mostScannedDepth(whole.problem));
    counts.push_back(tilings.back().count);
    largest.push_back(minOf(results, tilings.back().largest));
  }
  Tiling channels(shape.inner, whole.packsPixels() ? 0 : plan.channelTile,
                  plan.width);
  counts.push_back(channels.count);
  whole.forEachTask(counts, [&](const Kernel &kernel, Task &task) {
    Scanner scanner(kernel, axes, task, largest, channels.largest);
    task.enterRest([&](ArrayRef<Index> at) {
      SmallVector<Span, 0> tile;
      for (auto [axis, tiling, number] :
           llvm::zip(shape.axes, tilings, at.drop_front(shape.outer.size()))) {
        Index first = axis.wanted(side).begin;
        Span part = tiling.tile(number);
        tile.push_back({first + part.begin, first + part.end});
      }
      scanner.scanTile(at.take_front(shape.outer.size()), tile,
                       channels.tile(at.back()));
    });
  });
}

} // namespace poolir
