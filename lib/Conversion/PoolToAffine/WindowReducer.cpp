//===- WindowReducer.cpp - The forward strategies -------------------------===//

#include "Conversion/PoolToAffine/Forward.h"
#include "Conversion/PoolToAffine/Prefetch.h"

namespace poolir {

/// Rows past the last stand for the last. They are finished first, so the true
/// row overwrites their junk, and no branch is needed.
WindowReducer::Row WindowReducer::describeRow(const Index &number) const {
  Row row{SmallVector<Index>(firstRow), {}};
  if (!number.is(0))
    row.coordinates.back() =
        minOf(firstRow.back() + number, kernel.leadingAxes().back().output - 1);
  row.counts = countTaps(b, kernel.spec, kernel.leadingAxes(), row.coordinates);
  return row;
}

/// Rows that share taps then share the work along depth too, but ties between
/// indices would break in the wrong order.
bool WindowReducer::putsRowsOutermost() const {
  return kernel.plan.getRows() > 1 && !reduction.withIndices;
}

/// Reduces `read(offset of an input row)` over the leading axes.
Bundle
WindowReducer::reduceLeading(Lanes lanes, size_t size,
                             function_ref<Bundle(const Index &)> read) const {
  return reduceAxes<AxisTaps>(
      leading, lanes, size, [&](ArrayRef<Index> nested) {
        SmallVector<Index> position(nested);
        if (putsRowsOutermost())
          std::reverse(position.begin(), position.end());
        return read(source.at(outer, position));
      });
}

Bundle WindowReducer::readInput(Lanes lanes, const Index &offset) const {
  Partial tap = reduction.widen(load(b, lanes, source.flat, offset));
  if (watch)
    watch->observe(tap.value);
  return {tap};
}

/// One column of the input, reduced over the leading axes for each row.
Bundle WindowReducer::readColumn(Lanes lanes, const Index &column,
                                 const Index &lane) const {
  Index along = column * source.axisStrides.back() + lane;
  return reduceLeading(lanes, 1, [&](const Index &row) {
    return readInput(lanes, row + along);
  });
}

void WindowReducer::finish(const Row &row, const PixelGroup &group,
                           const Index &channel, Lanes lanes,
                           const Partial &partial) const {
  WindowCounts counts = row.counts;
  counts.factors.append(group.counts.factors);
  counts.isEmpty = either(b, counts.isEmpty, group.counts.isEmpty);
  sink({outer, row.coordinates, group, channel, lanes}, partial, counts);
}

/// Computes `width` neighbouring columns of `rows`, in all channels.
void WindowReducer::reduceGroup(ArrayRef<Row> rows, const Index &first,
                                int64_t width, AxisTaps::Options options,
                                GroupReducer reduce) const {
  bool packs = kernel.packsPixels();
  options.count = packs ? 1 : width;
  options.relative = true;
  AxisTaps taps(reduction, kernel.lastAxis(), first, options);
  SmallVector<PixelGroup> groups;
  for (int64_t column = 0; column < options.count; ++column)
    groups.emplace_back(kernel, first + column, packs ? width : 1);

  auto reduceLanes = [&](ArrayRef<Index> firsts, Lanes lanes) {
    Bundle results = reduce(taps, groups.front(), firsts, lanes);
    for (size_t row = rows.size(); row-- > 0;)
      for (auto [column, group] : llvm::enumerate(groups))
        for (auto [slot, channel] : llvm::enumerate(firsts))
          finish(rows[row], group, channel, lanes,
                 results[(column * rows.size() + row) * firsts.size() + slot]);
  };
  if (packs)
    reduceLanes(Index(0), kernel.pixelLanes(width));
  else if (options.step > 1)
    kernel.withAllVectors(channels, reduceLanes);
  else
    kernel.forEachVector(channels,
                         kernel.plan.getStrategy() == Strategy::Buffered
                             ? 1
                             : kernel.plan.getUnroll(),
                         reduceLanes);
}

void WindowReducer::reduceInterior(ArrayRef<Row> rows, const Span &range,
                                   AxisTaps::Options options,
                                   GroupReducer reduce) const {
  options.interior = true;
  forEachGroup(
      b, range,
      kernel.packsPixels()
          ? kernel.pixelWidths(range.size())
          : groupWidths(range.size(), kernel.plan.getColumns()),
      [&](const Index &first, int64_t width) {
        prefetchInput(kernel, outer, firstRow, rows.size(), first, width);
        reduceGroup(rows, first, width, options, reduce);
      },
      kernel.packsPixels() ? kernel.maxUnrolledGroups() : 1);
}

/// Reads taps straight from the input.
void WindowReducer::reduceDirect(ArrayRef<Row> rows) const {
  const Axis &axis = kernel.lastAxis();
  auto reduce = [&](const AxisTaps &taps, const PixelGroup &group,
                    ArrayRef<Index> firsts, Lanes lanes) {
    auto reduceColumns = [&](size_t size,
                             function_ref<Bundle(const Index &)> read) {
      return taps.reduce(lanes, size, [&](const Index &position) {
        return readStrided(kernel, group, position, /*bounded=*/true, read);
      });
    };
    // Columns first need fewer shuffles, but break ties in the wrong order.
    if (!reduction.withIndices && kernel.plan.getStrategy() == Strategy::Direct)
      return reduceColumns(rows.size(), [&](const Index &column) {
        return readColumn(lanes, column, firsts.front());
      });
    size_t size = taps.count() * firsts.size();
    Bundle byRow = reduceLeading(lanes, size, [&](const Index &row) {
      return reduceColumns(firsts.size(), [&](const Index &column) {
        Bundle bundle;
        for (const Index &first : firsts)
          bundle.append(readInput(
              lanes, row + column * source.axisStrides.back() + first));
        return bundle;
      });
    });
    Bundle byColumn;
    for (size_t slot = 0; slot < size; ++slot)
      for (size_t row = 0; row < rows.size(); ++row)
        byColumn.push_back(byRow[row * size + slot]);
    return byColumn;
  };
  AxisTaps::Options options;
  options.loop = kernel.plan.getStrategy() == Strategy::Window;
  options.step = kernel.plan.getTaps();
  auto reduceOne = [&](const Index &column) {
    reduceGroup(rows, column, 1, options, reduce);
  };
  if (options.loop)
    return forRange(b, columns, reduceOne);
  if (!axis.mayBeCut())
    return reduceInterior(rows, columns, options, reduce);

  Span interior = axis.window->interior(axis.input, axis.output, axis.padBegin);
  interior.begin = clampTo(interior.begin, columns.begin, columns.end);
  interior.end = clampTo(interior.end, interior.begin, columns.end);
  if (axis.padBegin.high() > 0)
    forRange(b, {columns.begin, interior.begin}, reduceOne);
  reduceInterior(rows, interior, options, reduce);
  if (axis.overhang > 0)
    forRange(b, {interior.end, columns.end}, reduceOne);
}

/// Fills the lanes with the taps of one window, then folds them.
void WindowReducer::reduceAlongTaps(const Row &row) const {
  const Axis &axis = kernel.lastAxis();
  forRange(b, columns, [&](const Index &column) {
    PixelGroup group(kernel, column, 1);
    Index start = axis.start(column);
    Span taps = axis.validTaps(column);
    auto reduce = [&](int64_t pixels, const Index &count) {
      Lanes lanes = kernel.pixelLanes(pixels);
      auto readFrom = [&](const Index &skipped) {
        Index tap = taps.begin + skipped;
        Bundle bundle = readColumn(lanes, start + tap, 0);
        if (reduction.withIndices)
          addToIndices(reduction, bundle,
                       apply<arith::AddIOp>(b, pixelNumbers(kernel, pixels),
                                            tap.value(b, b.getI32Type())));
        return bundle;
      };
      Index whole = floorDiv(count, pixels);
      Partial total =
          reduceRange(reduction, {0, whole}, lanes, 1, [&](const Index &step) {
            return readFrom(step * pixels);
          }).front();
      if (Index rest = count - whole * pixels; !rest.is(0)) {
        Partial tail = readFrom(count - pixels).front();
        if (!reduction.isIdempotent())
          tail = reduction.keepIf(
              compare(b, arith::CmpIPredicate::sge,
                      pixelNumbers(kernel, pixels),
                      (pixels - rest).value(b, b.getI32Type())),
              tail);
        total = reduction.combine({tail, total}, /*inOrder=*/false);
      }
      finish(row, group, 0, kernel.pixelLanes(1),
             foldPixels(kernel, reduction, total, pixels));
    };
    withFittingWidth(b, taps.size(),
                     kernel.pixelWidths(taps.size(), kernel.plan.getUnroll()),
                     reduce);
  });
}

void WindowReducer::fillBuffer(const RowBuffer &buffer) const {
  const Span &valid = buffer.validColumns();
  auto fill = [&](const Index &column, const Span &range) {
    kernel.forEachVector(
        range, kernel.plan.getUnroll(), [&](const Index &lane, Lanes lanes) {
          Bundle rows = readColumn(lanes, column, channels.begin + lane);
          for (auto [row, partial] : llvm::enumerate(rows))
            buffer.write(lanes, partial, int64_t(row), column, lane);
        });
  };
  if (kernel.packsPixels())
    fill(valid.begin, {0, valid.size() * kernel.problem.inner});
  else
    forRange(b, valid,
             [&](const Index &column) { fill(column, {0, channels.size()}); });
}

void WindowReducer::reduceBuffer(const RowBuffer &buffer) const {
  const Axis &axis = kernel.lastAxis();
  bool gathers = !axis.window || axis.window->stride > kMaxShuffledStride;
  auto reduceSome = [&](ArrayRef<Index> numbers) {
    auto reduce = [&](const AxisTaps &taps, const PixelGroup &group,
                      ArrayRef<Index> firsts, Lanes lanes) {
      if (gathers && group.pixels > 1)
        return llvm::map_to_vector<4>(numbers, [&](const Index &row) {
          return buffer.reduceGathered(group, row);
        });
      auto read = [&](const Index &column) {
        return llvm::map_to_vector<4>(numbers, [&](const Index &row) {
          return buffer.read(lanes, row, column,
                             firsts.front() - channels.begin);
        });
      };
      if (int64_t phases = kernel.plan.getTaps();
          phases > 1 && lanes.count >= phases)
        return reducePhases(reduction, axis.window->kernel, phases, lanes,
                            numbers.size(), [&](const Index &tap) {
                              return read(axis.start(group.first) + tap);
                            });
      return taps.reduce(lanes, numbers.size(), [&](const Index &position) {
        return readStrided(kernel, group, position, /*bounded=*/false, read);
      });
    };
    AxisTaps::Options options;
    options.inOrder = false;
    reduceInterior(
        llvm::map_to_vector<1>(
            numbers, [&](const Index &row) { return describeRow(row); }),
        columns, options, reduce);
  };
  // Short steps over packed pixels share their overhead among the rows.
  int64_t rows = kernel.plan.getRows();
  if (rows == 1 || (kernel.packsPixels() && rows <= 8))
    return reduceSome(llvm::to_vector_of<Index>(llvm::seq(rows)));
  Index left = kernel.leadingAxes().back().output - firstRow.back();
  forRange(b, {0, minOf(left, rows)},
           [&](const Index &row) { reduceSome(row); });
}

void WindowReducer::reduceRows(ArrayRef<Index> outer, ArrayRef<Index> row,
                               const Span &columns, const Span &channels,
                               const RowBuffer *buffer) {
  this->outer = outer;
  this->firstRow = row;
  this->columns = columns;
  this->channels = channels;

  int64_t rows = kernel.plan.getRows();
  leading.clear();
  for (size_t step = 0; step < row.size(); ++step) {
    size_t axis = putsRowsOutermost() ? row.size() - 1 - step : step;
    AxisTaps::Options options;
    options.count = axis + 1 == row.size() ? rows : 1;
    options.loop = kernel.plan.getStrategy() == Strategy::Window ||
                   (axis + 1 < row.size() &&
                    kernel.problem.maxTaps(0) * kernel.problem.maxTaps(1) >
                        kMaxUnrolledTaps);
    leading.emplace_back(reduction, kernel.shape.axes[axis], row[axis],
                         options);
  }

  if (buffer) {
    fillBuffer(*buffer);
    reduceBuffer(*buffer);
  } else if (kernel.plan.getLanes() == LaneAxis::Taps) {
    reduceAlongTaps(describeRow(0));
  } else {
    reduceDirect(llvm::map_to_vector<1>(
        llvm::seq(rows), [&](int64_t number) { return describeRow(number); }));
  }
}

} // namespace poolir
