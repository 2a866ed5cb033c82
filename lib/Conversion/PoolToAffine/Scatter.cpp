//===- Scatter.cpp - A gradient, sent by index ----------------------------===//

#include "Conversion/PoolToAffine/Backward.h"
#include "Conversion/PoolToAffine/Indices.h"
#include "Conversion/PoolToAffine/Pixels.h"
#include "Emit/Point.h"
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

/// The most additions that are decoded before they are made.
constexpr int64_t kQueueLength = 1024;
/// The parts of the queue that take turns.
constexpr int64_t kStreams = 8;

namespace {
/// The part of the image that one step of a task owns.
struct OwnedRegion {
  ArrayRef<Index> outer;
  Span rows, channels;
};

/// Gradients, and the offsets in a region at which to add them.
struct Queue {
  Value offsets, gradients;
};
} // namespace

/// Puts the windows of `group` in `row` into the queue, from `slot` on.
static void enqueue(const Kernel &kernel, const OwnedRegion &region,
                    ArrayRef<Index> row, const PixelGroup &group,
                    const Index &channel, Lanes lanes, const Queue &queue,
                    const Index &slot) {
  Emitter &b = kernel.b;
  Type i32 = b.getI32Type();
  SmallVector<Index> window(row);
  window.push_back(group.first);
  auto read = [&](const View &view) {
    return load(b, lanes, view.flat, view.at(region.outer, window) + channel);
  };
  Values starts;
  for (auto [axis, index] : llvm::zip(kernel.leadingAxes(), row))
    starts.push_back(axis.start(index).value(b, i32));
  starts.push_back(group.starts);

  Value index = widenIndex(b, read(kernel.indices)), isValid;
  if (kernel.spec.indexEncoding == IndexEncoding::Tensor) {
    Value zero = constant(b, lanes, b.getI32IntegerAttr(0));
    Value base =
        encodeIndex(b, kernel.problem, kernel.shape, zero,
                    tensorPlace(kernel, region.outer, channel, lanes), {});
    Values parts = unflatten(b, apply<SubIOp>(b, index, base),
                             {0, kernel.shape.inner.within(1)});
    index = parts[0];
    isValid = isBelow(b, parts[1], 1);
  }
  Decoded decoded = decode(kernel, index, starts);
  isValid = both(b, isValid, decoded.isValid);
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

  // Other lanes add -0, which changes nothing. They go to different elements of
  // the region's first row, so that none waits for another.
  Type type = getElementTypeOrSelf(queue.offsets);
  Value offsets =
      apply<AddIOp>(b, laneNumbers(b, lanes),
                    (channel - region.channels.begin).value(b, i32));
  Value spare = offsets = convert(b, offsets, type);
  if (kernel.packsPixels()) {
    offsets = convert(b, channelNumbers(kernel, group.pixels), type);
    int64_t inner = kernel.problem.inner;
    spare = apply<MinSIOp>(
        b, apply<AddIOp>(b, spare, (group.first * inner).value(b, type)),
        (kernel.lastAxis().input * inner - 1).value(b, type));
  }
  for (auto [at, stride] :
       llvm::zip(decoded.position, kernel.image.axisStrides))
    offsets = apply<AddIOp>(
        b, offsets,
        apply<MulIOp>(b, convert(b, at, type), stride.value(b, type)));
  store(b, lanes, select(b, isValid, offsets, spare), queue.offsets, slot);
  Value gradients = read(kernel.pooled);
  store(b, lanes, select(b, isValid, gradients, floatLike(b, gradients, -0.0)),
        queue.gradients, slot);
}

/// Makes the queue's first `count` additions. Neighbouring windows often have
/// the same winner, and would wait for each other if they came in order.
static void drain(const Kernel &kernel, const OwnedRegion &region,
                  const Queue &queue, const Index &count) {
  Emitter &b = kernel.b;
  Index origin =
      kernel.image.at(region.outer, region.rows.begin) + region.channels.begin;
  auto add = [&](const Index &slot) {
    Value offset = load(b, {}, queue.offsets, slot);
    Index at =
        origin + Index(b, IndexCastOp::create(b, b.getIndexType(), offset));
    Value soFar = load(b, {}, kernel.image.flat, at);
    store(b, {}, AddFOp::create(b, soFar, load(b, {}, queue.gradients, slot)),
          kernel.image.flat, at);
  };
  Index length = floorDiv(count, kStreams);
  forRange(b, {0, length}, [&](const Index &step) {
    for (int64_t stream = 0; stream < kStreams; ++stream)
      add(step + stream * length);
  });
  forRange(b, {length * kStreams, count}, add);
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
    forEachGroup(b, channels,
                 groupWidths(channels.size(), kernel.plan.getWidth()),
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
    drain(kernel, region, queue, count * length);
  });
}

void emitScatter(const Kernel &kernel) {
  Emitter &b = kernel.b;
  PlanAttr plan = kernel.plan;
  if (kernel.shape.inner.is(0))
    return;
  Tiling rows(kernel.shape.axes.front().input, plan.getRowTile());
  int64_t channelTile = plan.getChannelTile();
  if (kernel.packsPixels() || channelTile == 0 || channelTile > kQueueLength)
    channelTile = kQueueLength;
  Tiling channels(kernel.shape.inner, channelTile, plan.getWidth());
  int64_t pixels = kQueueLength / channels.largest;
  Tiling columns(kernel.lastAxis().output, pixels);
  Index reach = kernel.image.axisStrides.front() * rows.largest;
  bool isNear =
      kernel.isContiguous && reach.high() <= kMaxExtent &&
      kernel.lastAxis().output.high() * channels.largest <= kMaxExtent;

  SmallVector<Index> counts = kernel.shape.outer;
  counts.append({rows.count, channels.count});
  kernel.forEachTask(counts, [&](Task &task) {
    Queue queue{task.allocate(b.getIntegerType(isNear ? 32 : 64), kQueueLength),
                task.allocate(kernel.problem.element, kQueueLength)};
    task.enterRest([&](ArrayRef<Index> at) {
      scatterRegion(
          kernel,
          {at.drop_back(2), rows.tile(at.end()[-2]), channels.tile(at.back())},
          queue, columns, pixels / columns.largest);
    });
  });
}

} // namespace poolir
