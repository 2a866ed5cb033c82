//===- LineScan.cpp - A scan along the last axis --------------------------===//

#include "Kernels/Nest/Pixels.h"
#include "Kernels/Scan/Scan.h"

namespace poolir {

LineScan::LineScan(const Reduction &reduction, Task &task, int64_t width,
                   int64_t taps, int64_t distance, const Index &length,
                   Order order)
    : reduction(reduction), lanes{width}, order(order), distance(distance),
      blockSize((taps - 1) * distance),
      step(std::max(distance, width / distance * distance)),
      carryLanes{std::min<int64_t>(
          llvm::bit_ceil<uint64_t>(std::max<int64_t>(distance, 2)), width)},
      runs(Runs::within(cost(), reduction, lanes, taps, distance, order)) {
  assert(width > 1 && "a scan shifts lanes");
  if (runs && runs->needsScratch())
    scratch = {reduction, task, length + 2 * width};
  if (!runs && blockSize > 0)
    scratch = {reduction, task,
               (subtracts() ? length : blockSize) + 2 * slack()};
}

/// About how many instructions the scan takes for a vector of the line.
double LineScan::cost() const {
  constexpr double kLoopCost = 5, kBlockCost = 12;
  double each = Runs::stepCost(reduction);
  if (subtracts())
    return (llvm::Log2_64_Ceil(step / distance) + 1) * (each + 1) + kLoopCost;
  // Each direction takes a step and a shuffle for each doubling within a
  // vector, and for the carry.
  double work =
      step == distance
          ? kScanSteps * each
          : (2 * llvm::Log2_64_Ceil(step / distance) + kScanSteps) * (each + 1);
  double steps = double(std::max<int64_t>(ceilDiv(blockSize, step), 1));
  return (work + kLoopCost + kBlockCost / steps) *
         double(ceilDiv(step, lanes.count) * lanes.count) / double(step);
}

/// Keeps a long sum from drifting: at intervals it moves into an f64.
void LineScan::forEachStep(
    const Index &steps, function_ref<void(const Index &, Carry &)> body) const {
  constexpr int64_t kInterval = kSumBlock * 2 / 3;
  Emitter &b = reduction.b;
  Bundle none = {reduction.identity(carryLanes)};
  auto scan = [&](const Span &range, const Bundle &earlier) {
    return foldBundles(b, range.begin, range.end, none,
                       [&](const Index &number, const Bundle &recent) {
                         Carry carry{recent, earlier};
                         body(number, carry);
                         return carry.recent;
                       });
  };
  if (!reduction.drifts() || blockSize <= kSumBlock * step) {
    scan({0, steps}, {});
    return;
  }
  foldBundles(b, Index(0), ceilDiv(steps, kInterval),
              convertBundle(b, none, b.getF64Type()),
              [&](const Index &interval, const Bundle &settled) {
                Index first = interval * kInterval;
                Bundle recent =
                    scan({first, minOf(first + kInterval, steps)},
                         convertBundle(b, settled, reduction.accumulator));
                return combineBundles(
                    reduction,
                    {settled, convertBundle(b, recent, b.getF64Type())}, order);
              });
}

/// The running reduction of each lane of `vector`. `carry` holds those of the
/// nearest taps before it, and then of its own last ones.
Partial LineScan::accumulate(Partial vector, Carry &carry,
                             bool isBackward) const {
  Emitter &b = reduction.b;
  int64_t count = lanes.count;
  // Takes in the taps that the scan has passed.
  auto extend = [&](const Bundle &own, const Bundle &passed) {
    return isBackward ? combineBundles(reduction, {own, passed}, order)
                      : combineBundles(reduction, {passed, own}, order);
  };
  auto total = [&] {
    return carry.earlier.empty() ? carry.recent
                                 : extend(carry.recent, carry.earlier);
  };
  Bundle own = {vector};
  if (step == distance) {
    carry.recent = extend(own, carry.recent);
    return total().front();
  }

  // A lane's place in the direction of the scan, and the other way round.
  auto mirror = [&](int64_t lane, int64_t size) {
    return isBackward ? size - 1 - lane : lane;
  };
  // Runs of 1, 2, 4... taps pair up, and the second of a pair takes in the end
  // of the first (Sklansky). Only the last steps cross a vector's halves. LLVM
  // would zero one of two halves by way of any register, even the carry's, and
  // wait for it. So such a sum adds itself, shifted (Hillis and Steele).
  bool shifts = !reduction.isIdempotent() &&
                count * bytesOf(reduction.accumulator) == 2 * kShuffleBytes;
  Bundle none = {reduction.identity(lanes)};
  for (int64_t run = distance; run < step; run *= 2)
    own = extend(own, shuffleBundles(b, {own, none}, count, [&](int64_t lane) {
                   int64_t place = mirror(lane, count);
                   if (shifts && place >= run)
                     return mirror(place - run, count);
                   if (place / run % 2 == 0)
                     return reduction.isIdempotent() ? lane : count + lane;
                   return mirror(
                       place / run * run - distance + place % distance, count);
                 }));
  // The next carry does not wait for this result, which keeps the loop's chain
  // of dependences short.
  int64_t carried = carryLanes.count;
  Bundle passed = shuffleBundles(b, total(), count, [&](int64_t lane) {
    return mirror(mirror(lane, count) % distance, carried);
  });
  Bundle last = shuffleBundles(b, own, carried, [&](int64_t lane) {
    return mirror(step - distance + mirror(lane, carried) % distance, count);
  });
  carry.recent = extend(last, carry.recent);
  return extend(own, passed).front();
}

/// A window is the difference of two running sums, even if those wrap around.
void LineScan::subtractPrefixes(
    const Partials &line, const Span &starts,
    function_ref<void(const Index &)> meanwhile) const {
  Emitter &b = reduction.b;
  forEachStep(ceilDiv(starts.size() + blockSize, step), [&](const Index &number,
                                                            Carry &carry) {
    Partial taps = line.load(b, lanes, starts.begin + number * step);
    scratch.store(b, lanes, accumulate(taps, carry, /*isBackward=*/false),
                  number * step);
  });
  forRange(b, {0, ceilDiv(starts.size(), step)}, [&](const Index &number) {
    Index at = number * step;
    Value later =
        arith::SubIOp::create(b, scratch.load(b, lanes, at + blockSize).value,
                              scratch.load(b, lanes, at).value);
    line.store(b, lanes,
               reduction.combine(
                   {line.load(b, lanes, starts.begin + at), {later}}, order),
               starts.begin + at);
    if (meanwhile)
      meanwhile(at);
  });
}

void LineScan::reduce(const Partials &line, const Span &starts,
                      function_ref<void(const Index &)> meanwhile) const {
  if (blockSize == 0)
    return;
  if (runs)
    return runs->reduce(line, scratch, starts, meanwhile);
  if (subtracts())
    return subtractPrefixes(line, starts, meanwhile);
  Emitter &b = reduction.b;
  int64_t count = lanes.count;
  // `first` is where the block begins, and `lane` where the vectors do among
  // the elements between two taps.
  auto reduceBlock = [&](const Index &first, const Index &lane) {
    // The last step may reach before the block. No window needs those lanes.
    forEachStep(
        ceilDiv(blockSize, step), [&](const Index &number, Carry &carry) {
          Index at = blockSize - number * step - std::max(step, count) + lane;
          Partial suffix = accumulate(line.load(b, lanes, first + at), carry,
                                      /*isBackward=*/true);
          scratch.store(b, lanes, suffix, at + slack());
        });
    // The last store may reach into the next block, which needs its inputs.
    Partial beyond;
    if (step < count || (step == count && blockSize % count != 0))
      beyond = line.load(b, lanes, first + blockSize);
    Index steps = ceilDiv(minOf(starts.end - first, blockSize), step);
    forEachStep(steps, [&](const Index &number, Carry &carry) {
      Index at = number * step + lane;
      Partial prefix =
          accumulate(line.load(b, lanes, first + blockSize + at), carry,
                     /*isBackward=*/false);
      Partial window = reduction.combine(
          {scratch.load(b, lanes, at + slack()), prefix}, order);
      // The last vector between two taps reaches into the next tap.
      if (step > count && step % count != 0) {
        Value isOwn =
            compare(b, arith::CmpIPredicate::slt, laneNumbers(b, lanes),
                    minOf(step - lane, count).value(b, b.getI32Type()));
        Partial taps = line.load(b, lanes, first + at);
        window = {select(b, isOwn, window.value, taps.value),
                  window.number ? select(b, isOwn, window.number, taps.number)
                                : Value()};
      }
      line.store(b, lanes, window, first + at);
      if (meanwhile)
        meanwhile(first + at - starts.begin);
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
