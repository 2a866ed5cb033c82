//===- Covers.cpp - The windows that hold a position ----------------------===//

#include "Emit/Covers.h"
#include "mlir/IR/Matchers.h"

namespace poolir {

/// With a dilation, only every nth window around a position has it as a tap.
static int64_t periodOf(const Axis &axis) {
  return axis.window
             ? axis.dilation() / std::gcd(axis.dilation(), axis.window->stride)
             : 1;
}

/// The inverse of `value` modulo `modulus`, with which it has no common factor.
static int64_t inverseOf(int64_t value, int64_t modulus) {
  value %= modulus;
  return value <= 1
             ? value
             : modulus - (modulus * inverseOf(modulus, value) - 1) / value;
}

static Index modulo(const Index &value, int64_t modulus) {
  return value - floorDiv(value, modulus) * modulus;
}

/// The last window, whether it exists or not, that may have `position` as a
/// tap.
static Index lastCover(const Axis &axis, const Index &position) {
  int64_t stride = axis.window->stride, period = periodOf(axis);
  Index last = floorDiv(position + axis.padBegin, stride);
  if (period == 1)
    return last;
  // Each window further back adds a stride to the position's offset in it,
  // until that is a multiple of the dilation.
  int64_t common = axis.dilation() / period;
  Index offset = floorDiv(position - axis.start(last), common);
  return last - modulo(offset * -inverseOf(stride / common, period), period);
}

AxisCovers::AxisCovers(const Reduction &sum, const Axis &axis,
                       const Index &first, int64_t count, bool interior)
    : sum(sum), axis(axis), first(first), positions(count) {
  // Most of those that are written out should be able to exist.
  int64_t most = std::min(kMaxUnrolledCovers,
                          2 * std::min(axis.output.high(), kMaxExtent));
  bool isFew = axis.window && (interior || count > 1 ||
                               axis.window->span() <=
                                   most * axis.window->stride * periodOf(axis));
  if (!axis.isWhole() && !isFew) {
    looped = axis.covering({first, first + 1});
    if (axis.mostCovers < Index::kUnbounded)
      looped->end = looped->begin + looped->size().pinned(1, axis.mostCovers);
    if (periodOf(axis) > 1)
      looped->begin =
          looped->begin +
          modulo(lastCover(axis, first) - looped->begin, periodOf(axis));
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
  int64_t period = periodOf(axis);
  Index last = lastCover(axis, position);
  for (int64_t back =
           ceilDiv(axis.window->span(), axis.window->stride * period);
       back-- > 0;) {
    Index window = last - back * period;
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
  if (axis.dilation() > periodOf(axis))
    cover.holds = isLess(b, offset - cover.tap * axis.dilation(), 1);
  if (!looped &&
      axis.window->span() % (axis.window->stride * periodOf(axis)) != 0)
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
  if (int64_t period = periodOf(axis); looped && period > 1)
    return reduceRange(sum, {0, maxOf(ceilDiv(looped->size(), period), 0)},
                       lanes, size, [&](const Index &step) {
                         return masked(
                             locate(looped->begin + step * period, first));
                       });
  if (looped)
    return reduceRange(sum, *looped, lanes, size, [&](const Index &window) {
      return masked(locate(window, first));
    });
  Bundle sums(positions * size);
  for (const Cover &cover : covers) {
    size_t slot = (cover.position - first).low() * size;
    for (const Partial &partial : masked(cover)) {
      Partial &soFar = sums[slot++];
      soFar = soFar.value ? sum.combine({soFar, partial}, Order::Any) : partial;
    }
  }
  for (Partial &partial : sums)
    if (!partial.value)
      partial = sum.identity(lanes);
  return sums;
}

} // namespace poolir
