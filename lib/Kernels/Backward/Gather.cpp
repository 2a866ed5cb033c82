//===- Gather.cpp - Adding up the shares of some elements -----------------===//

#include "Kernels/Backward/Gather.h"
#include "Emit/Elements.h"
#include "Kernels/Backward/Backward.h"
#include "Kernels/Nest/RowNest.h"

namespace poolir {

/// Cells slide over the pooled row as windows do over an input.
static Axis cellAxis(const Axis &axis) {
  const Window &window = *axis.window;
  Interval<int64_t> around = windowsOfCell(window, axis.padBegin.low());
  // The last pad only bounds how far past the row a cell can reach.
  return {Window{around.size(), 1, 1, -around.begin, window.span() + 2},
          axis.output, ceilDiv(axis.input, window.stride)};
}

GatherEmitter::GatherEmitter(const Kernel &kernel, const Reduction &reduction,
                             const Reduction &sum, ArrayRef<Index> outer,
                             ArrayRef<Index> firstRow, const Span &channels,
                             const RowBuffer *buffer)
    : kernel(kernel), b(kernel.b), reduction(reduction), sum(sum), outer(outer),
      channels(channels), buffer(buffer) {
  int64_t count = kernel.plan.rows;
  for (auto [axis, first] : llvm::zip_equal(kernel.leadingAxes(), firstRow))
    leading.emplace_back(sum, axis, first,
                         &first == &firstRow.back() ? count : 1,
                         /*interior=*/false);
  rows.assign(count, SmallVector<Index>(firstRow));
  for (int64_t row = 1; row < count; ++row)
    rows[row].back() =
        minOf(firstRow.back() + row,
              kernel.leadingAxes().back().wanted(&Axis::input).end - 1);
}

/// The sums of the first row at the positions of `last`, then of the next.
Bundle GatherEmitter::addShares(const SharePlace &place,
                                const AxisCovers &last) const {
  if (!buffer)
    return reduceAxes<AxisCovers>(
        leading, place.lanes, last.count(), [&](ArrayRef<Cover> outerCovers) {
          return last.reduce(place.lanes, 1, [&](const Cover &cover) {
            SmallVector<Cover, 3> covers(outerCovers);
            covers.push_back(cover);
            return Bundle{readShare(kernel, reduction, place, covers)};
          });
        });
  Bundle sums;
  for (int64_t row = 0; row < kernel.plan.rows; ++row)
    sums.append(last.reduce(place.lanes, 1, [&](const Cover &cover) {
      Index share = kernel.spec.selects() ? cover.tap : 0;
      return Bundle{buffer->read(place.lanes,
                                 row * kernel.problem.sharesPerWindow() + share,
                                 cover.window, place.channel - channels.begin)};
    }));
  return sums;
}

void GatherEmitter::fillBuffer() const {
  const Axis &axis = kernel.lastAxis();
  int64_t shares = kernel.problem.sharesPerWindow();
  auto fill = [&](const Index &window, const SharePlace &place) {
    Bundle sums = reduceAxes<AxisCovers>(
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
      kernel.packsPixels() ? kernel.plan.unrolledSteps : 1);
}

void GatherEmitter::finish(size_t row, const Index &column,
                           const SharePlace &place, Value shares) const {
  Place target =
      Place::inRow(outer, rows[row], column, place.channel, place.lanes);
  kernel.write(target, narrowFloat(b, shares, kernel.problem.element,
                                   reduction.nativeF16));
}

void GatherEmitter::forEachPlace(
    int64_t pixels, function_ref<void(const SharePlace &)> body) const {
  if (kernel.packsPixels())
    return body({outer, pixels, 0, kernel.pixelLanes(pixels)});
  kernel.forEachVector(channels, kernel.plan.unroll,
                       [&](const Index &channel, Lanes lanes) {
                         body({outer, 1, channel, lanes});
                       });
}

void emitGather(Kernel &whole) {
  const Plan &plan = whole.plan;
  if (plan.strategy == Strategy::Window)
    whole.mergeWholeAxes();
  Problem summed = whole.problem.ofShares();
  Reduction sum(whole.b, summed, &plan, /*withIndices=*/false);
  Reduction reduction = whole.reduction();

  const Axis &axis = whole.lastAxis();
  std::optional<Axis> cells;
  if (plan.strategy == Strategy::Buffered)
    cells = cellAxis(axis);
  int64_t stride = cells ? axis.window->stride : 1;
  RowNest nest(whole, &Axis::input, stride);
  whole.forEachTask(nest.counts, [&](const Kernel &kernel, Task &task) {
    std::optional<RowBuffer> buffer;
    if (cells)
      buffer.emplace(kernel, sum, *cells, task,
                     plan.rows * kernel.problem.sharesPerWindow(),
                     ceilDiv(nest.columns.largest, stride),
                     nest.channels.largest);
    kernel.withVectorSize([&](const Kernel &sized) {
      nest.forEachTile(task, [&](const Span &tile) {
        if (buffer)
          buffer->moveTo(
              {floorDiv(tile.begin, stride), ceilDiv(tile.end, stride)});
        nest.forEachRow(task, [&](ArrayRef<Index> outer, ArrayRef<Index> row,
                                  const Span &channels) {
          withShortWindows(sized, [&](const Kernel &bounded) {
            GatherEmitter(bounded, reduction, sum, outer, row, channels,
                          buffer ? &*buffer : nullptr)
                .emitColumns(tile);
          });
        });
      });
    });
  });
}

} // namespace poolir
