//===- Buffered.cpp - The buffered strategy -------------------------------===//
//
// One pass reduces the leading axes into a row buffer, and a second reduces
// along it. RowBuffer.h has an example.
//
//===----------------------------------------------------------------------===//

#include "Analysis/Applicability.h"
#include "Kernels/Forward/Forward.h"
#include "Kernels/Nest/Margins.h"

namespace poolir {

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
    Bundle rows = readColumn(lanes, {column}, channels.begin + lane);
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

/// Gives the margins of a filled `buffer` the values of the padding.
void WindowReducer::padBuffer(const RowBuffer &buffer) const {
  auto read = [&](const Source &source, const Index &channel, Lanes lanes) {
    if (!holdsSources(kernel))
      return readColumn(lanes, source, channel);
    return llvm::map_to_vector<4>(
        llvm::seq(kernel.plan.rows), [&](int64_t row) {
          return buffer.read(lanes, row, source.position,
                             channel - channels.begin);
        });
  };
  fillMargins(kernel, buffer.allColumns(), buffer.validColumns(), channels,
              read, [&](const Bundle &rows, const Place &place, int64_t) {
                for (auto [row, partial] : llvm::enumerate(rows))
                  buffer.write(place.lanes, partial, int64_t(row),
                               place.position.back(),
                               place.channel - channels.begin);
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
      return taps.reduce(lanes, numbers.size(), [&](const Source &tap) {
        return readStrided(kernel, group, tap.position, /*bounded=*/false,
                           read);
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

} // namespace poolir
