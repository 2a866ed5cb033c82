//===- Scan.cpp - The loop nest of the scan strategy ----------------------===//
//
// Each row of the input is loaded once, into a line of scratch space. The line
// passes through a scan for each leading axis, then is scanned along itself,
// and then holds the windows of stride 1. A stride picks some of those.
//
// An average's gradient is the same sum over the windows' shares, spread out by
// the stride with zeros between them. Where that spreads the rows too, there
// are fewer rows before the leading axes' scans than after, so the line is
// scanned along itself first. So it is at stride 1 where ranks do not settle
// ties, which then come in row-major order.
//
//===----------------------------------------------------------------------===//

#include "Conversion/PoolToAffine/Scan/Scan.h"
#include "Conversion/PoolToAffine/Backward/Shares.h"
#include "Conversion/PoolToAffine/Forward/Forward.h"
#include "Conversion/PoolToAffine/Scan/Ranks.h"
#include "Emit/Elements.h"
#include "Schedule/Applicability.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace poolir {
using namespace arith;

namespace {
/// One axis as a scan sees it: `sources` lie `spacing` positions apart, with
/// the identity between and around them, and a window starts at every
/// `stride`th.
struct ScanAxis {
  ScanAxis(const Axis &axis, bool isForward)
      : window(*axis.window), spacing(isForward ? 1 : window.stride),
        stride(isForward ? window.stride : 1),
        pad(isForward ? axis.padBegin : window.span() - 1 - axis.padBegin),
        sources(isForward ? axis.input : axis.output),
        results(isForward ? axis.output : axis.input) {
    // One tap has no distance to the next.
    if (window.kernel == 1)
      window.dilation = 1;
  }

  /// How many positions the windows of `count` results span.
  Index extent(const Index &count) const {
    return (count - 1) * stride + window.span();
  }
  Index start(const Index &result) const { return result * stride - pad; }
  /// The position after the last source.
  Index end() const { return (sources - 1) * spacing + 1; }

  Window window;
  int64_t spacing, stride;
  Index pad, sources, results;
};

/// Computes tiles of results, one row of sources at a time.
class Scanner {
public:
  /// A tile has at most `largest` results on each axis, and `channels`
  /// channels.
  Scanner(const Kernel &kernel, ArrayRef<ScanAxis> axes, Task &task,
          ArrayRef<Index> largest, int64_t channels);

  void scanTile(ArrayRef<Index> outer, ArrayRef<Span> tile,
                const Span &channels);

private:
  /// Where a row lies on a leading axis: among the tile's positions, and among
  /// those of them that are a whole number of dilations apart. The first
  /// `skipped` of those are padding, and were not visited.
  struct Step {
    Index offset, number, skipped;
  };

  Index offsetOf(const Index &position) const {
    return (position - axes.back().start(tile.back().begin)) * pitch + lead;
  }
  void walk(ArrayRef<Step> steps) const;
  void fillIdentity(const Span &elements, bool isBackward = false) const;
  Value indexAt(const Place &place, int64_t pixels, ArrayRef<Step> steps) const;
  void storeSpaced(Value shares, const Index &offset, int64_t pixels) const;
  void loadSources(ArrayRef<Index> row, ArrayRef<Step> steps) const;
  Value hasSource(size_t level, const Step &step) const;
  Span rowElements() const;
  void reduceLine(function_ref<void(const Index &)> meanwhile = nullptr) const;
  void prefetch(ArrayRef<Step> steps, ArrayRef<Index> row,
                const Index &element) const;
  void loadLine(ArrayRef<Step> steps) const;
  void passOn(ArrayRef<Step> steps, ArrayRef<Index> row) const;
  Partial loadWindows(const Index &offset, Lanes lanes, int64_t pixels) const;
  Partial readWindows(const Index &offset, Lanes lanes, int64_t pixels) const;
  void storeResults(ArrayRef<Index> row) const;

  const Kernel &kernel;
  Emitter &b;
  /// With indices, the line holds ranks, and `reduction` is of those.
  std::optional<Ranks> ranks;
  Reduction reduction;
  ArrayRef<ScanAxis> axes;
  /// The elements of a pixel in the line, and before its first pixel.
  int64_t pitch, lead;
  bool scansLineFirst;
  /// The taps of one window that a vector holds, if results are found so.
  int64_t tapsAtOnce = 1;
  LineScan lineScan;
  Partials line;
  SmallVector<RowScan, 0> rowScans;

  // The tile being computed.
  ArrayRef<Index> outer;
  ArrayRef<Span> tile;
  Span channels;
  /// Its columns' positions, and those from its first source to its last.
  Span reach, filled;
};
} // namespace

static bool startsWithLine(ArrayRef<ScanAxis> axes, bool withIndices) {
  if (withIndices)
    return llvm::all_of(axes,
                        [](const ScanAxis &axis) { return axis.stride == 1; });
  return llvm::any_of(axes.drop_back(),
                      [](const ScanAxis &axis) { return axis.spacing > 1; });
}

Scanner::Scanner(const Kernel &kernel, ArrayRef<ScanAxis> axes, Task &task,
                 ArrayRef<Index> largest, int64_t channels)
    : kernel(kernel), b(kernel.b),
      ranks(kernel.reduction().withIndices
                ? std::make_optional<Ranks>(kernel.reduction())
                : std::nullopt),
      reduction(ranks ? ranks->reduction() : kernel.reduction()), axes(axes),
      pitch(channels),
      scansLineFirst(startsWithLine(axes, reduction.withIndices)),
      lineScan(reduction, task, kernel.plan.getWidth(),
               axes.back().window.kernel,
               channels * axes.back().window.dilation,
               kernel.orderAlong(scansLineFirst ? 0 : axes.size() - 1)) {
  int64_t width = kernel.plan.getWidth();
  if (kernel.plan.getLanes() == LaneAxis::Taps)
    tapsAtOnce = pixelsPerVector(width, pitch);
  // Align the first source of the first tile.
  lead = 2 * width + llvm::mod(-axes.back().pad.low() * pitch, width);
  Index positions = axes.back().extent(largest.back());
  Index length = positions * pitch + lead + 2 * lineScan.slack();
  line = {reduction, task, length + width + kMaxShuffledStride * pitch};
  // Vectors reach a little beyond the taps, where subnormal junk would be slow.
  fillIdentity({0, lead});
  fillIdentity({length - 2 * lineScan.slack(), length});
  Index columns =
      scansLineFirst ? largest.back() : minOf(positions, axes.back().end());
  // The depth is scanned first, for each row of the tile apart.
  for (auto [number, axis] : llvm::enumerate(axes.drop_back()))
    rowScans.emplace_back(
        reduction, task, width, axis.window.kernel, columns * pitch,
        number + 2 < axes.size() ? axes[1].extent(largest[1]) : 1,
        kernel.orderAlong(number));
}

/// It may fill less than a vector too much, after the elements or before them.
void Scanner::fillIdentity(const Span &elements, bool isBackward) const {
  Lanes lanes{kernel.plan.getWidth()};
  forRange(b, {0, ceilDiv(elements.size(), lanes.count)},
           [&](const Index &vector) {
             line.store(b, lanes, reduction.identity(lanes),
                        isBackward ? elements.end - (vector + 1) * lanes.count
                                   : elements.begin + vector * lanes.count);
           });
}

/// A number for each tap at `place` that grows in row-major order within any
/// window: its position in the plane, or its tap number as if the tile were one
/// window.
Value Scanner::indexAt(const Place &place, int64_t pixels,
                       ArrayRef<Step> steps) const {
  bool byTap = kernel.spec.indexEncoding == IndexEncoding::Window;
  Index row = 0;
  for (auto [axis, step, position] :
       llvm::zip(kernel.leadingAxes(), steps, place.position))
    row = row + (byTap ? step.number : position) * axis.indexWeight;
  Type i32 = b.getI32Type();
  Value columns =
      (place.position.back() - (byTap ? reach.begin : 0)).value(b, i32);
  if (pixels > 1)
    columns = apply<AddIOp>(b, columns, pixelNumbers(kernel, pixels));
  if (byTap)
    columns = apply<DivUIOp>(b, columns, axes.back().window.dilation);
  return splat(b, place.lanes, apply<AddIOp>(b, columns, row.value(b, i32)));
}

/// Puts the shares of `pixels` windows into the line, with zeros between them.
void Scanner::storeSpaced(Value shares, const Index &offset,
                          int64_t pixels) const {
  int64_t spacing = axes.back().spacing, count = pixels * pitch;
  if (spacing > kMaxShuffledStride) {
    for (int64_t pixel = 0; pixel < pixels; ++pixel)
      store(b, {pitch},
            shuffle(b, shares, pitch,
                    [&](int64_t lane) { return pixel * pitch + lane; }),
            line.values, offset + pixel * spacing * pitch);
    return;
  }
  for (int64_t first = 0; first < spacing * count; first += count)
    store(b, {count},
          shuffle(b, {shares, floatLike(b, shares, 0)}, count,
                  [&](int64_t lane) {
                    int64_t pixel = (first + lane) / pitch;
                    return pixel % spacing
                               ? count + lane
                               : pixel / spacing * pitch + lane % pitch;
                  }),
          line.values, offset + first);
}

void Scanner::loadSources(ArrayRef<Index> row, ArrayRef<Step> steps) const {
  int64_t spacing = axes.back().spacing;
  Span sources{ceilDiv(filled.begin, spacing), ceilDiv(filled.end, spacing)};
  kernel.forEachPlace(
      outer, row, sources, channels, [&](const Place &place, int64_t pixels) {
        Partial source;
        if (kernel.isForward()) {
          source = kernel.reduction().widen(kernel.read(place));
        } else {
          auto covers =
              llvm::map_to_vector<3>(place.position, [](const Index &window) {
                return Cover{window, 0, 0, {}};
              });
          source =
              readShare(kernel, reduction,
                        {outer, pixels, place.channel, place.lanes}, covers);
        }
        if (ranks)
          source = ranks->encode({source.value, indexAt(place, pixels, steps)});
        Index offset = offsetOf(place.position.back() * spacing) +
                       place.channel - channels.begin;
        if (spacing == 1 || pixels == 1)
          return line.store(b, place.lanes, source, offset);
        storeSpaced(source.value, offset, pixels);
      });
}

/// Whether `step` is at a source of its axis, and not between or around them.
Value Scanner::hasSource(size_t level, const Step &step) const {
  const ScanAxis &axis = axes[level];
  Index position = axis.start(tile[level].begin) + step.offset;
  return both(
      b, both(b, isLess(b, -1, position), isLess(b, position, axis.end())),
      isLess(b, position - floorDiv(position, axis.spacing) * axis.spacing, 1));
}

/// The elements of the line that pass through the leading axes' scans.
Span Scanner::rowElements() const {
  if (scansLineFirst)
    return {lead, tile.back().size() * pitch + lead};
  return {offsetOf(filled.begin), offsetOf(filled.end)};
}

/// Pads the line, and leaves at each position the window that starts there.
void Scanner::reduceLine(function_ref<void(const Index &)> meanwhile) const {
  const ScanAxis &axis = axes.back();
  fillIdentity({offsetOf(reach.begin), offsetOf(filled.begin)},
               /*isBackward=*/true);
  fillIdentity({offsetOf(filled.end), offsetOf(reach.end)});
  if (!kernel.plan.getSparse())
    lineScan.reduce(line, {lead, offsetOf(reach.end - axis.window.span() + 1)},
                    meanwhile);
}

/// Fills the line from the row at `steps`, if there is one.
void Scanner::loadLine(ArrayRef<Step> steps) const {
  SmallVector<Index> row;
  Value exists;
  for (auto [level, step] : llvm::enumerate(steps)) {
    const ScanAxis &axis = axes[level];
    row.push_back(
        floorDiv(axis.start(tile[level].begin) + step.offset, axis.spacing));
    exists = both(b, exists, hasSource(level, step));
  }
  ifElse(
      b, exists,
      [&] {
        if (axes.back().spacing > 1)
          fillIdentity({offsetOf(filled.begin), offsetOf(filled.end)});
        loadSources(row, steps);
        if (scansLineFirst)
          reduceLine();
      },
      [&] { fillIdentity(rowElements()); });
}

/// `pixels` columns that lie a stride apart in the line.
Partial Scanner::loadWindows(const Index &offset, Lanes lanes,
                             int64_t pixels) const {
  int64_t stride = axes.back().stride;
  if (stride == 1 || pixels == 1)
    return line.load(b, lanes, offset);
  if (stride > kMaxShuffledStride)
    return line
        .loadPixels(b, pitch,
                    llvm::map_to_vector<0>(llvm::seq(pixels),
                                           [&](int64_t pixel) {
                                             return offset +
                                                    pixel * stride * pitch;
                                           }))
        .front();
  SmallVector<Bundle> pieces;
  for (int64_t piece = 0; piece < stride; ++piece)
    pieces.push_back({line.load(b, lanes, offset + piece * lanes.count)});
  return shuffleBundles(b, pieces, lanes.count,
                        [&](int64_t lane) {
                          return lane / pitch * stride * pitch + lane % pitch;
                        })
      .front();
}

/// The results of `pixels` windows, the first of which starts at `offset`.
Partial Scanner::readWindows(const Index &offset, Lanes lanes,
                             int64_t pixels) const {
  const ScanAxis &last = axes.back();
  Order order = kernel.orderAlong(axes.size() - 1);
  if (tapsAtOnce > 1)
    return reducePixels(kernel, reduction, last.window.kernel, tapsAtOnce,
                        order, [&](const Index &tap) {
                          return Bundle{line.load(b,
                                                  kernel.pixelLanes(tapsAtOnce),
                                                  offset + tap * pitch)};
                        });
  return reduceRange(
             reduction, {0, kernel.plan.getSparse() ? last.window.kernel : 1}, lanes, 1,
             [&](const Index &tap) {
               return Bundle{loadWindows(
                   offset + tap * last.window.dilation * pitch, lanes, pixels)};
             },
             order)
      .front();
}

void Scanner::storeResults(ArrayRef<Index> row) const {
  const ScanAxis &last = axes.back();
  WindowCounts rowCounts;
  if (kernel.isForward())
    rowCounts = countTaps(b, kernel.spec, kernel.leadingAxes(), row);
  auto store = [&](const Place &place, int64_t pixels) {
    Index start = last.start(place.position.back());
    Index offset = offsetOf(start) + place.channel - channels.begin;
    Partial window = readWindows(offset, place.lanes, pixels);
    if (!kernel.isForward())
      return kernel.write(place,
                          narrowFloat(b, window.value, kernel.problem.element,
                                      reduction.nativeF16));

    PixelGroup group(kernel, place.position.back(), pixels);
    if (ranks) {
      window = ranks->decode(window);
      // Make the winner's number relative to its window's first tap.
      Value first = group.starts;
      if (kernel.spec.indexEncoding == IndexEncoding::Window) {
        Index rows = 0;
        for (auto [axis, result, results, weighed] :
             llvm::zip(axes, row, tile, kernel.leadingAxes()))
          rows = rows + floorDiv((result - results.begin) * axis.stride,
                                 axis.window.dilation) *
                            weighed.indexWeight;
        first = apply<SubIOp>(b, first, reach.begin.value(b, b.getI32Type()));
        first = apply<AddIOp>(b, apply<DivUIOp>(b, first, last.window.dilation),
                              rows.value(b, b.getI32Type()));
      }
      window.index = apply<SubIOp>(b, window.index, first);
    }
    storeWindows(kernel, place, group, window, group.countsWith(b, rowCounts));
  };
  if (tapsAtOnce == 1)
    return kernel.forEachPlace(outer, row, tile.back(), channels, store);
  forRange(b, tile.back(), [&](const Index &column) {
    store(Place::inRow(outer, row, column, 0, kernel.pixelLanes(1)), 1);
  });
}

/// Fetches `element` of the results at `row`, and of the sources ahead of those
/// at `steps`. Memory is otherwise idle while the line is scanned.
void Scanner::prefetch(ArrayRef<Step> steps, ArrayRef<Index> row,
                       const Index &element) const {
  if (!kernel.plan.getPrefetch() || !kernel.isForward() || !kernel.pooled)
    return;
  SmallVector<Index> source, result(row);
  for (auto [axis, results, step] : llvm::zip(axes, tile, steps))
    source.push_back(axis.start(results.begin) + step.offset);
  source.push_back(filled.begin);
  result.push_back(tile.back().begin);
  auto fetch = [&](const View &view, ArrayRef<Index> position, bool isWrite) {
    memref::PrefetchOp::create(b, view.flat,
                               (view.at(outer, position) + element +
                                (isWrite ? 0 : kernel.plan.getPrefetch()))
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
    Index skipped = clampTo<Index>(
        ceilDiv(Index(0) - axis.start(tile[steps.size()].begin) - first,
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
  walk({});
}

void emitScan(const Kernel &whole) {
  PlanAttr plan = whole.plan;
  const Shape &shape = whole.shape;
  assert(!whole.spec.isAdaptive() && !plan.getScalable() &&
         "a scan needs sliding windows and fixed vectors");
  if (shape.inner.is(0))
    return;
  SmallVector<ScanAxis, 0> axes;
  SmallVector<Tiling, 0> tilings;
  SmallVector<Index> counts = shape.outer, largest;
  for (const Axis &axis : shape.axes) {
    size_t after = shape.axes.size() - axes.size() - 1;
    const Index &results = axes.emplace_back(axis, whole.isForward()).results;
    tilings.emplace_back(results, after == 0 ? plan.getColumnTile()
                                  : after == 1
                                      ? plan.getRowTile()
                                      : mostScannedDepth(whole.problem));
    counts.push_back(tilings.back().count);
    largest.push_back(minOf(results, tilings.back().largest));
  }
  Tiling channels(shape.inner, whole.packsPixels() ? 0 : plan.getChannelTile(),
                  plan.getWidth());
  counts.push_back(channels.count);
  whole.forEachTask(counts, [&](const Kernel &kernel, Task &task) {
    Scanner scanner(kernel, axes, task, largest, channels.largest);
    task.enterRest([&](ArrayRef<Index> at) {
      SmallVector<Span, 0> tile;
      for (auto [tiling, number] :
           llvm::zip(tilings, at.drop_front(shape.outer.size())))
        tile.push_back(tiling.tile(number));
      scanner.scanTile(at.take_front(shape.outer.size()), tile,
                       channels.tile(at.back()));
    });
  });
}

} // namespace poolir
