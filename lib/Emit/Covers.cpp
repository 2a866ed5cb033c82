//===- Covers.cpp - The windows that hold a position ----------------------===//

#include "Emit/Covers.h"
#include "mlir/IR/Matchers.h"

namespace poolir {

AxisCovers::AxisCovers(const Reduction &sum, const Axis &axis,
                       const Index &first, int64_t count, bool interior)
    : sum(sum), axis(axis), first(first), positions(count) {
  bool isFew = axis.window && (interior || count > 1 ||
                               axis.window->span() <=
                                   kMaxUnrolledCovers * axis.window->stride);
  if (!axis.isWhole() && !isFew) {
    looped = axis.covering({first, first + 1});
    return;
  }
  for (int64_t step = 0; step < count; ++step)
    collect(first + step, interior);
  // Taking one window after another keeps few of their values in registers.
  auto order = [&](const Cover &cover) {
    int64_t step = (cover.position - first).low();
    int64_t tap = cover.tap.isConstant() ? cover.tap.low() : 0;
    return std::pair(step - tap * axis.dilation(), step);
  };
  llvm::sort(covers, [&](const Cover &a, const Cover &c) {
    return order(a) < order(c);
  });
}

void AxisCovers::collect(const Index &position, bool interior) {
  // One window covers a whole axis. In the interior that shortcut is not taken,
  // because there a cover also serves the following positions, one per lane.
  if (axis.isWhole() && !interior)
    return covers.push_back({0, position, position, {}});
  Emitter &b = sum.b;
  int64_t stride = axis.window->stride;
  Index last = floorDiv(position + axis.padBegin, stride);
  for (int64_t back = ceilDiv(axis.window->span(), stride); back-- > 0;) {
    Index window = last - back;
    Cover cover = locate(window, position);
    if (!interior) {
      cover.holds =
          both(b, cover.holds,
               both(b, isLess(b, -1, window), isLess(b, window, axis.output)));
      cover.window = clampTo(window, Index(0), axis.output - 1);
    }
    if (cover.holds && matchPattern(cover.holds, m_One()))
      cover.holds = {};
    if (!cover.holds || !matchPattern(cover.holds, m_Zero()))
      covers.push_back(cover);
  }
}

Cover AxisCovers::locate(const Index &window, const Index &position) const {
  Index offset = position - axis.start(window);
  Cover cover{window, floorDiv(offset, axis.dilation()), position, {}};
  Emitter &b = sum.b;
  if (axis.dilation() > 1)
    cover.holds = isLess(b, offset - cover.tap * axis.dilation(), 1);
  if (!looped && axis.window->span() % axis.window->stride != 0)
    cover.holds = both(b, cover.holds, isLess(b, offset, axis.window->span()));
  return cover;
}

Bundle AxisCovers::reduce(Lanes lanes, size_t size,
                          function_ref<Bundle(const Cover &)> share) const {
  auto masked = [&](const Cover &cover) {
    Bundle bundle = share(cover);
    if (cover.holds)
      for (Partial &partial : bundle)
        partial = sum.keepIf(cover.holds, partial);
    return bundle;
  };
  if (looped)
    return reduceRange(sum, *looped, lanes, size, [&](const Index &window) {
      return masked(locate(window, first));
    });
  Bundle sums(positions * size);
  for (const Cover &cover : covers) {
    size_t slot = (cover.position - first).low() * size;
    for (const Partial &partial : masked(cover)) {
      Partial &soFar = sums[slot++];
      soFar = soFar.value ? sum.combine({soFar, partial}, true) : partial;
    }
  }
  for (Partial &partial : sums)
    if (!partial.value)
      partial = sum.identity(lanes);
  return sums;
}

} // namespace poolir
