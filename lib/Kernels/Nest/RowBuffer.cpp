//===- RowBuffer.cpp - Rows already reduced -------------------------------===//

#include "Kernels/Nest/RowBuffer.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace poolir {

/// The most taps of a window that `reduceGathered` loads at once. Each is then
/// shuffled out of all those loads.
constexpr int64_t kMaxTapsPerLoad = 4;

RowBuffer::RowBuffer(const Kernel &kernel, const Reduction &reduction,
                     const Axis &axis, Task &task, int64_t rows,
                     int64_t windows, int64_t channels)
    : kernel(kernel), reduction(reduction), axis(axis), rows(rows),
      channels(channels) {
  int64_t width = kernel.plan.width;
  Index capacity;
  if (axis.window) {
    int64_t stride = axis.window->stride;
    // Shuffled reads may go a little beyond the last tap.
    capacity =
        (windows - 1) * stride + axis.window->span() +
        std::max(std::min(stride, kMaxShuffledStride), kernel.plan.phases) - 1;
    // Align the first valid column of the first tile.
    lead = llvm::mod(-axis.padBegin.low() * channels, width);
  } else {
    capacity =
        minOf(axis.input, floorDiv(axis.input * windows, axis.output) + 2);
  }
  pitch = ceilDiv(capacity * channels + lead, width) * width;
  // Gathered reads go up to two loads beyond the last window, or one vector.
  int64_t slack =
      kernel.packsPixels() ? 2 * kMaxTapsPerLoad * channels + width : 0;
  partials = {reduction, task, pitch * rows + slack};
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
  Lanes lanes{kernel.plan.width};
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

/// Such windows have up to two taps, and each tap of a group lies within one
/// vector.
Partial RowBuffer::reduceRepeated(const PixelGroup &group,
                                  const Index &row) const {
  using namespace arith;
  Emitter &b = kernel.b;
  Index first = axis.start(group.first);
  Value sources =
      apply<SubIOp>(b, group.starts, first.value(b, b.getI32Type()));
  sources = apply<AddIOp>(b, apply<MulIOp>(b, sources, channels),
                          channelNumbers(kernel, group.pixels));
  auto readTap = [&](int64_t tap) -> Partial {
    Partial columns = read(Lanes::of(sources), row, first + tap, 0);
    return {permute(b, columns.value, sources),
            columns.number ? permute(b, columns.number, sources) : Value()};
  };
  Value hasTwo =
      compare(b, CmpIPredicate::sgt, group.sizes, integerLike(b, sources, 1));
  return reduction.combine({readTap(0), reduction.keepIf(hasTwo, readTap(1))},
                           Order::Any);
}

Partial RowBuffer::reduceGathered(const PixelGroup &group, const Index &row,
                                  int64_t mostTaps) const {
  using namespace arith;
  Emitter &b = kernel.b;
  Lanes lanes = kernel.pixelLanes(group.pixels);
  Type i32 = b.getI32Type();
  SmallVector<Index, 0> starts;
  for (int64_t pixel = 0; pixel < group.pixels; ++pixel)
    starts.push_back(
        axis.window
            ? axis.start(group.first + pixel)
            : Index(b,
                    IndexCastOp::create(b, b.getIndexType(),
                                        vector::ExtractOp::create(
                                            b, group.starts, pixel * channels)),
                    0, axis.input.high()));
  Index taps =
      axis.window
          ? Index(axis.window->kernel)
          : (ceilDiv(axis.input - 1, axis.output) + 1).within(1, mostTaps);
  // One load takes the taps that lie in the smallest register.
  int64_t fitting = kShuffleBytes / channels /
                    (reduction.withIndices
                         ? std::max<int64_t>(bytesOf(reduction.accumulator), 4)
                         : bytesOf(reduction.accumulator));
  int64_t together = axis.dilation() > 1
                         ? 1
                         : std::clamp<int64_t>(std::min(fitting, taps.high()),
                                               1, kMaxTapsPerLoad);
  Value sizes = group.sizes;
  if (!sizes && taps.low() % together != 0)
    sizes = splat(b, lanes, taps.value(b, i32));
  bool byTap = kernel.problem.numbersTaps();
  auto reduceStep = [&](const Index &step) {
    Bundle loaded = partials.loadPixels(
        b, channels,
        llvm::map_to_vector<0>(
            starts,
            [&](const Index &start) {
              return offsetOf(row, start + step * together * axis.dilation());
            }),
        together);
    for (auto [number, partial] : llvm::enumerate(loaded)) {
      Index tap = step * together + int64_t(number);
      if (reduction.withIndices)
        partial.number =
            apply<AddIOp>(b, partial.number,
                          (tap * (byTap ? 1 : axis.dilation())).value(b, i32));
      if (sizes && tap.high() > 0)
        partial = reduction.keepIf(
            compare(b, CmpIPredicate::sgt, sizes, tap.value(b, i32)), partial);
    }
    return Bundle{reduction.combine(loaded, Order::Any)};
  };
  return reduceRange(reduction, {0, ceilDiv(taps, together)}, lanes, 1,
                     reduceStep)
      .front();
}

} // namespace poolir
