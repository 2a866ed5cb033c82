//===- Queue.cpp - The additions of a scatter -----------------------------===//

#include "Kernels/Backward/Queue.h"
#include "mlir/IR/TypeUtilities.h"

namespace poolir {
using namespace arith;

/// The parts of the queue that take turns.
constexpr int64_t kStreams = 8;
/// The neighbouring windows whose gradients are added up in a vector, if they
/// have the same winner.
constexpr int64_t kMergedWindows = 4;
/// The elements that take the additions which this leaves empty.
constexpr int64_t kSpares = 32;

namespace {
/// One vector of the queue.
struct Additions {
  Value offsets, gradients;
};
} // namespace

/// Pairs up lanes that lie `apart`. Where both add at one offset, the first
/// takes the sum, and the second adds -0 at `spare`.
static Additions mergePairs(Emitter &b, const Additions &all, Value spare,
                            int64_t apart) {
  int64_t count = Lanes::of(spare).count;
  auto ofPartner = [&](Value value) {
    return shuffle(b, value, count, [&](int64_t lane) { return lane ^ apart; });
  };
  auto byPlace = [&](Value first, Value second) {
    return shuffle(b, {first, second}, count, [&](int64_t lane) {
      return (lane & apart) != 0 ? count + lane : lane;
    });
  };
  Value agree =
      compare(b, CmpIPredicate::eq, all.offsets, ofPartner(all.offsets));
  Value sum = AddFOp::create(b, all.gradients, ofPartner(all.gradients));
  return {
      select(b, agree, byPlace(all.offsets, spare), all.offsets),
      select(b, agree, byPlace(sum, floatLike(b, sum, -0.0)), all.gradients)};
}

/// Adds up neighbours among the first `count` additions that have one offset.
static void mergeNeighbours(const Kernel &kernel, const Queue &queue,
                            const Index &count) {
  Emitter &b = kernel.b;
  Lanes lanes{kernel.plan.width};
  Type type = getElementTypeOrSelf(queue.offsets);
  forRange(b, {0, floorDiv(count, lanes.count)}, [&](const Index &vector) {
    Index slot = vector * lanes.count;
    Value slots =
        apply<AddIOp>(b, laneNumbers(b, lanes), slot.value(b, b.getI32Type()));
    // Any elements of the region's first row will do, if they vary.
    Value spare = apply<MinSIOp>(
        b, convert(b, apply<AndIOp>(b, slots, kSpares - 1), type),
        (kernel.lastAxis().input - 1).value(b, type));
    Additions all{load(b, lanes, queue.offsets, slot),
                  load(b, lanes, queue.gradients, slot)};
    for (int64_t apart = 1; apart < std::min(lanes.count, kMergedWindows);
         apart *= 2)
      all = mergePairs(b, all, spare, apart);
    store(b, lanes, all.offsets, queue.offsets, slot);
    store(b, lanes, all.gradients, queue.gradients, slot);
  });
}

void drain(const Kernel &kernel, const Queue &queue, const Index &count,
           const Index &origin) {
  Emitter &b = kernel.b;
  if (kernel.plan.merged)
    mergeNeighbours(kernel, queue, count);
  auto add = [&](const Index &slot) {
    Value offset = load(b, {}, queue.offsets, slot);
    Index at =
        origin + Index(b, IndexCastUIOp::create(b, b.getIndexType(), offset));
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

} // namespace poolir
