//===- Gather.cpp - A gradient, seen from the input -----------------------===//
//
// Columns one stride apart are the same taps of neighbouring windows. So a cell
// of `stride` columns has a fixed pattern of taps, and a vector holds the same
// column of neighbouring cells. The buffered strategy first adds the shares
// over the leading axes, into a row buffer whose margins are zero.
//
//===----------------------------------------------------------------------===//

#include "Conversion/PoolToAffine/Backward.h"
#include "Conversion/PoolToAffine/RowBuffer.h"
#include "Conversion/PoolToAffine/RowNest.h"
#include "Conversion/PoolToAffine/Shares.h"
#include "Emit/Derivative.h"

namespace poolir {

namespace {
/// Computes the plan's number of rows of the input gradient.
class GatherEmitter {
public:
  GatherEmitter(const Kernel &kernel, const Reduction &reduction,
                const Reduction &sum, ArrayRef<Index> outer,
                ArrayRef<Index> firstRow, const Span &channels,
                const RowBuffer *buffer);

  void emitColumns(const Span &columns) const;

private:
  Bundle addShares(const SharePlace &place, const AxisCovers &last) const;
  void fillBuffer() const;
  void finish(size_t row, const Index &column, const SharePlace &place,
              Value shares) const;
  void forEachPlace(int64_t pixels,
                    function_ref<void(const SharePlace &)> body) const;
  void emitColumn(const Index &column, bool interior) const;
  void emitCellGroup(const Index &column, int64_t cells) const;
  void emitCells(const Span &cells, const Index &shift) const;
  bool emitKnownRow(const Span &columns, const Span &cells) const;
  void emitPartialCell(const Span &columns) const;
  void emitBroadcast(const Span &columns) const;
  void emitRuns(const Span &columns) const;

  const Kernel &kernel;
  Emitter &b;
  const Reduction &reduction, &sum;
  ArrayRef<Index> outer;
  Span channels;
  const RowBuffer *buffer;
  /// Rows past the last stand for the last, which is finished after them.
  SmallVector<SmallVector<Index>, 0> rows;
  SmallVector<AxisCovers, 0> leading;
};
} // namespace

/// The windows around cell 0, if the first pad is `pad`.
static Interval<int64_t> windowsOfCell(const Window &window, int64_t pad) {
  return {ceilDiv(pad - window.span() + 1, window.stride),
          ceilDiv(pad, window.stride) + 1};
}

/// Cells slide over the pooled row as windows do over an input.
static Axis cellAxis(const Axis &axis) {
  const Window &window = *axis.window;
  Interval<int64_t> around = windowsOfCell(window, axis.padBegin.low());
  // The last pad only bounds how far past the row a cell can reach.
  return {Window{around.size(), 1, 1, -around.begin, window.span() + 2},
          axis.output, ceilDiv(axis.input, window.stride)};
}

/// The rows of the buffer for each row of the gradient: the shares of max and
/// min differ from tap to tap.
static int64_t sharesPerWindow(const Kernel &kernel) {
  return kernel.spec.selects() ? kernel.lastAxis().window->kernel : 1;
}

GatherEmitter::GatherEmitter(const Kernel &kernel, const Reduction &reduction,
                             const Reduction &sum, ArrayRef<Index> outer,
                             ArrayRef<Index> firstRow, const Span &channels,
                             const RowBuffer *buffer)
    : kernel(kernel), b(kernel.b), reduction(reduction), sum(sum), outer(outer),
      channels(channels), buffer(buffer) {
  int64_t count = kernel.plan.getRows();
  for (auto [axis, first] : llvm::zip_equal(kernel.leadingAxes(), firstRow))
    leading.emplace_back(sum, axis, first,
                         &first == &firstRow.back() ? count : 1,
                         /*interior=*/false);
  rows.assign(count, SmallVector<Index>(firstRow));
  for (int64_t row = 1; row < count; ++row)
    rows[row].back() =
        minOf(firstRow.back() + row, kernel.leadingAxes().back().input - 1);
}

/// The sums of the first row at the positions of `last`, then of the next.
Bundle GatherEmitter::addShares(const SharePlace &place,
                                const AxisCovers &last) const {
  if (!buffer)
    return addCovers(
        leading, place.lanes, last.count(), [&](ArrayRef<Cover> outerCovers) {
          return last.add(place.lanes, 1, [&](const Cover &cover) {
            SmallVector<Cover, 3> covers(outerCovers);
            covers.push_back(cover);
            return Bundle{readShare(kernel, reduction, place, covers)};
          });
        });
  Bundle sums;
  for (int64_t row = 0; row < kernel.plan.getRows(); ++row)
    sums.append(last.add(place.lanes, 1, [&](const Cover &cover) {
      Index share = kernel.spec.selects() ? cover.tap : 0;
      return Bundle{buffer->read(place.lanes,
                                 row * sharesPerWindow(kernel) + share,
                                 cover.window, place.channel - channels.begin)};
    }));
  return sums;
}

void GatherEmitter::fillBuffer() const {
  const Axis &axis = kernel.lastAxis();
  int64_t shares = sharesPerWindow(kernel);
  auto fill = [&](const Index &window, const SharePlace &place) {
    Bundle sums = addCovers(
        leading, place.lanes, shares, [&](ArrayRef<Cover> outerCovers) {
          Bundle bundle;
          for (int64_t tap = 0; tap < shares; ++tap) {
            SmallVector<Cover, 3> covers(outerCovers);
            covers.push_back(
                {window, tap, axis.start(window) + tap * axis.dilation(), {}});
            bundle.push_back(readShare(kernel, reduction, place, covers));
          }
          return bundle;
        });
    for (auto [row, partial] : llvm::enumerate(sums))
      buffer->write(place.lanes, partial, int64_t(row), window,
                    place.channel - channels.begin);
  };
  const Span &valid = buffer->validColumns();
  forEachGroup(
      b, valid,
      kernel.packsPixels() ? kernel.pixelWidths(valid.size())
                           : SmallVector<int64_t>{1},
      [&](const Index &window, int64_t pixels) {
        forEachPlace(pixels,
                     [&](const SharePlace &place) { fill(window, place); });
      },
      kernel.packsPixels() ? kernel.maxUnrolledGroups() : 1);
}

void GatherEmitter::finish(size_t row, const Index &column,
                           const SharePlace &place, Value shares) const {
  auto offsetIn = [&](const View &view) {
    return view.at(outer, rows[row]) + column * view.axisStrides.back() +
           place.channel;
  };
  Value tap;
  if (kernel.spec.kind == Kind::Lp)
    tap = load(b, place.lanes, kernel.savedInput.flat,
               offsetIn(kernel.savedInput));
  kernel.write(place.lanes, finishGradient(reduction, shares, tap),
               kernel.image, offsetIn(kernel.image));
}

void GatherEmitter::forEachPlace(
    int64_t pixels, function_ref<void(const SharePlace &)> body) const {
  if (kernel.packsPixels())
    return body({outer, pixels, 0, kernel.pixelLanes(pixels)});
  kernel.forEachVector(channels, kernel.plan.getUnroll(),
                       [&](const Index &channel, Lanes lanes) {
                         body({outer, 1, channel, lanes});
                       });
}

void GatherEmitter::emitColumn(const Index &column, bool interior) const {
  AxisCovers covers(sum, kernel.lastAxis(), column, 1, interior);
  forEachPlace(1, [&](const SharePlace &place) {
    Bundle sums = addShares(place, covers);
    for (size_t row = rows.size(); row-- > 0;)
      finish(row, column, place, sums[row].value);
  });
}

void GatherEmitter::emitCellGroup(const Index &column, int64_t cells) const {
  int64_t stride = kernel.lastAxis().window->stride;
  int64_t pixels = kernel.packsPixels() ? cells : 1;
  int64_t count = cells / pixels * stride, inner = kernel.problem.inner;
  AxisCovers covers(sum, kernel.lastAxis(), column, count, /*interior=*/true);
  forEachPlace(pixels, [&](const SharePlace &place) {
    Values sums = llvm::map_to_vector(addShares(place, covers),
                                      [](Partial each) { return each.value; });
    for (size_t row = rows.size(); row-- > 0;) {
      ArrayRef<Value> phases = ArrayRef(sums).slice(row * count, count);
      for (int64_t piece = 0; piece < count; ++piece) {
        auto source = [&](int64_t lane) {
          int64_t pixel = piece * pixels + lane / inner;
          return (pixel % stride * pixels + pixel / stride) * inner +
                 lane % inner;
        };
        finish(row, column + piece * pixels, place,
               pixels > 1 && stride > 1
                   ? shuffle(b, phases, place.lanes.count, source)
                   : phases[piece]);
      }
    }
  });
}

/// Cell q starts at column q * stride - shift, which makes its phases constant.
void GatherEmitter::emitCells(const Span &cells, const Index &shift) const {
  bool packs = kernel.packsPixels();
  forEachGroup(
      b, cells,
      packs ? kernel.pixelWidths(cells.size())
            : groupWidths(cells.size(), kernel.plan.getColumns()),
      [&](const Index &cell, int64_t count) {
        emitCellGroup(cell * kernel.lastAxis().window->stride - shift, count);
      },
      packs ? kernel.maxUnrolledGroups() : 1);
}

/// Where all sizes are known, vectors serve the borders of a packed row too.
/// `cells` are those of the interior. Returns whether that is so.
bool GatherEmitter::emitKnownRow(const Span &columns, const Span &cells) const {
  constexpr int64_t kMostBorderGroups = 4;
  const Axis &axis = kernel.lastAxis();
  if (!kernel.packsPixels() || !columns.begin.is(0) ||
      !columns.end.isConstant() || !axis.output.isConstant() ||
      !axis.padBegin.isConstant())
    return false;
  int64_t size = columns.end.low(), stride = axis.window->stride;
  int64_t most = std::min(size / stride, axis.output.low());
  int64_t pixels = std::min<int64_t>(kernel.pixelWidths(most).front(),
                                     llvm::bit_floor<uint64_t>(most));
  if (pixels < 2)
    return false;

  // Groups begin at multiples of `step`, but for the last.
  int64_t step = pixels * stride, groups = ceilDiv(size, step);
  int64_t begin = std::min(ceilDiv(cells.begin.low(), pixels), groups);
  int64_t end = clampTo(floorDiv(cells.end.low(), pixels), begin, groups);
  if (groups - (end - begin) > kMostBorderGroups)
    return false;
  auto emitBorder = [&](int64_t from, int64_t to) {
    for (int64_t group = from; group < to; ++group)
      emitCellGroup(std::min(group * step, size - step), pixels);
  };
  emitBorder(0, begin);
  emitCells({begin * pixels, end * pixels}, 0);
  emitBorder(end, groups);
  return true;
}

/// The columns of a cell that the row's end cuts short.
void GatherEmitter::emitPartialCell(const Span &columns) const {
  for (int64_t phase = 0; phase + 1 < kernel.lastAxis().window->stride; ++phase)
    ifElse(b, isLess(b, phase, columns.size()),
           [&] { emitColumn(columns.begin + phase, /*interior=*/true); });
}

/// The same windows hold all of `columns`, which therefore get the same shares.
void GatherEmitter::emitBroadcast(const Span &columns) const {
  int64_t inner = kernel.problem.inner;
  AxisCovers covers(sum, kernel.lastAxis(), columns.begin, 1,
                    /*interior=*/false);
  Bundle sums = addShares({outer, 1, 0, kernel.pixelLanes(1)}, covers);
  auto fill = [&](const Index &column, int64_t pixels) {
    Lanes lanes = kernel.pixelLanes(pixels);
    for (size_t row = rows.size(); row-- > 0;)
      finish(row, column, {outer, pixels, 0, lanes},
             inner == 1 ? splat(b, lanes, sums[row].value)
                        : shuffle(b, sums[row].value, lanes.count,
                                  [&](int64_t lane) { return lane % inner; }));
  };
  forEachGroup(b, columns,
               kernel.pixelWidths(columns.size(), kernel.plan.getUnroll()),
               fill, /*maxUnrolled=*/8);
}

/// Splits the row wherever a dense window begins or ends.
void GatherEmitter::emitRuns(const Span &columns) const {
  const Axis &axis = kernel.lastAxis();
  if (axis.isWhole())
    return emitBroadcast(columns);
  forEachStep(b, columns, [&](const Index &column) {
    Span windows = axis.covering({column, column + 1});
    Index change = minOf(axis.reach({windows.begin, windows.begin + 1}).end,
                         axis.start(windows.end));
    Index length = minOf(maxOf(change - column, 1), columns.end - column)
                       .pinned(1, kMaxExtent);
    emitBroadcast({column, column + length});
    return length;
  });
}

void GatherEmitter::emitColumns(const Span &columns) const {
  const Axis &axis = kernel.lastAxis();
  if (buffer) {
    fillBuffer();
    int64_t stride = axis.window->stride;
    Span cells{floorDiv(columns.begin, stride), floorDiv(columns.end, stride)};
    emitCells(cells, 0);
    return emitPartialCell({cells.end * stride, columns.end});
  }
  auto emitEach = [&](const Span &range) {
    forEachGroup(
        b, range, 1,
        [&](const Index &column, int64_t) {
          emitColumn(column, /*interior=*/false);
        },
        kernel.packsPixels() ? kernel.maxUnrolledGroups() : 1);
  };
  if (axis.isWhole() || kernel.plan.getStrategy() != Strategy::Direct) {
    bool hasRuns =
        kernel.packsPixels() && !kernel.spec.selects() && axis.dilation() == 1;
    return hasRuns ? emitRuns(columns) : emitEach(columns);
  }

  int64_t stride = axis.window->stride;
  Index shift = axis.padBegin.isConstant() ? 0 : axis.padBegin;
  Interval<int64_t> around =
      windowsOfCell(*axis.window, (axis.padBegin - shift).low());
  Span cells{maxOf(ceilDiv(columns.begin + shift, stride), -around.begin),
             minOf(floorDiv(columns.end + shift, stride),
                   axis.output - around.end + 1)};
  cells.end = maxOf(cells.end, cells.begin);
  if (emitKnownRow(columns, cells))
    return;
  emitEach({columns.begin, minOf(cells.begin * stride - shift, columns.end)});
  emitCells(cells, shift);
  emitEach({cells.end * stride - shift, columns.end});
}

void emitGather(Kernel &kernel) {
  PlanAttr plan = kernel.plan;
  if (plan.getStrategy() == Strategy::Window)
    kernel.mergeWholeAxes();
  Problem summed = kernel.problem;
  summed.spec.kind = Kind::Avg;
  summed.spec.nan = NanMode::Propagate;
  Reduction sum(kernel.b, summed, plan, /*withIndices=*/false);
  Reduction reduction(kernel.b, kernel.problem, plan, /*withIndices=*/false);

  const Axis &axis = kernel.lastAxis();
  std::optional<Axis> cells;
  if (plan.getStrategy() == Strategy::Buffered)
    cells = cellAxis(axis);
  int64_t stride = cells ? axis.window->stride : 1;
  RowNest nest(kernel, &Axis::input, stride);
  kernel.forEachTask(nest.counts, [&](Task &task) {
    std::optional<RowBuffer> buffer;
    if (cells)
      buffer.emplace(
          kernel, sum, *cells, task, plan.getRows() * sharesPerWindow(kernel),
          ceilDiv(nest.columns.largest, stride), nest.channels.largest);
    nest.forEachTile(task, [&](const Span &tile) {
      if (buffer)
        buffer->moveTo(
            {floorDiv(tile.begin, stride), ceilDiv(tile.end, stride)});
      nest.forEachRow(task, [&](ArrayRef<Index> outer, ArrayRef<Index> row,
                                const Span &channels) {
        GatherEmitter(kernel, reduction, sum, outer, row, channels,
                      buffer ? &*buffer : nullptr)
            .emitColumns(tile);
      });
    });
  });
}

} // namespace poolir
