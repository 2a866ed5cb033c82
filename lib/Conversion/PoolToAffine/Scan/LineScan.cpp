//===- LineScan.cpp - A scan along the last axis --------------------------===//

#include "Conversion/PoolToAffine/Nest/Pixels.h"
#include "Conversion/PoolToAffine/Scan/Scan.h"

namespace poolir {

LineScan::LineScan(const Reduction &reduction, Task &task, int64_t width,
                   int64_t taps, int64_t distance, Order order)
    : reduction(reduction), lanes{width}, order(order), distance(distance),
      blockSize((taps - 1) * distance),
      step(std::max(distance, width / distance * distance)),
      carryType(reduction.drifts() && blockSize > kSumBlock * step
                    ? reduction.b.getF64Type()
                    : reduction.accumulator),
      carryLanes{std::min<int64_t>(
          llvm::bit_ceil<uint64_t>(std::max<int64_t>(distance, 2)), width)} {
  assert(width > 1 && "a scan shifts lanes");
  if (blockSize > 0)
    suffixes = {reduction, task, blockSize + 2 * slack()};
}

/// The running reduction of each lane of `vector`. `carry` holds those of the
/// nearest taps before it, and then of its own last ones.
Partial LineScan::accumulate(Partial vector, Bundle &carry,
                             bool isBackward) const {
  Emitter &b = reduction.b;
  int64_t count = lanes.count;
  // Takes in the taps that the scan has passed.
  auto extend = [&](const Bundle &own, const Bundle &passed) {
    return isBackward ? combineBundles(reduction, {own, passed}, order)
                      : combineBundles(reduction, {passed, own}, order);
  };
  Bundle own = {vector};
  if (step == distance) {
    carry = extend(convertBundle(b, own, carryType), carry);
    return convertBundle(b, carry, reduction.accumulator).front();
  }

  // A lane's place in the direction of the scan, and the other way round.
  auto mirror = [&](int64_t lane, int64_t size) {
    return isBackward ? size - 1 - lane : lane;
  };
  // Runs of 1, 2, 4... taps pair up, and the second of a pair takes in the end
  // of the first (Sklansky). Only the last steps cross a vector's halves.
  Bundle none = {reduction.identity(lanes)};
  for (int64_t run = distance; run < step; run *= 2)
    own = extend(own, shuffleBundles(b, {own, none}, count, [&](int64_t lane) {
                   int64_t place = mirror(lane, count);
                   if (place / run % 2 == 0)
                     return reduction.isIdempotent() ? lane : count + lane;
                   return mirror(
                       place / run * run - distance + place % distance, count);
                 }));
  // The next carry does not wait for this result, which keeps the loop's chain
  // of dependences short.
  int64_t carried = carryLanes.count;
  Bundle passed =
      shuffleBundles(b, convertBundle(b, carry, reduction.accumulator), count,
                     [&](int64_t lane) {
                       return mirror(mirror(lane, count) % distance, carried);
                     });
  Bundle last = shuffleBundles(b, own, carried, [&](int64_t lane) {
    return mirror(step - distance + mirror(lane, carried) % distance, count);
  });
  carry = extend(convertBundle(b, last, carryType), carry);
  return extend(own, passed).front();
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

void LineScan::reduce(const Partials &line, const Span &starts,
                      function_ref<void(const Index &)> meanwhile) const {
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
    Bundle none = convertBundle(b, {reduction.identity(carryLanes)}, carryType);
    // The last step may reach before the block. No window needs those lanes.
    foldBundles(b, Index(0), Index(ceilDiv(blockSize, step)), none,
                [&](const Index &number, Bundle carry) {
                  Index at =
                      blockSize - number * step - std::max(step, count) + lane;
                  Partial suffix = accumulate(line.load(b, lanes, first + at),
                                              carry, /*isBackward=*/true);
                  suffixes.store(b, lanes, suffix, at + slack());
                  return carry;
                });
    // The last store may reach into the next block, which needs its inputs.
    Partial beyond;
    if (step < count || (step == count && blockSize % count != 0))
      beyond = line.load(b, lanes, first + blockSize);
    Index steps = ceilDiv(minOf(starts.end - first, blockSize), step);
    foldBundles(
        b, Index(0), steps, none, [&](const Index &number, Bundle carry) {
          Index at = number * step + lane;
          Partial prefix =
              accumulate(line.load(b, lanes, first + blockSize + at), carry,
                         /*isBackward=*/false);
          Partial window = reduction.combine(
              {suffixes.load(b, lanes, at + slack()), prefix}, order);
          // The last vector between two taps reaches into the next tap.
          if (step > count && step % count != 0) {
            Value isOwn =
                compare(b, arith::CmpIPredicate::slt, laneNumbers(b, lanes),
                        minOf(step - lane, count).value(b, b.getI32Type()));
            Partial taps = line.load(b, lanes, first + at);
            window = {select(b, isOwn, window.value, taps.value),
                      window.index ? select(b, isOwn, window.index, taps.index)
                                   : Value()};
          }
          line.store(b, lanes, window, first + at);
          if (meanwhile)
            meanwhile(first + at - starts.begin);
          return carry;
        });
    if (beyond.value)
      line.store(b, lanes, beyond, first + blockSize);
  };
  forRanges(b,
            {{0, ceilDiv(starts.size(), blockSize)}, {0, ceilDiv(step, count)}},
            [&](ArrayRef<Index> at) {
              reduceBlock(starts.begin + at[0] * blockSize, at[1] * count);
            });
}

} // namespace poolir
