//===- Scatter.cpp - A gradient, sent by index ----------------------------===//
//
//   dx = 0;  for each window: dx[its index] += dy[window]
//
// A task owns a region of the image, so no other adds to it. It decodes and
// checks the indices of the windows that reach the region, in vectors, into a
// queue of offsets and gradients, and then makes the additions one by one. If
// the sums cannot be made in the destination, because it has 16-bit elements or
// an epilogue, the region lies in scratch space and is written out at the end.
//
//===----------------------------------------------------------------------===//

#include "Emit/Elements.h"
#include "Emit/Point.h"
#include "Kernels/Backward/Backward.h"
#include "Kernels/Backward/Indices.h"
#include "Kernels/Backward/Queue.h"
#include "Kernels/Nest/Pixels.h"
#include "mlir/IR/TypeUtilities.h"

namespace poolir {
using namespace arith;

/// Whether `at` is a tap of the window that begins at `start`.
static Value isTap(Emitter &b, const Axis &axis, Value at, Value start,
                   Value span) {
  Value offset = apply<SubIOp>(b, at, start);
  Value inside = compare(b, CmpIPredicate::ult, offset, span);
  if (axis.dilation() == 1)
    return inside;
  return both(b, inside,
              isBelow(b, apply<RemUIOp>(b, offset, axis.dilation()), 1));
}

namespace {
/// The part of the image that one step of a task owns.
struct OwnedRegion {
  ArrayRef<Index> outer;
  Span rows, channels;
};
} // namespace

/// The coordinates in the region that the indices at `place` name.
static Decoded checkWinners(const Kernel &kernel, const OwnedRegion &region,
                            const Place &place, const PixelGroup &group,
                            Value index) {
  Emitter &b = kernel.b;
  Type i32 = b.getI32Type();
  ArrayRef<Index> window = place.position;
  Values starts;
  for (auto [axis, at] : llvm::zip(kernel.leadingAxes(), window))
    starts.push_back(axis.start(at).value(b, i32));
  starts.push_back(group.starts);

  Decoded decoded = decodeAt(kernel, place, index, starts);
  Value isValid = decoded.isValid;
  for (auto [axis, at, start, first] :
       llvm::zip_equal(kernel.shape.axes, decoded.position, starts, window)) {
    if (kernel.spec.indexEncoding == IndexEncoding::Window)
      break;
    Value span = &axis == &kernel.lastAxis() && group.sizes
                     ? group.sizes
                     : axis.reach({first, first + 1}).size().value(b, i32);
    isValid = both(b, isValid, isTap(b, axis, at, start, span));
  }
  Value &top = decoded.position.front();
  top = apply<SubIOp>(b, top, region.rows.begin.value(b, i32));
  if (!region.rows.begin.is(0) ||
      !(region.rows.end - kernel.shape.axes.front().input).is(0))
    isValid = both(b, isValid, isBelow(b, top, region.rows.size()));
  return {decoded.position, isValid};
}

/// Where the winners of the windows at `place` lie in the region. In a
/// contiguous image that is one count of pixels, which fits 32 bits.
static Decoded findWinners(const Kernel &kernel, const OwnedRegion &region,
                           const Place &place, const PixelGroup &group) {
  Emitter &b = kernel.b;
  Type i32 = b.getI32Type();
  ArrayRef<Axis> later = ArrayRef(kernel.shape.axes).drop_front();
  Value index = widenIndex(
      b, load(b, place.lanes, kernel.indices.flat, kernel.indices.at(place)));
  if (kernel.problem.hasOwnPositions && kernel.problem.isContiguous) {
    Index rowPixels = 1;
    for (const Axis &axis : later)
      rowPixels = rowPixels * axis.input;
    Value pixel =
        apply<SubIOp>(b, index, (region.rows.begin * rowPixels).value(b, i32));
    return {{pixel}, isBelow(b, pixel, region.rows.size() * rowPixels)};
  }
  Decoded winners = checkWinners(kernel, region, place, group, index);
  if (!kernel.problem.isContiguous)
    return winners;
  Value pixel = winners.position.front();
  for (auto [at, axis] : llvm::zip(llvm::drop_begin(winners.position), later))
    pixel =
        apply<AddIOp>(b, apply<MulIOp>(b, pixel, axis.input.value(b, i32)), at);
  return {{pixel}, winners.isValid};
}

/// Puts the windows of `group` in `row` into the queue, from `slot` on.
static void enqueue(const Kernel &kernel, const OwnedRegion &region,
                    ArrayRef<Index> row, const PixelGroup &group,
                    const Index &channel, Lanes lanes, const Queue &queue,
                    const Index &slot) {
  Emitter &b = kernel.b;
  Type i32 = b.getI32Type(), type = getElementTypeOrSelf(queue.offsets);
  Place place = Place::inRow(region.outer, row, group.first, channel, lanes);
  auto [position, isValid] = findWinners(kernel, region, place, group);

  // Other lanes add -0, which changes nothing. They go to different elements of
  // the region's first row, so that none waits for another.
  Value zero = constant(b, lanes, b.getI32IntegerAttr(0));
  Values spare(position.size(), zero);
  Value offsets;
  if (kernel.packsPixels()) {
    offsets = channelNumbers(kernel, group.pixels);
    spare.back() =
        apply<MinUIOp>(b,
                       apply<AddIOp>(b, pixelNumbers(kernel, group.pixels),
                                     group.first.value(b, i32)),
                       (kernel.lastAxis().input - 1).value(b, i32));
  } else {
    offsets = apply<AddIOp>(b, laneNumbers(b, lanes),
                            (channel - region.channels.begin).value(b, i32));
  }
  offsets = convert(b, offsets, type);
  for (auto [at, otherwise, stride] : llvm::zip_equal(
           position, spare,
           ArrayRef(kernel.image.axisStrides).take_back(position.size()))) {
    Value steps = select(b, isValid, at, otherwise);
    if (!type.isInteger(32))
      steps = ExtUIOp::create(b, typeLike(steps, type), steps);
    offsets = apply<AddIOp>(b, offsets,
                            apply<MulIOp>(b, steps, stride.value(b, type)));
  }
  store(b, lanes, offsets, queue.offsets, slot);
  Value gradients = widenFloat(b, kernel.read(place), kernel.plan.nativeF16);
  store(b, lanes, select(b, isValid, gradients, floatLike(b, gradients, -0.0)),
        queue.gradients, slot);
}

/// Queues `columns` of `row` from `slot` on, pixel after pixel.
static void enqueueRow(const Kernel &kernel, const OwnedRegion &region,
                       ArrayRef<Index> row, const Span &columns,
                       const Queue &queue, const Index &slot) {
  Emitter &b = kernel.b;
  const Span &channels = region.channels;
  auto slotOf = [&](const Index &column) {
    return slot + (column - columns.begin) * channels.size();
  };
  if (kernel.packsPixels())
    return forEachGroup(
        b, columns, kernel.pixelWidths(columns.size()),
        [&](const Index &first, int64_t pixels) {
          enqueue(kernel, region, row, PixelGroup(kernel, first, pixels), 0,
                  kernel.pixelLanes(pixels), queue, slotOf(first));
        });
  forRange(b, columns, [&](const Index &column) {
    PixelGroup group(kernel, column, 1);
    forEachGroup(b, channels, groupWidths(channels.size(), kernel.plan.width),
                 [&](const Index &channel, int64_t count) {
                   enqueue(kernel, region, row, group, channel, {count}, queue,
                           slotOf(column) + channel - channels.begin);
                 });
  });
}

/// `columns` tile the pooled rows, and the queue holds `rowsAtOnce` tiles.
static void scatterRegion(const Kernel &kernel, const OwnedRegion &region,
                          const Queue &queue, const Tiling &columns,
                          int64_t rowsAtOnce) {
  Emitter &b = kernel.b;
  kernel.zeroRows(region.outer, region.rows, region.channels);
  SmallVector<Span, 0> ranges = {
      kernel.shape.axes.front().covering(region.rows)};
  for (const Axis &axis : kernel.leadingAxes().drop_front())
    ranges.push_back({0, axis.output});
  Span rows = ranges.pop_back_val();
  ranges.append({{0, ceilDiv(rows.size(), rowsAtOnce)}, {0, columns.count}});
  forRanges(b, ranges, [&](ArrayRef<Index> at) {
    Index first = rows.begin + at.end()[-2] * rowsAtOnce;
    Index count = minOf(rows.end - first, rowsAtOnce).within(1);
    Span tile = columns.tile(at.back());
    Index length = tile.size() * region.channels.size();
    forRange(b, {0, count}, [&](const Index &step) {
      SmallVector<Index> row(at.drop_back(2));
      row.push_back(first + step);
      enqueueRow(kernel, region, row, tile, queue, step * length);
    });
    drain(kernel, queue, count * length,
          kernel.image.at(region.outer, region.rows.begin) +
              region.channels.begin);
  });
}

/// Writes out a region that was summed in `sums`.
static void writeRegion(const Kernel &kernel, const OwnedRegion &region,
                        const View &sums) {
  Emitter &b = kernel.b;
  SmallVector<Span, 0> ranges = {region.rows};
  for (const Axis &axis : kernel.leadingAxes().drop_front())
    ranges.push_back({0, axis.input});
  forRanges(b, ranges, [&](ArrayRef<Index> row) {
    kernel.forEachPlace(
        region.outer, row, {0, kernel.lastAxis().input}, region.channels,
        [&](const Place &place, int64_t) {
          Value sum = load(b, place.lanes, sums.flat, sums.at(place));
          kernel.write(place, narrowFloat(b, sum, kernel.problem.element,
                                          kernel.plan.nativeF16));
        });
  });
}

void emitScatter(const Kernel &whole) {
  Emitter &b = whole.b;
  const Plan &plan = whole.plan;
  const Shape &shape = whole.shape;
  if (shape.inner.is(0))
    return;
  Span wanted = shape.axes.front().wanted(&Axis::input);
  Tiling rows(wanted.size(), plan.rowTile);
  int64_t channelTile = plan.channelTile;
  if (whole.packsPixels() || channelTile == 0 || channelTile > kQueueLength)
    channelTile = kQueueLength;
  Tiling channels(shape.inner, channelTile, plan.width);
  int64_t pixels = kQueueLength / channels.largest;
  Tiling columns(whole.lastAxis().output, pixels);

  Type accumulator = whole.problem.accumulator();
  bool isStaged = whole.problem.isStaged();
  View sums = whole.image;
  Index stagedSize = channels.count.is(1) ? shape.inner : channels.largest;
  for (size_t axis = shape.axes.size(); isStaged && axis-- > 0;) {
    sums.axisStrides[axis] = stagedSize;
    stagedSize = stagedSize * (axis ? shape.axes[axis].input
                                    : minOf(shape.axes[0].input, rows.largest));
  }
  // Offsets within a region take 32 unsigned bits if they are known to fit, as
  // they do in any plane of small pixels.
  Index reach = sums.axisStrides.front() * rows.largest;
  bool isNear = whole.problem.isContiguous &&
                (reach.high() <= kMaxExtent ||
                 shape.inner.high() <= (int64_t(1) << 32) / kMaxExtent);

  SmallVector<Index> counts = shape.outer;
  counts.append({rows.count, channels.count});
  whole.forEachTask(counts, [&](const Kernel &kernel, Task &task) {
    Queue queue{task.allocate(b.getIntegerType(isNear ? 32 : 64), kQueueLength),
                task.allocate(accumulator, kQueueLength)};
    if (isStaged)
      sums = {task.allocate(accumulator, stagedSize), 0,
              SmallVector<Index>(shape.outer.size()), sums.axisStrides};
    task.enterRest([&](ArrayRef<Index> at) {
      Span tile = rows.tile(at.end()[-2]);
      OwnedRegion region{at.drop_back(2),
                         {wanted.begin + tile.begin, wanted.begin + tile.end},
                         channels.tile(at.back())};
      if (isStaged)
        sums.offset = 0 - region.rows.begin * sums.axisStrides.front() -
                      region.channels.begin;
      Kernel summing = kernel;
      summing.image = sums;
      scatterRegion(summing, region, queue, columns, pixels / columns.largest);
      if (isStaged)
        writeRegion(kernel, region, sums);
    });
  });
}

} // namespace poolir
