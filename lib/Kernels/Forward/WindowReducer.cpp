//===- WindowReducer.cpp - The forward strategies -------------------------===//
//
// window    loops over the taps of one window at a time.
// direct    writes out each tap as a load from the input. The columns whose
//           windows are cut get loops of their own, before and after the rest.
// buffered  first reduces the leading axes into a row buffer (Buffered.cpp).
// registers keeps a whole row in vectors (Registers.cpp).
//
//===----------------------------------------------------------------------===//

#include "Analysis/Applicability.h"
#include "Emit/Padding.h"
#include "Kernels/Forward/Forward.h"

#include "Kernels/Forward/Prefetch.h"

namespace poolir {

WindowReducer::WindowReducer(const Kernel &kernel, const Reduction &reduction,
                             WindowSink sink, NanWatch *watch,
                             ArrayRef<Index> outer, ArrayRef<Index> firstRow,
                             const Span &columns, const Span &channels,
                             bool isInterior)
    : kernel(kernel), b(kernel.b), reduction(reduction), sink(sink),
      watch(watch), outer(outer), firstRow(firstRow), columns(columns),
      channels(channels), isInterior(isInterior) {
  assert(firstRow.size() == kernel.leadingAxes().size() &&
         "a row has a coordinate on each leading axis");
  size_t rank = firstRow.size();
  for (size_t step = 0; step < rank; ++step) {
    size_t axis = putsRowsOutermost() ? rank - 1 - step : step;
    bool isDepth = axis + 1 < rank;
    AxisTaps::Options options;
    options.count = isDepth ? 1 : kernel.plan.rows;
    options.interior = isInterior && !isDepth;
    options.loop = kernel.plan.strategy == Strategy::Window ||
                   (isDepth && !kernel.plan.unrolledDepth);
    leading.emplace_back(reduction, kernel.shape.axes[axis], firstRow[axis],
                         options);
  }
}

/// The last group may have more rows than are left. Those get the coordinates
/// of the last row and are stored before it, so it overwrites them with no
/// branch.
WindowReducer::Row WindowReducer::describeRow(const Index &number) const {
  Row row{SmallVector<Index>(firstRow), {}};
  if (isInterior) {
    row.coordinates.back() = firstRow.back() + number;
    row.counts = countTaps(b, kernel.spec, kernel.leadingAxes().drop_back(),
                           firstRow.drop_back());
    if (kernel.spec.divisor.taps)
      row.counts.factors.push_back(
          Index(kernel.leadingAxes().back().window->kernel)
              .value(b, b.getI32Type()));
    return row;
  }
  if (!number.is(0))
    row.coordinates.back() =
        minOf(firstRow.back() + number, kernel.leadingAxes().back().output - 1);
  row.counts = countTaps(b, kernel.spec, kernel.leadingAxes(), row.coordinates);
  return row;
}

/// If the depth is reduced first, neighbouring rows share that work too. But
/// the taps then do not come in row-major order, which ties between indices
/// need.
bool WindowReducer::putsRowsOutermost() const {
  return kernel.plan.rows > 1 && !reduction.withIndices;
}

/// Reduces `read(coordinates of an input row)` over the leading axes.
Bundle WindowReducer::reduceLeading(
    Lanes lanes, size_t size,
    function_ref<Bundle(ArrayRef<Source>)> read) const {
  return reduceAxes<AxisTaps>(
      leading, lanes, size, [&](ArrayRef<Source> nested) {
        SmallVector<Source, 2> position(nested);
        if (putsRowsOutermost())
          std::reverse(position.begin(), position.end());
        return read(position);
      });
}

Partial WindowReducer::takeIn(Value elements) const {
  Partial tap = reduction.widen(elements);
  if (watch)
    watch->observe(tap.value);
  return tap;
}

Value WindowReducer::readElements(Lanes lanes, ArrayRef<Source> row,
                                  const Source &column,
                                  const Index &channel) const {
  SmallVector<Source, 3> sources(row);
  sources.push_back(column);
  return kernel.read(outer, sources, channel, lanes);
}

Bundle WindowReducer::readInput(Lanes lanes, ArrayRef<Source> row,
                                const Source &column,
                                const Index &channel) const {
  return {takeIn(readElements(lanes, row, column, channel))};
}

/// The columns of `piece`, which count from `origin`.
Bundle WindowReducer::readPiece(ArrayRef<Source> row, const Piece &piece,
                                const Index &origin) const {
  Value isConstant =
      piece.isConstant ? constant(b, {}, b.getBoolAttr(true)) : Value();
  Values runs;
  for (int64_t first : piece.firsts)
    runs.push_back(readElements(kernel.pixelLanes(piece.length), row,
                                {origin + first, isConstant}, 0));
  return {takeIn(concatenate(b, runs))};
}

/// One column of the input, reduced over the leading axes for each row.
Bundle WindowReducer::readColumn(Lanes lanes, const Source &column,
                                 const Index &lane) const {
  return reduceLeading(lanes, 1, [&](ArrayRef<Source> row) {
    return readInput(lanes, row, column, lane);
  });
}

void WindowReducer::finish(const Row &row, const PixelGroup &group,
                           const Index &channel, Lanes lanes,
                           const Partial &partial) const {
  Place place =
      Place::inRow(outer, row.coordinates, group.first, channel, lanes);
  sink(kernel, place, group, partial, group.countsWith(b, row.counts));
}

/// Whether `channels` take a few vectors that would each get their own loop
/// over the taps, as a number that is no power of two does. They share one.
static bool hasOddVectors(const Kernel &kernel, const Span &channels) {
  int64_t width = kernel.plan.width;
  Index size = channels.size();
  if (size.high() < width)
    return !kernel.plan.masked;
  return size.isConstant() && !llvm::isPowerOf2_64(size.low()) &&
         size.low() < (kernel.indices ? 2 : 4) * width;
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

  if (packs) {
    Lanes lanes = kernel.pixelLanes(width);
    Bundle results = reduce(taps, groups.front(), Index(0), lanes);
    // A row buffer can be read in its margins too.
    bool isWhole =
        options.interior && kernel.plan.strategy != Strategy::Buffered;
    return withSimplestCounts(
        kernel, groups.front(), isWhole, [&](const PixelGroup &group) {
          for (size_t row = rows.size(); row-- > 0;)
            finish(rows[row], group, 0, lanes, results[row]);
        });
  }
  auto reduceLanes = [&](ArrayRef<Index> firsts, Lanes lanes) {
    Bundle results = reduce(taps, groups.front(), firsts, lanes);
    for (size_t row = rows.size(); row-- > 0;)
      for (auto [column, group] : llvm::enumerate(groups))
        for (auto [slot, channel] : llvm::enumerate(firsts))
          finish(rows[row], group, channel, lanes,
                 results[(column * rows.size() + row) * firsts.size() + slot]);
  };
  if (options.loop && (options.step > 1 || hasOddVectors(kernel, channels)))
    kernel.withAllVectors(channels, reduceLanes);
  else
    kernel.forEachVector(
        channels,
        kernel.plan.strategy == Strategy::Buffered ? 1 : kernel.plan.unroll,
        reduceLanes);
}

void WindowReducer::reduceInterior(ArrayRef<Row> rows, const Span &range,
                                   AxisTaps::Options options,
                                   GroupReducer reduce) const {
  options.interior = true;
  forEachGroup(
      b, range,
      kernel.packsPixels() ? kernel.pixelWidths(range.size())
                           : groupWidths(range.size(), kernel.plan.columns),
      [&](const Index &first, int64_t width) {
        prefetchInput(kernel, outer, firstRow, rows.size(), first, width);
        reduceGroup(rows, first, width, options, reduce);
      },
      kernel.packsPixels() ? kernel.plan.unrolledSteps : 1);
}

/// Visits the columns in order: one by one where a border cuts their windows,
/// and the others together.
void WindowReducer::splitColumns(
    function_ref<void(const Index &)> atBorder,
    function_ref<void(const Span &)> inInterior) const {
  const Axis &axis = kernel.lastAxis();
  if (!axis.mayBeCut())
    return inInterior(columns);
  Span interior = axis.window->interior(axis.input, axis.output, axis.padBegin);
  interior.begin = clampTo(interior.begin, columns.begin, columns.end);
  interior.end = clampTo(interior.end, interior.begin, columns.end);
  if (axis.padBegin.high() > 0)
    forRange(b, {columns.begin, interior.begin}, atBorder);
  inInterior(interior);
  if (axis.overhang > 0)
    forRange(b, {interior.end, columns.end}, atBorder);
}

/// Reads taps straight from the input.
void WindowReducer::reduceDirect(ArrayRef<Row> rows) const {
  const Axis &axis = kernel.lastAxis();
  auto reduce = [&](const AxisTaps &taps, const PixelGroup &group,
                    ArrayRef<Index> firsts, Lanes lanes) {
    auto reduceColumns = [&](size_t size, AxisTaps::Reader read) {
      return taps.reduce(lanes, size, [&](const Source &tap) {
        return readStrided(kernel, group, tap.position, /*bounded=*/true,
                           [&](const Index &column) {
                             return read({column, tap.isConstant});
                           });
      });
    };
    // Reducing each column before the row takes fewer shuffles, but it is not
    // the row-major order that ties between indices need.
    if (!reduction.withIndices && kernel.plan.strategy == Strategy::Direct)
      return reduceColumns(rows.size(), [&](const Source &column) {
        return readColumn(lanes, column, firsts.front());
      });
    size_t size = taps.count() * firsts.size();
    Bundle byRow = reduceLeading(lanes, size, [&](ArrayRef<Source> row) {
      return reduceColumns(firsts.size(), [&](const Source &column) {
        Bundle bundle;
        for (const Index &first : firsts)
          bundle.append(readInput(lanes, row, column, first));
        if (kernel.plan.strategy == Strategy::Window)
          prefetchTap(kernel, outer, positionsOf(row), column.position, firsts,
                      lanes);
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
  options.loop = kernel.plan.strategy == Strategy::Window;
  options.step = kernel.plan.taps;
  auto reduceOne = [&](const Index &column) {
    reduceGroup(rows, column, 1, options, reduce);
  };
  if (options.loop && !axis.padMode)
    return forRange(b, columns, reduceOne);
  splitColumns(reduceOne, [&](const Span &interior) {
    reduceInterior(rows, interior, options, reduce);
  });
}

/// `count` taps of a window along the last axis, from the one at `column` on.
Bundle WindowReducer::readTaps(ArrayRef<Source> row, const Source &column,
                               int64_t count) const {
  int64_t dilation = kernel.lastAxis().dilation();
  if (count == 1 || dilation == 1)
    return readInput(kernel.pixelLanes(count), row, column, 0);
  SmallVector<Piece, 0> pieces =
      Piece::cover(kernel, (count - 1) * dilation + 1);
  return RegisterRow(kernel, reduction, pieces,
                     [&](const Piece &piece) {
                       return readPiece(row, piece, column.position);
                     })
      .pick(llvm::map_to_vector(llvm::seq(count),
                                [&](int64_t tap) { return tap * dilation; }));
}

/// Fills the lanes with the taps of one window, then folds them.
void WindowReducer::reduceAlongTaps(const Row &row) const {
  const Axis &axis = kernel.lastAxis();
  int64_t unit = kernel.problem.numbersTaps() ? 1 : axis.dilation();
  Order order = kernel.orderAlong(kernel.leadingAxes().size());
  // Padding is read one tap at a time.
  auto reduceWindow = [&](const Index &column, bool hasPadding) {
    PixelGroup group(kernel, column, 1);
    Index start = axis.start(column);
    Span taps = axis.validTaps(column);
    auto reduce = [&](int64_t pixels, const Index &count) {
      Lanes lanes = kernel.pixelLanes(pixels);
      auto readFrom = [&](const Index &skipped) {
        Index tap = taps.begin + skipped;
        Index position = start + tap * axis.dilation();
        Source source =
            hasPadding ? axis.source(b, position) : Source{position};
        Bundle bundle = reduceLeading(lanes, 1, [&](ArrayRef<Source> at) {
          return readTaps(at, source, pixels);
        });
        if (reduction.withIndices)
          addToIndices(
              reduction, bundle,
              apply<arith::AddIOp>(b, pixelNumbers(kernel, pixels, unit),
                                   (tap * unit).value(b, b.getI32Type())));
        return bundle;
      };
      finish(row, group, 0, kernel.pixelLanes(1),
             reducePixels(kernel, reduction, count, pixels, order, readFrom));
    };
    if (hasPadding)
      return reduce(1, taps.size());
    withFittingWidth(b, taps.size(),
                     kernel.pixelWidths(taps.size(), kernel.plan.unroll),
                     reduce);
  };
  auto reduceAll = [&](const Span &range) {
    forRange(b, range,
             [&](const Index &column) { reduceWindow(column, false); });
  };
  if (!axis.padMode)
    return reduceAll(columns);
  splitColumns([&](const Index &column) { reduceWindow(column, true); },
               reduceAll);
}

void WindowReducer::reduceRows(const RowBuffer *buffer) const {
  assert(bool(buffer) == (kernel.plan.strategy == Strategy::Buffered));
  if (buffer) {
    fillBuffer(*buffer);
    if (kernel.lastAxis().padMode)
      padBuffer(*buffer);
    return reduceBuffer(*buffer);
  }
  auto rows =
      llvm::map_to_vector<1>(llvm::seq(kernel.plan.rows), [&](int64_t number) {
        return describeRow(number);
      });
  if (kernel.plan.lanes == LaneAxis::Taps)
    reduceAlongTaps(rows.front());
  else if (kernel.plan.strategy == Strategy::Registers)
    reduceInRegisters(rows);
  else
    reduceDirect(rows);
}

} // namespace poolir
