//===- Results.cpp - Reading the windows from a scan's line ---------------===//

#include "Emit/Elements.h"
#include "Kernels/Forward/Forward.h"
#include "Kernels/Scan/Scanner.h"

namespace poolir {
using namespace arith;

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
    return reducePixels(
        kernel, reduction, last.window.kernel, tapsAtOnce, order,
        [&](const Index &tap) {
          return Bundle{line.load(b, kernel.pixelLanes(tapsAtOnce),
                                  offset + tap * pitch)};
        },
        reduction.withIndices ? kChoicesPerStep : 1);
  return reduceRange(
             reduction, {0, kernel.plan.isSparse() ? last.window.kernel : 1},
             lanes, 1,
             [&](const Index &tap) {
               return Bundle{loadWindows(
                   offset + tap * last.window.dilation * pitch, lanes, pixels)};
             },
             order)
      .front();
}

/// A sparse gradient at `place`, from the shares of the windows that may reach
/// it. The first of those is at `offset`.
Partial Scanner::addShares(const Index &offset, const Place &place,
                           int64_t pixels) const {
  const ScanAxis &last = axes.back();
  int64_t taps = last.window.kernel;
  const Index &column = place.position.back();
  // Which tap of the first window the first pixel is.
  Index firstTap =
      (column - last.pad + taps - 1 - last.start(column) * last.fan)
          .within(taps - last.fan, taps - 1);
  auto read = [&](const Index &window) -> Bundle {
    Index at = offset + window * pitch, tap = firstTap - window * last.fan;
    if (pixels == 1)
      return {
          reduction.keepIf(isLess(b, -1, tap), line.load(b, place.lanes, at))};
    Value shares =
        shuffle(b, line.load(b, place.lanes, at).value, place.lanes.count,
                [&](int64_t lane) { return lane % pitch; });
    Value numbers = apply<AddIOp>(b, pixelNumbers(kernel, pixels),
                                  tap.value(b, b.getI32Type()));
    return {reduction.keepIf(
        compare(b, CmpIPredicate::ult, numbers, integerLike(b, numbers, taps)),
        {shares})};
  };
  return reduceRange(reduction, {0, last.extent(pixels)}, place.lanes, 1, read)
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
    Partial window = last.fan > 1 ? addShares(offset, place, pixels)
                                  : readWindows(offset, place.lanes, pixels);
    if (!kernel.isForward())
      return kernel.write(place,
                          narrowFloat(b, window.value, kernel.problem.element,
                                      reduction.nativeF16));

    PixelGroup group(kernel, place.position.back(), pixels);
    if (ranks) {
      window = ranks->decode(window);
      // Make the winner's number relative to its window's first tap.
      Value first = group.starts;
      if (kernel.problem.numbersTaps()) {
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
      window.number = apply<SubIOp>(b, window.number, first);
    }
    withSimplestCounts(kernel, group, /*isInterior=*/false,
                       [&](const PixelGroup &counted) {
                         storeWindows(kernel, place, counted, window,
                                      counted.countsWith(b, rowCounts));
                       });
  };
  if (tapsAtOnce == 1)
    return kernel.forEachPlace(outer, row, tile.back(), channels, store);
  forRange(b, tile.back(), [&](const Index &column) {
    store(Place::inRow(outer, row, column, 0, kernel.pixelLanes(1)), 1);
  });
}

} // namespace poolir
