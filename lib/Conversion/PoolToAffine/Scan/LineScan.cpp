//===- LineScan.cpp - A scan along the last axis --------------------------===//

#include "Conversion/PoolToAffine/Nest/Pixels.h"
#include "Conversion/PoolToAffine/Scan/Scan.h"

namespace poolir {

LineScan::LineScan(const Reduction &reduction, Task &task, int64_t width,
                   int64_t taps, int64_t distance, Order order)
    : reduction(reduction), lanes{width}, order(order), distance(distance),
      blockSize((taps - 1) * distance), step(std::max(distance, width)),
      carryType(reduction.drifts() && blockSize > kSumBlock * step
                    ? reduction.b.getF64Type()
                    : reduction.accumulator) {
  assert(width > 1 && "a scan shifts lanes");
  if (blockSize > 0)
    suffixes = {reduction, task, blockSize + 2 * slack()};
}

/// The running reduction of each lane of `vector`. `carry` holds those of the
/// vector before it, and then its own.
Partial LineScan::accumulate(Partial vector, Bundle &carry,
                             bool isBackward) const {
  Emitter &b = reduction.b;
  int64_t count = lanes.count;
  // Takes in the taps that the scan has passed.
  auto extend = [&](const Partial &own, const Partial &passed) {
    return isBackward ? reduction.combine({own, passed}, order)
                      : reduction.combine({passed, own}, order);
  };
  // Where a vector holds several taps of a window, each lane takes in the lane
  // one tap away, then two taps away, and so on.
  for (int64_t shift = distance; shift < count; shift *= 2) {
    Bundle shifted =
        shuffleBundles(b, {Bundle{vector}, Bundle{reduction.identity(lanes)}},
                       count, [&](int64_t lane) {
                         int64_t from =
                             isBackward ? lane + shift : lane - shift;
                         return from >= 0 && from < count ? from : count + lane;
                       });
    vector = extend(vector, shifted.front());
  }
  // Each lane continues from its nearest tap in the vector before.
  if (distance < count)
    carry = shuffleBundles(b, carry, count, [&](int64_t lane) {
      return isBackward ? llvm::mod(lane - count, distance)
                        : count - distance + lane % distance;
    });
  carry = {
      extend(convertBundle(b, {vector}, carryType).front(), carry.front())};
  return convertBundle(b, carry, reduction.accumulator).front();
}

/// Loads each tap. Blocks this short would leave most lanes of a scan idle.
void LineScan::reduceShort(const Partials &line, const Span &starts) const {
  Emitter &b = reduction.b;
  forRange(b, {0, ceilDiv(starts.size(), lanes.count)},
           [&](const Index &vector) {
             Index first = starts.begin + vector * lanes.count;
             Bundle taps;
             for (int64_t offset = 0; offset <= blockSize; offset += distance)
               taps.push_back(line.load(b, lanes, first + offset));
             line.store(b, lanes, reduction.combine(taps, order), first);
           });
}

void LineScan::reduce(const Partials &line, const Span &starts) const {
  if (blockSize == 0)
    return;
  int64_t shortest = lanes.count * (reduction.withIndices ? 1 : 2);
  if (blockSize <=
      std::max(std::min(shortest, kMaxUnrolledTaps), kScanSteps * distance))
    return reduceShort(line, starts);
  Emitter &b = reduction.b;
  int64_t count = lanes.count;
  // `first` is where the block begins, and `lane` where the vectors do among
  // the elements between two taps.
  auto reduceBlock = [&](const Index &first, const Index &lane) {
    Bundle none = convertBundle(b, {reduction.identity(lanes)}, carryType);
    // The last step may reach before the block. No window needs those lanes.
    foldBundles(b, Index(0), Index(ceilDiv(blockSize, step)), none,
                [&](const Index &number, Bundle carry) {
                  Index at = blockSize - (number + 1) * step + lane;
                  Partial suffix = accumulate(line.load(b, lanes, first + at),
                                              carry, /*isBackward=*/true);
                  suffixes.store(b, lanes, suffix, at + slack());
                  return carry;
                });
    Index steps = ceilDiv(minOf(starts.end - first, blockSize), step);
    foldBundles(
        b, Index(0), steps, none, [&](const Index &number, Bundle carry) {
          Index at = number * step + lane;
          Partial prefix =
              accumulate(line.load(b, lanes, first + blockSize + at), carry,
                         /*isBackward=*/false);
          Partial window = reduction.combine(
              {suffixes.load(b, lanes, at + slack()), prefix}, order);
          // Keep the inputs beyond this block: later iterations read them.
          if ((step > count ? step : blockSize) % count != 0) {
            Index left = step > count ? step - lane : blockSize - at;
            Value isOwn =
                compare(b, arith::CmpIPredicate::slt, laneNumbers(b, lanes),
                        minOf(left, count).value(b, b.getI32Type()));
            Partial taps = line.load(b, lanes, first + at);
            window = {select(b, isOwn, window.value, taps.value),
                      window.index ? select(b, isOwn, window.index, taps.index)
                                   : Value()};
          }
          line.store(b, lanes, window, first + at);
          return carry;
        });
  };
  forRanges(b,
            {{0, ceilDiv(starts.size(), blockSize)}, {0, ceilDiv(step, count)}},
            [&](ArrayRef<Index> at) {
              reduceBlock(starts.begin + at[0] * blockSize, at[1] * count);
            });
}

} // namespace poolir
