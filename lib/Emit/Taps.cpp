//===- Taps.cpp - Reducing the taps of windows along one axis -------------===//

#include "Emit/Taps.h"
#include "Emit/Loops.h"

#include <set>

namespace poolir {

/// Ranges of at most this constant length are written out.
constexpr int64_t kMaxUnrolledRange = 8;

static Bundle combineBundles(const Reduction &reduction,
                             ArrayRef<Bundle> bundles, bool inOrder) {
  Bundle result;
  for (size_t slot = 0; slot < bundles.front().size(); ++slot)
    result.push_back(reduction.combine(
        llvm::map_to_vector(bundles,
                            [&](const Bundle &bundle) { return bundle[slot]; }),
        inOrder));
  return result;
}

/// A loop that carries a bundle.
static Bundle
foldBundles(Emitter &b, ArrayRef<Index> begins, ArrayRef<Index> ends,
            const Bundle &initial,
            function_ref<Bundle(const Index &, const Bundle &)> body) {
  auto flatten = [](const Bundle &bundle) {
    Values values;
    for (const Partial &partial : bundle) {
      values.push_back(partial.value);
      if (partial.index)
        values.push_back(partial.index);
    }
    return values;
  };
  auto rebuild = [&](ValueRange values) {
    Bundle bundle = initial;
    auto next = values.begin();
    for (Partial &partial : bundle) {
      partial.value = *next++;
      if (partial.index)
        partial.index = *next++;
    }
    return bundle;
  };
  return rebuild(foldRange(b, begins, ends, flatten(initial),
                           [&](const Index &index, ValueRange carried) {
                             return flatten(body(index, rebuild(carried)));
                           }));
}

Bundle reduceRange(const Reduction &reduction, const Span &range, Lanes lanes,
                   size_t size, function_ref<Bundle(const Index &)> read) {
  Emitter &b = reduction.b;
  Index length = range.size();
  if (length.isConstant() && length.low() > 0 &&
      length.low() <= kMaxUnrolledRange && lanes.count <= 16) {
    SmallVector<Bundle> bundles;
    for (int64_t step = 0; step < length.low(); ++step)
      bundles.push_back(read(range.begin + step));
    return combineBundles(reduction, bundles, /*inOrder=*/false);
  }

  Bundle none(size, reduction.identity(lanes));
  auto chain = [&](const Index &begin, ArrayRef<Index> ends) {
    return foldBundles(b, begin, ends, none,
                       [&](const Index &index, const Bundle &soFar) {
                         return combineBundles(reduction, {read(index), soFar},
                                               /*inOrder=*/false);
                       });
  };
  if (!reduction.drifts() || length.high() <= kSumBlock)
    return chain(range.begin, range.end);

  auto convertAll = [&](Bundle bundle, Type type) {
    for (Partial &partial : bundle)
      partial.value = convert(b, partial.value, type);
    return bundle;
  };
  Bundle total = foldBundles(
      b, Index(0), ceilDiv(length, kSumBlock), convertAll(none, b.getF64Type()),
      [&](const Index &block, const Bundle &soFar) {
        Index begin = range.begin + block * kSumBlock;
        Bundle sums = chain(begin, {begin + kSumBlock, range.end});
        return combineBundles(reduction,
                              {convertAll(sums, b.getF64Type()), soFar},
                              /*inOrder=*/false);
      });
  return convertAll(total, reduction.accumulator);
}

void addToIndices(const Reduction &reduction, Bundle &bundle, Value amount) {
  Emitter &b = reduction.b;
  for (Partial &partial : bundle)
    partial.index = partial.index
                        ? apply<arith::AddIOp>(b, partial.index, amount)
                        : splat(b, Lanes::of(partial.value), amount);
}

AxisTaps::AxisTaps(const Reduction &reduction, const Axis &axis,
                   const Index &first, Options options)
    : reduction(reduction), axis(axis), options(options),
      start(axis.start(first)) {
  if (options.loop || !axis.window || axis.window->kernel > kMaxUnrolledTaps) {
    assert(options.count == 1 && "only unrolled windows share taps");
    numbers = options.interior && axis.window ? Span{0, axis.window->kernel}
                                              : axis.validTaps(first);
    return;
  }
  std::set<int64_t> offsets;
  for (int64_t index = 0; index < options.count; ++index)
    for (int64_t tap = 0; tap < axis.window->kernel; ++tap)
      offsets.insert(index * axis.window->stride + tap * axis.dilation());
  for (int64_t offset : offsets) {
    taps.push_back(locate(offset));
    this->options.inOrder &= !taps.back().isValid;
  }
}

AxisTaps::Tap AxisTaps::locate(int64_t offset) const {
  Emitter &b = reduction.b;
  Index position = start + offset;
  if (options.interior)
    return {offset, position, {}};
  bool mayPrecede = position.low() < 0;
  bool mayFollow = offset + axis.overhang >= axis.window->span() &&
                   position.high() >= axis.input.low();
  Index clamped = mayFollow ? minOf(position, axis.input - 1) : position;
  Tap tap{offset, maxOf(clamped, 0), {}};
  // In a dense window, the nearest valid position is a tap too.
  if (reduction.isIdempotent() && axis.dilation() == 1)
    return tap;
  if (mayPrecede)
    tap.isValid = isLess(b, -1, position);
  if (mayFollow && axis.overhang > 0)
    tap.isValid = both(b, tap.isValid, isLess(b, position, axis.input));
  return tap;
}

Bundle AxisTaps::readTap(const Index &position, const Index &number,
                         function_ref<Bundle(const Index &)> read) const {
  Bundle bundle = read(position);
  if (!reduction.withIndices)
    return bundle;
  Index step = options.relative ? position - start : position;
  if (reduction.problem.spec.indexEncoding == IndexEncoding::Window)
    step = axis.dilation() == 1 ? position - start : number;
  Emitter &b = reduction.b;
  addToIndices(reduction, bundle,
               (step * axis.indexWeight).value(b, b.getI32Type()));
  return bundle;
}

/// Reduces the taps that the windows [begin, end) have in common once, then
/// halves the group: n windows of k taps take about k + n log n steps.
void AxisTaps::reduceShared(int64_t begin, int64_t end, ArrayRef<Tap> pending,
                            Bundle shared,
                            function_ref<Bundle(const Index &)> read,
                            Bundle &results) const {
  const Window &window = *axis.window;
  SmallVector<Bundle> common;
  SmallVector<Tap, 0> rest;
  for (const Tap &tap : pending) {
    if (!llvm::all_of(llvm::seq(begin, end), [&](int64_t index) {
          int64_t offset = tap.offset - index * window.stride;
          return offset >= 0 && offset < window.span() &&
                 offset % window.dilation == 0;
        })) {
      rest.push_back(tap);
      continue;
    }
    common.push_back(readTap(tap.position, tap.offset / window.dilation, read));
    if (tap.isValid)
      for (Partial &partial : common.back())
        partial = reduction.keepIf(tap.isValid, partial);
  }
  if (!shared.empty())
    common.push_back(shared);
  if (!common.empty())
    shared = combineBundles(reduction, common, options.inOrder);
  if (end - begin == 1)
    return results.append(shared);
  int64_t middle = (begin + end) / 2;
  reduceShared(begin, middle, rest, shared, read, results);
  reduceShared(middle, end, rest, shared, read, results);
}

Bundle AxisTaps::reduce(Lanes lanes, size_t size,
                        function_ref<Bundle(const Index &)> read) const {
  if (taps.empty())
    return reduceRange(
        reduction, numbers, lanes, size, [&](const Index &number) {
          return readTap(start + number * axis.dilation(), number, read);
        });
  Bundle results;
  reduceShared(0, options.count, taps, {}, read, results);
  return results;
}

Bundle reduceAxes(ArrayRef<AxisTaps> axes, Lanes lanes, size_t size,
                  function_ref<Bundle(ArrayRef<Index>)> read) {
  if (axes.empty())
    return read({});
  return reduceAxes(axes.drop_back(), lanes, size * axes.back().count(),
                    [&](ArrayRef<Index> outer) {
                      return axes.back().reduce(
                          lanes, size, [&](const Index &position) {
                            SmallVector<Index> positions(outer);
                            positions.push_back(position);
                            return read(positions);
                          });
                    });
}

} // namespace poolir
