//===- RowBuffer.cpp - Rows already reduced -------------------------------===//

#include "Conversion/PoolToAffine/Nest/RowBuffer.h"

namespace poolir {

RowBuffer::RowBuffer(const Kernel &kernel, const Reduction &reduction,
                     const Axis &axis, Task &task, int64_t rows,
                     int64_t windows, int64_t channels)
    : kernel(kernel), reduction(reduction), axis(axis), rows(rows),
      channels(channels) {
  int64_t width = kernel.plan.getWidth();
  Index capacity;
  if (axis.window) {
    int64_t stride = axis.window->stride;
    // Shuffled reads may go a little beyond the last tap.
    capacity = (windows - 1) * stride + axis.window->span() +
               std::max(std::min(stride, kMaxShuffledStride),
                        kernel.plan.getPhases()) -
               1;
    // Align the first valid column of the first tile.
    lead = llvm::mod(-axis.padBegin.low() * channels, width);
  } else {
    capacity =
        minOf(axis.input, floorDiv(axis.input * windows, axis.output) + 2);
  }
  pitch = ceilDiv(capacity * channels + lead, width) * width;
  partials = {reduction, task, pitch * rows};
}

Index RowBuffer::offsetOf(const Index &row, const Index &column) const {
  return row * pitch + (column - reach.begin) * channels + lead;
}

void RowBuffer::moveTo(const Span &tile) {
  Emitter &b = kernel.b;
  valid = reach = axis.reach(tile);
  if (!axis.mayBeCut())
    return;
  valid.begin = clampTo(Index(0), reach.begin, reach.end);
  valid.end = clampTo(axis.input, valid.begin, reach.end);
  int64_t least = reach.size().low() - axis.padBegin.high() - axis.overhang;
  valid.end = valid.begin + valid.size().pinned(std::max<int64_t>(least, 0),
                                                reach.size().high());

  // Filling whole vectors may spill into the valid columns, written later.
  Lanes lanes{kernel.plan.getWidth()};
  auto fill = [&](const Index &row, const Span &margin) {
    Index rowStart = row * pitch;
    Span vectors{floorDiv(offsetOf(0, margin.begin), lanes.count),
                 ceilDiv(offsetOf(0, margin.end), lanes.count)};
    forRange(b, vectors, [&](const Index &vector) {
      partials.store(b, lanes, reduction.identity(lanes),
                     rowStart + vector * lanes.count);
    });
  };
  forRange(b, {0, rows}, [&](const Index &row) {
    if (axis.padBegin.high() > 0)
      fill(row, {reach.begin, valid.begin});
    if (axis.overhang > 0)
      fill(row, {valid.end, reach.end});
  });
}

void RowBuffer::write(Lanes lanes, const Partial &partial, const Index &row,
                      const Index &column, const Index &lane) const {
  partials.store(kernel.b, lanes, partial, offsetOf(row, column) + lane);
}

Partial RowBuffer::read(Lanes lanes, const Index &row, const Index &column,
                        const Index &lane) const {
  return partials.load(kernel.b, lanes, offsetOf(row, column) + lane);
}

Partial RowBuffer::reduceGathered(const PixelGroup &group,
                                  const Index &row) const {
  using namespace arith;
  Emitter &b = kernel.b;
  Lanes lanes = kernel.pixelLanes(group.pixels);
  Type i32 = b.getI32Type();
  Value starts = apply<SubIOp>(b, group.starts, reach.begin.value(b, i32));
  Index taps = axis.window ? Index(axis.window->kernel)
                           : ceilDiv(axis.input - 1, axis.output) + 1;
  auto readTap = [&](const Index &tap) {
    Value number = splat(b, lanes, tap.value(b, i32)), inside = number;
    if (group.sizes)
      inside = apply<MinSIOp>(b, number, apply<SubIOp>(b, group.sizes, 1));
    Value step = apply<MulIOp>(b, inside, axis.dilation());
    Value columns = apply<AddIOp>(b, starts, step);
    Value offsets = apply<AddIOp>(b, apply<MulIOp>(b, columns, channels),
                                  channelNumbers(kernel, group.pixels));
    Bundle bundle = {
        partials.gather(b, lanes, offsetOf(row, reach.begin), offsets)};
    bool byTap = kernel.spec.indexEncoding == IndexEncoding::Window;
    if (reduction.withIndices)
      addToIndices(reduction, bundle, byTap ? inside : step);
    if (group.sizes && !reduction.isIdempotent())
      bundle[0] = reduction.keepIf(
          compare(b, CmpIPredicate::eq, number, inside), bundle[0]);
    return bundle;
  };
  return reduceRange(reduction, {0, taps}, lanes, 1, readTap).front();
}

} // namespace poolir
