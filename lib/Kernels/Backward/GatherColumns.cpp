//===- GatherColumns.cpp - Cutting a gradient's row into vectors ----------===//

#include "Kernels/Backward/Gather.h"

namespace poolir {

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
            : groupWidths(cells.size(), kernel.plan.columns),
      [&](const Index &cell, int64_t count) {
        emitCellGroup(cell * kernel.lastAxis().window->stride - shift, count);
      },
      packs ? kernel.plan.unrolledSteps : 1);
}

/// Where all sizes are known, vectors serve the borders of a packed row too.
/// `cells` are those of the interior. Returns whether that is so.
bool GatherEmitter::emitKnownRow(const Span &columns, const Span &cells) const {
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
  if (groups - (end - begin) > kMaxBorderVectors)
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
  if (!kernel.packsPixels())
    return kernel.withAllVectors(
        channels, [&](ArrayRef<Index> firsts, Lanes lanes) {
          auto sums = llvm::map_to_vector<0>(firsts, [&](const Index &first) {
            return addShares({outer, 1, first, lanes}, covers);
          });
          forRange(b, columns, [&](const Index &column) {
            for (size_t row = rows.size(); row-- > 0;)
              for (auto [first, sum] : llvm::zip_equal(firsts, sums))
                finish(row, column, {outer, 1, first, lanes}, sum[row].value);
          });
        });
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
               kernel.pixelWidths(columns.size(), kernel.plan.unroll), fill,
               kMaxUnrolledRange);
}

/// Whether neighbouring columns get the same shares, and finding those once
/// pays. Many channels share that work anyway.
bool GatherEmitter::hasRuns() const {
  const Axis &axis = kernel.lastAxis();
  if (kernel.spec.selects() || axis.dilation() > 1)
    return false;
  if (kernel.packsPixels())
    return true;
  int64_t size = axis.input.high();
  int64_t run = axis.window && !axis.output.is(1)
                    ? axis.window->stride
                    : size / std::max<int64_t>(axis.output.low(), 1);
  return run >= kMaxShuffledStride && size > kMaxUnrolledRange &&
         channels.size().high() <= kMaxUnrolledRange * kernel.plan.width;
}

/// Splits the row wherever a dense window begins or ends.
void GatherEmitter::emitRuns(const Span &columns) const {
  const Axis &axis = kernel.lastAxis();
  if (axis.isWhole())
    return emitBroadcast(columns);
  forEachStep(b, columns, [&](const Index &column) {
    Span windows = axis.covering({column, column + 1});
    // A window after the last neither begins nor ends within the row.
    auto past = [&](const Index &window) {
      return maxOf(window + 1 - axis.output, 0) * (2 * kMaxExtent);
    };
    Index change = minOf(axis.reach({windows.begin, windows.begin + 1}).end +
                             past(windows.begin),
                         axis.start(windows.end) + past(windows.end));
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
        kernel.packsPixels() ? kernel.plan.unrolledSteps : 1);
  };
  if (axis.isWhole() || kernel.plan.strategy != Strategy::Direct) {
    return hasRuns() ? emitRuns(columns) : emitEach(columns);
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

} // namespace poolir
