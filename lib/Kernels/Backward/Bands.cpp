//===- Bands.cpp - The rows of a gradient that fold together --------------===//

#include "Kernels/Backward/Bands.h"

namespace poolir {

/// A band is less than twice this, to stay within a second cache.
constexpr int64_t kBandBytes = int64_t(256) * 1024;
/// A band spans this many windows, as it reads those at its ends once more.
constexpr int64_t kBandSpans = 4;

Bands::Bands(const Kernel &kernel, Type sums)
    : b(kernel.b), axis(kernel.shape.axes.front()) {
  Index rowBytes = kernel.shape.inner * bytesOf(sums);
  for (const Axis &later : ArrayRef(kernel.shape.axes).drop_front())
    rowBytes = rowBytes * later.input;
  int64_t least = std::max({kBandSpans * (axis.window->span() - 1),
                            axis.padBegin.high() + 1, axis.padEnd.high() + 1});
  // Tasks share bands, so a band is no larger than the plan wants a task.
  int64_t task = kernel.plan.taskBytes,
          bytes = task ? std::min(task, kBandBytes) : kBandBytes;
  Index rows = maxOf(floorDiv(bytes, maxOf(rowBytes, 1)), least);
  count = maxOf(floorDiv(axis.input, rows), 1);
  mostRows = axis.padBegin + ceilDiv(axis.input, count) + axis.padEnd;
}

Band Bands::operator[](const Index &number) const {
  Index takesBefore = 1 - minOf(number, 1),
        takesAfter = maxOf(number + 2 - count, 0).within(0, 1);
  if (axis.padMode == PadMode::Wrap)
    std::swap(takesBefore, takesAfter);
  Span own{0, axis.input};
  if (!count.is(1)) {
    own.begin = floorDiv(number * axis.input, count);
    Index size = floorDiv((number + 1) * axis.input, count) - own.begin;
    own.end = own.begin +
              size.pinned(1, std::min(mostRows.high(), axis.input.high()));
  }
  return {own,
          {0 - takesBefore * axis.padBegin, 0},
          {axis.input, axis.input + takesAfter * axis.padEnd}};
}

void Bands::forEachRun(
    const Band &band,
    function_ref<void(const Span &, const Index &)> body) const {
  Span whole{band.own.begin - band.before.size(),
             band.own.end + band.after.size()};
  auto run = [&](const Span &rows, const Index &shift) {
    Index begin = (rows.begin + axis.padBegin).pinned(0, kMaxExtent - 1);
    body({begin, begin + rows.size().pinned(1, mostRows.high())}, shift);
  };
  if (count.is(1))
    return body({0, mostRows}, 0);
  if (axis.padMode != PadMode::Wrap)
    return run(whole, band.own.begin);

  // The pad of the first band or the last lies at the other end of the image,
  // and takes a second run. `beyond` is how far the band is from that end.
  Index isApart = minOf(count - 1, 1), hasAfter = minOf(band.after.size(), 1);
  Index apart = isApart * (band.before.size() + band.after.size());
  Index beyond =
      hasAfter * (axis.input - band.own.end) - (1 - hasAfter) * band.own.begin;
  Index first = whole.begin + isApart * band.before.size(),
        size = whole.size() - apart;
  forRange(b, {0, 1 + minOf(apart, 1)}, [&](const Index &isPad) {
    Index begin =
        first + isPad * (band.before.begin + hasAfter * axis.input - first);
    run({begin, begin + size + isPad * (apart - size)},
        band.own.begin + isPad * beyond);
  });
}

} // namespace poolir
