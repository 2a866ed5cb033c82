//===- WindowReducer.cpp - The forward strategies -------------------------===//
//
// window    loops over the taps of one window at a time.
// direct    writes out each tap as a load from the input. The columns whose
//           windows are cut get loops of their own, before and after the rest.
// buffered  first reduces the leading axes into a row buffer (RowBuffer.h).
// registers keeps a whole row in vectors (Registers.cpp).
//
//===----------------------------------------------------------------------===//

#include "Analysis/Applicability.h"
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
Bundle
WindowReducer::reduceLeading(Lanes lanes, size_t size,
                             function_ref<Bundle(ArrayRef<Index>)> read) const {
  return reduceAxes<AxisTaps>(
      leading, lanes, size, [&](ArrayRef<Index> nested) {
        SmallVector<Index> position(nested);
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

Bundle WindowReducer::readInput(Lanes lanes, ArrayRef<Index> row,
                                const Index &column,
                                const Index &channel) const {
  return {
      takeIn(kernel.read(Place::inRow(outer, row, column, channel, lanes)))};
}

/// The columns of `piece`, which count from `origin`.
Bundle WindowReducer::readPiece(ArrayRef<Index> row, const Piece &piece,
                                const Index &origin) const {
  Values runs;
  for (int64_t first : piece.firsts)
    runs.push_back(kernel.read(Place::inRow(outer, row, origin + first, 0,
                                            kernel.pixelLanes(piece.length))));
  return {takeIn(concatenate(b, runs))};
}

/// One column of the input, reduced over the leading axes for each row.
Bundle WindowReducer::readColumn(Lanes lanes, const Index &column,
                                 const Index &lane) const {
  return reduceLeading(lanes, 1, [&](ArrayRef<Index> row) {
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
    // Reducing each column before the row takes fewer shuffles, but it is not
    // the row-major order that ties between indices need.
    if (!reduction.withIndices && kernel.plan.strategy == Strategy::Direct)
      return reduceColumns(rows.size(), [&](const Index &column) {
        return readColumn(lanes, column, firsts.front());
      });
    size_t size = taps.count() * firsts.size();
    Bundle byRow = reduceLeading(lanes, size, [&](ArrayRef<Index> row) {
      return reduceColumns(firsts.size(), [&](const Index &column) {
        Bundle bundle;
        for (const Index &first : firsts)
          bundle.append(readInput(lanes, row, column, first));
        if (kernel.plan.strategy == Strategy::Window)
          prefetchTap(kernel, outer, row, column, firsts, lanes);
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

/// `count` taps of a window along the last axis, from the one at `column` on.
Bundle WindowReducer::readTaps(ArrayRef<Index> row, const Index &column,
                               int64_t count) const {
  int64_t dilation = kernel.lastAxis().dilation();
  if (count == 1 || dilation == 1)
    return readInput(kernel.pixelLanes(count), row, column, 0);
  SmallVector<Piece, 0> pieces =
      Piece::cover(kernel, (count - 1) * dilation + 1);
  return RegisterRow(
             kernel, reduction, pieces,
             [&](const Piece &piece) { return readPiece(row, piece, column); })
      .pick(llvm::map_to_vector(llvm::seq(count),
                                [&](int64_t tap) { return tap * dilation; }));
}

/// Fills the lanes with the taps of one window, then folds them.
void WindowReducer::reduceAlongTaps(const Row &row) const {
  const Axis &axis = kernel.lastAxis();
  int64_t unit =
      kernel.spec.indexEncoding == IndexEncoding::Window ? 1 : axis.dilation();
  Order order = kernel.orderAlong(kernel.leadingAxes().size());
  forRange(b, columns, [&](const Index &column) {
    PixelGroup group(kernel, column, 1);
    Index start = axis.start(column);
    Span taps = axis.validTaps(column);
    auto reduce = [&](int64_t pixels, const Index &count) {
      Lanes lanes = kernel.pixelLanes(pixels);
      auto readFrom = [&](const Index &skipped) {
        Index tap = taps.begin + skipped;
        Bundle bundle = reduceLeading(lanes, 1, [&](ArrayRef<Index> at) {
          return readTaps(at, start + tap * axis.dilation(), pixels);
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
    withFittingWidth(b, taps.size(),
                     kernel.pixelWidths(taps.size(), kernel.plan.unroll),
                     reduce);
  });
}

/// Whether whole pixels follow each other in the input and in `buffer`, and are
/// so short that the row is better read as one run: they are odd, or share a
/// loop over the rows of an adaptive window.
static bool readsAsRun(const Kernel &kernel, const Span &channels,
                       const RowBuffer &buffer) {
  int64_t inner = kernel.problem.inner, width = kernel.plan.width;
  return kernel.problem.denseRows && channels.size().is(inner) &&
         buffer.pixelSize() == inner && inner < kMaxUnrolledRange * width &&
         (kernel.spec.isAdaptive() ||
          (inner % width != 0 && !kernel.plan.planes)) &&
         !kernel.plan.scalable && !kernel.prologue.dependsOnPlace();
}

void WindowReducer::fillBuffer(const RowBuffer &buffer) const {
  const Span &valid = buffer.validColumns();
  auto fill = [&](const Index &column, const Index &lane, Lanes lanes) {
    Bundle rows = readColumn(lanes, column, channels.begin + lane);
    for (auto [row, partial] : llvm::enumerate(rows))
      buffer.write(lanes, partial, int64_t(row), column, lane);
  };
  int64_t unroll = kernel.plan.unroll, inner = kernel.problem.inner;
  if (!kernel.packsPixels() && !readsAsRun(kernel, channels, buffer))
    return forRange(b, valid, [&](const Index &column) {
      kernel.forEachVector(
          {0, channels.size()}, unroll,
          [&](const Index &lane, Lanes lanes) { fill(column, lane, lanes); });
    });
  // A vector may begin in the middle of a pixel, unless a prologue must know
  // the channel of each lane.
  if (inner > 1 && kernel.prologue.dependsOnPlace())
    return kernel.forEachPlace(outer, {}, valid, channels,
                               [&](const Place &place, int64_t) {
                                 fill(place.position.back(), 0, place.lanes);
                               });
  kernel.forEachVector({0, valid.size() * inner}, unroll,
                       [&](const Index &lane, Lanes lanes) {
                         if (inner == 1)
                           fill(valid.begin + lane, 0, lanes);
                         else
                           fill(valid.begin, lane, lanes);
                       });
}

/// Whether a packed row has too many taps to pick the lanes of each.
static bool picksLast(const Kernel &kernel) {
  const std::optional<Window> &window = kernel.lastAxis().window;
  return kernel.packsPixels() && !kernel.indices && window &&
         window->stride > 1 && window->stride <= kMaxShuffledStride &&
         window->kernel > 2 * window->stride;
}

void WindowReducer::reduceBuffer(const RowBuffer &buffer) const {
  const Axis &axis = kernel.lastAxis();
  bool gathers = !axis.window || axis.window->stride > kMaxShuffledStride;
  auto reduceWith = [&](ArrayRef<Index> numbers, bool permutes) {
    auto reduce = [&](const AxisTaps &taps, const PixelGroup &group,
                      ArrayRef<Index> firsts, Lanes lanes) {
      if (gathers && group.pixels > 1)
        return llvm::map_to_vector<4>(numbers, [&](const Index &row) {
          return permutes && allowsPermuting(kernel.problem, lanes.count)
                     ? buffer.reduceRepeated(group, row)
                     : buffer.reduceGathered(group, row, axis.mostTaps);
        });
      auto read = [&](const Index &column) {
        return llvm::map_to_vector<4>(numbers, [&](const Index &row) {
          return buffer.read(lanes, row, column,
                             firsts.front() - channels.begin);
        });
      };
      if (int64_t phases = kernel.plan.phases;
          phases > 1 && lanes.count >= phases)
        return reducePhases(reduction, axis.window->kernel, phases, lanes,
                            numbers.size(), [&](const Index &tap) {
                              return read(axis.start(group.first) + tap);
                            });
      if (group.pixels > 1 && picksLast(kernel))
        return reduceStrided(kernel, reduction, group, numbers.size(), read);
      return taps.reduce(lanes, numbers.size(), [&](const Index &position) {
        return readStrided(kernel, group, position, /*bounded=*/false, read);
      });
    };
    AxisTaps::Options options;
    options.order = withGaps(kernel.orderAlong(kernel.leadingAxes().size()));
    if (reduction.withIndices && axis.window)
      options.step = kChoicesPerStep;
    reduceInterior(
        llvm::map_to_vector<1>(
            numbers, [&](const Index &row) { return describeRow(row); }),
        columns, options, reduce);
  };
  auto reduceSome = [&](ArrayRef<Index> numbers) {
    bool mayPermute =
        kernel.packsPixels() &&
        llvm::any_of(kernel.pixelWidths(columns.size()), [&](int64_t pixels) {
          return allowsPermuting(kernel.problem,
                                 kernel.pixelLanes(pixels).count);
        });
    if (!mayPermute)
      return reduceWith(numbers, /*permutes=*/false);
    ifElse(
        b, isLess(b, axis.input, axis.output + 1),
        [&] { reduceWith(numbers, /*permutes=*/true); },
        [&] { reduceWith(numbers, /*permutes=*/false); });
  };
  int64_t rows = kernel.plan.rows;
  if (rows == 1 || kernel.plan.jointRows)
    return reduceSome(llvm::to_vector_of<Index>(llvm::seq(rows)));
  Index left = kernel.leadingAxes().back().output - firstRow.back();
  forRange(b, {0, minOf(left, rows)},
           [&](const Index &row) { reduceSome(row); });
}

void WindowReducer::reduceRows(const RowBuffer *buffer) const {
  assert(bool(buffer) == (kernel.plan.strategy == Strategy::Buffered));
  if (buffer) {
    fillBuffer(*buffer);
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
