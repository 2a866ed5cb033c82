//===- RowScan.cpp - A scan along a leading axis --------------------------===//

#include "Kernels/Scan/Scan.h"

namespace poolir {

/// The rows whose suffixes one loop finds.
constexpr int64_t kSuffixRows = 4;

RowScan::RowScan(const Reduction &reduction, Task &task, int64_t width,
                 int64_t taps, const Index &length, const Index &streams,
                 Order order)
    : reduction(reduction), lanes{width}, order(order), blockRows(taps - 1),
      pitch(ceilDiv(length, width) * width) {
  if (blockRows == 0)
    return;
  block = {reduction, task, pitch * streams * blockRows};
  running = {reduction, task, pitch * streams};
  if (reduction.drifts() && blockRows > kSumBlock) {
    settled = {reduction, task, pitch * streams, reduction.b.getF64Type()};
    rounded = {reduction, task, pitch * streams};
  }
}

/// Keeps a long sum from drifting, ahead of its row number `step`: the running
/// sum moves into the settled one at intervals.
void RowScan::settle(const Index &step, const Index &first,
                     const Index &count) const {
  constexpr int64_t kInterval = kSumBlock / 2 / kSuffixRows * kSuffixRows;
  Emitter &b = reduction.b;
  Value isDue = isLess(b, step - floorDiv(step, kInterval) * kInterval, 1);
  Value hasBegun = isLess(b, 0, step);
  ifElse(b, isDue, [&] {
    forRange(b, {0, ceilDiv(count, lanes.count)}, [&](const Index &vector) {
      Index at = first + vector * lanes.count;
      Partial before = settled.load(b, lanes, at),
              recent = running.load(b, lanes, at);
      recent.value = convert(b, recent.value, b.getF64Type());
      Partial total = reduction.combine({before, recent}, order);
      total.value =
          blend(b, hasBegun, total.value, floatLike(b, total.value, 0));
      if (total.number)
        total.number =
            blend(b, hasBegun, total.number, integerLike(b, total.number, 0));
      settled.store(b, lanes, total, at);
      rounded.store(
          b, lanes,
          {convert(b, total.value, reduction.accumulator), total.number}, at);
      running.store(b, lanes, reduction.identity(lanes), at);
    });
  });
}

void RowScan::push(const Index &number, const Index &stream,
                   const Partials &line, const Span &elements,
                   Value isWanted) const {
  if (blockRows == 0)
    return;
  Emitter &b = reduction.b;
  Index own = stream * pitch;
  auto rowOf = [&](const Index &row) { return own * blockRows + row * pitch; };
  auto forEachVector = [&](function_ref<void(const Index &)> body) {
    forRange(b, {0, ceilDiv(elements.size(), lanes.count)},
             [&](const Index &vector) { body(vector * lanes.count); });
  };
  auto withSettled = [&](const Partial &recent, const Index &at, bool isFirst) {
    if (isFirst || !rounded.values)
      return recent;
    return reduction.combine({recent, rounded.load(b, lanes, own + at)}, order);
  };
  auto prepare = [&](const Index &step) {
    if (settled.values)
      settle(step, own, elements.size());
  };

  Index row = (number - floorDiv(number, blockRows) * blockRows)
                  .pinned(0, blockRows - 1);
  // The first block finds junk in place of suffixes.
  Value hasSuffix = isLess(b, blockRows - 1, number);
  // The block is then a ring of the last rows, and `running` is their sum.
  if (reduction.isInvertible())
    return forEachVector([&](const Index &at) {
      Partial next = line.load(b, lanes, elements.begin + at);
      Partial window =
          reduction.combine({reduction.keepIf(isLess(b, 0, number),
                                              running.load(b, lanes, own + at)),
                             next},
                            order);
      Partial oldest =
          reduction.keepIf(hasSuffix, block.load(b, lanes, rowOf(row) + at));
      running.store(b, lanes,
                    {arith::SubIOp::create(b, window.value, oldest.value)},
                    own + at);
      block.store(b, lanes, next, rowOf(row) + at);
      line.store(b, lanes, window, elements.begin + at);
    });
  auto visitRow = [&](bool isFirst, bool endsWindow) {
    forEachVector([&](const Index &at) {
      Partial next = line.load(b, lanes, elements.begin + at);
      Partial recent =
          isFirst ? next
                  : reduction.combine({running.load(b, lanes, own + at), next},
                                      order);
      if (blockRows > 1)
        running.store(b, lanes, recent, own + at);
      if (endsWindow) {
        Partial prefix = withSettled(recent, at, isFirst);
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
  prepare(row);
  ifElse(b, isLess(b, row, 1), [&] { takeRow(true); }, [&] { takeRow(false); });

  // The block is whole, so turn its rows into suffixes, from the last up.
  auto takeSuffixes = [&](const Index &done, int64_t rows) {
    bool isFirst = done.is(0);
    prepare(done);
    forEachVector([&](const Index &at) {
      Partial recent = isFirst ? Partial() : running.load(b, lanes, own + at);
      for (int64_t each = 0; each < rows; ++each) {
        Index offset = rowOf(blockRows - 1 - done - each) + at;
        Partial next = block.load(b, lanes, offset);
        if (!recent.value) {
          recent = next;
          continue;
        }
        recent = reduction.combine({next, recent}, order);
        block.store(b, lanes, withSettled(recent, at, isFirst), offset);
      }
      if (!(done + rows).is(blockRows))
        running.store(b, lanes, recent, own + at);
    });
  };
  if (blockRows == 1)
    return;
  ifElse(b, isLess(b, blockRows - 2, row), [&] {
    takeSuffixes(0, std::min(blockRows, kSuffixRows));
    forRange(b, {1, blockRows / kSuffixRows}, [&](const Index &group) {
      takeSuffixes(group * kSuffixRows, kSuffixRows);
    });
    if (int64_t rest = blockRows % kSuffixRows; rest && blockRows > kSuffixRows)
      takeSuffixes(blockRows - rest, rest);
  });
}

} // namespace poolir
