//===- RowScan.cpp - A scan along a leading axis --------------------------===//

#include "Conversion/PoolToAffine/Scan/Scan.h"

namespace poolir {

RowScan::RowScan(const Reduction &reduction, Task &task, int64_t width,
                 int64_t taps, const Index &length, const Index &streams,
                 Order order)
    : reduction(reduction), lanes{width}, order(order), blockRows(taps - 1),
      pitch(ceilDiv(length, width) * width) {
  if (blockRows == 0)
    return;
  block = {reduction, task, pitch * streams * blockRows};
  bool isLong = reduction.drifts() && blockRows > kSumBlock;
  running = {reduction, task, pitch * streams,
             isLong ? reduction.b.getF64Type() : Type()};
}

void RowScan::push(const Index &number, const Index &stream,
                   const Partials &line, const Span &elements,
                   Value isWanted) const {
  if (blockRows == 0)
    return;
  Emitter &b = reduction.b;
  Type wide = cast<MemRefType>(running.values.getType()).getElementType();
  Index own = stream * pitch;
  auto rowOf = [&](const Index &row) { return own * blockRows + row * pitch; };
  auto forEachVector = [&](function_ref<void(const Index &)> body) {
    forRange(b, {0, ceilDiv(elements.size(), lanes.count)},
             [&](const Index &vector) { body(vector * lanes.count); });
  };
  // Takes `next` into the running reduction, which `isFirst` starts anew.
  auto accumulate = [&](Partial next, const Index &at, bool isFirst,
                        bool isBackward) {
    Partial total{convert(b, next.value, wide), next.index};
    if (!isFirst) {
      Partial soFar = running.load(b, lanes, own + at);
      total = isBackward ? reduction.combine({total, soFar}, order)
                         : reduction.combine({soFar, total}, order);
    }
    running.store(b, lanes, total, own + at);
    return Partial{convert(b, total.value, reduction.accumulator), total.index};
  };

  Index row = (number - floorDiv(number, blockRows) * blockRows)
                  .pinned(0, blockRows - 1);
  // The first block finds junk in place of suffixes.
  Value hasSuffix = isLess(b, blockRows - 1, number);
  auto visitRow = [&](bool isFirst, bool endsWindow) {
    forEachVector([&](const Index &at) {
      Partial next = line.load(b, lanes, elements.begin + at);
      Partial prefix = accumulate(next, at, isFirst, /*isBackward=*/false);
      if (endsWindow) {
        Partial suffix =
            reduction.keepIf(hasSuffix, block.load(b, lanes, rowOf(row) + at));
        line.store(b, lanes, reduction.combine({suffix, prefix}, order),
                   elements.begin + at);
      }
      block.store(b, lanes, next, rowOf(row) + at);
    });
  };
  auto takeRow = [&](bool isFirst) {
    ifElse(
        b, isWanted, [&] { visitRow(isFirst, true); },
        [&] { visitRow(isFirst, false); });
  };
  ifElse(b, isLess(b, row, 1), [&] { takeRow(true); }, [&] { takeRow(false); });

  // The block is whole, so turn its rows into suffixes, from the last up.
  auto takeSuffix = [&](const Index &each, bool isFirst) {
    forEachVector([&](const Index &at) {
      Partial next = block.load(b, lanes, rowOf(each) + at);
      block.store(b, lanes, accumulate(next, at, isFirst, /*isBackward=*/true),
                  rowOf(each) + at);
    });
  };
  ifElse(b, isLess(b, blockRows - 2, row), [&] {
    takeSuffix(blockRows - 1, true);
    forRange(b, {1, blockRows}, [&](const Index &back) {
      takeSuffix(blockRows - 1 - back, false);
    });
  });
}

} // namespace poolir
