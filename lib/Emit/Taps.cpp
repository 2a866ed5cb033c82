//===- Taps.cpp - Reducing the taps of windows along one axis -------------===//

#include "Emit/Taps.h"
#include "Emit/Loops.h"

#include <set>

namespace poolir {

Bundle combineBundles(const Reduction &reduction, ArrayRef<Bundle> bundles,
                      Order order) {
  Bundle result;
  for (size_t slot = 0; slot < bundles.front().size(); ++slot)
    result.push_back(reduction.combine(
        llvm::map_to_vector(bundles,
                            [&](const Bundle &bundle) { return bundle[slot]; }),
        order));
  return result;
}

/// Shorter parts would cost more than they save.
constexpr int64_t kMinCarriedLanes = 4;

/// The lanes of each part in which a loop carries `value`. LLVM would carry a
/// long vector lane by lane, unless its length is a power of two.
static int64_t carriedLanes(Value value) {
  int64_t count = Lanes::of(value).count, part = count & -count;
  return part >= kMinCarriedLanes ? part : count;
}

Bundle foldBundles(Emitter &b, ArrayRef<Index> begins, ArrayRef<Index> ends,
                   const Bundle &initial,
                   function_ref<Bundle(const Index &, const Bundle &)> body) {
  auto flatten = [&](const Bundle &bundle) {
    Values values;
    for (const Partial &partial : bundle)
      for (Value whole : {partial.value, partial.number})
        if (whole)
          values.append(split(b, whole, carriedLanes(whole)));
    return values;
  };
  auto rebuild = [&](ValueRange values) {
    Bundle bundle = initial;
    auto join = [&](Value &whole) {
      int64_t count = Lanes::of(whole).count;
      Values parts = values.take_front(count / carriedLanes(whole));
      values = values.drop_front(parts.size());
      whole = concatenate(b, parts);
    };
    for (Partial &partial : bundle) {
      join(partial.value);
      if (partial.number)
        join(partial.number);
    }
    return bundle;
  };
  return rebuild(foldRange(b, begins, ends, flatten(initial),
                           [&](const Index &index, ValueRange carried) {
                             return flatten(body(index, rebuild(carried)));
                           }));
}

Bundle convertBundle(Emitter &b, Bundle bundle, Type type) {
  for (Partial &partial : bundle)
    partial.value = convert(b, partial.value, type);
  return bundle;
}

/// Adds up the terms `numbers` in their own type. What each addition rounds
/// away is carried into the next (Kahan).
static Bundle addCompensated(Emitter &b, const Span &numbers,
                             const Bundle &zeros,
                             function_ref<Bundle(const Index &)> term) {
  using namespace arith;
  size_t size = zeros.size();
  Bundle initial = zeros;
  initial.append(zeros);
  Bundle total = foldBundles(
      b, numbers.begin, numbers.end, initial,
      [&](const Index &number, Bundle carried) {
        for (auto [slot, next] : llvm::enumerate(term(number))) {
          Value &sum = carried[slot].value, &lost = carried[size + slot].value;
          if (Value &terms = carried[slot].number)
            terms = AddIOp::create(b, terms, next.number);
          Value addend = AddFOp::create(b, next.value, lost);
          Value raised = AddFOp::create(b, sum, addend);
          lost = SubFOp::create(b, addend, SubFOp::create(b, raised, sum));
          // An infinite sum loses nothing.
          lost = select(b, isNan(b, SubFOp::create(b, lost, lost)),
                        zeros[slot].value, lost);
          sum = raised;
        }
        return carried;
      });
  total.truncate(size);
  return total;
}

Bundle reduceRange(const Reduction &reduction, const Span &range, Lanes lanes,
                   size_t size, function_ref<Bundle(const Index &)> read,
                   Order order, int64_t step) {
  Emitter &b = reduction.b;
  Index length = range.size();
  auto readSeveral = [&](const Index &first, int64_t count) {
    SmallVector<Bundle> bundles;
    for (int64_t number = 0; number < count; ++number) {
      bundles.push_back(read(first + number));
      // Choosing at once keeps few values in registers.
      if (reduction.withIndices)
        bundles = {combineBundles(reduction, bundles, order)};
    }
    return combineBundles(reduction, bundles, order);
  };
  if (step > 1 && length.high() >= 2 * step) {
    Index steps = floorDiv(length, step);
    Bundle most = reduceRange(
        reduction, {0, steps}, lanes, size,
        [&](const Index &each) {
          return readSeveral(range.begin + each * step, step);
        },
        order);
    Index rest = (length - steps * step).pinned(0, step - 1);
    if (rest.is(0))
      return most;
    Bundle last = reduceRange(reduction, {range.end - rest, range.end}, lanes,
                              size, read, order);
    return combineBundles(reduction, {last, most}, Order::Any);
  }
  // Very wide vectors are not unrolled, because each takes many registers.
  constexpr int64_t kMaxUnrolledLanes = 16;
  if (length.isConstant() && length.low() > 0 &&
      length.low() <= kMaxUnrolledRange && lanes.count <= kMaxUnrolledLanes &&
      size <= kMaxUnrolledRange)
    return readSeveral(range.begin, length.low());

  Bundle none(size, reduction.identity(lanes));
  auto chain = [&](const Index &begin, ArrayRef<Index> ends) {
    return foldBundles(
        b, begin, ends, none, [&](const Index &index, const Bundle &soFar) {
          Bundle next = read(index);
          // `selectValue` need not test its last operand for NaN.
          return reduction.withIndices
                     ? combineBundles(reduction, {soFar, next}, withGaps(order))
                     : combineBundles(reduction, {next, soFar}, Order::Any);
        });
  };
  if (!reduction.drifts() || length.high() <= kSumBlock)
    return chain(range.begin, range.end);

  // A block that counts from a maximum would not end at an affine bound.
  Index origin = b.keepsAffine ? 0 : range.begin;
  Span blocks{floorDiv(range.begin - origin, kSumBlock),
              ceilDiv(range.end - origin, kSumBlock)};
  auto sumBlock = [&](const Index &block) {
    Index begin = origin + block * kSumBlock;
    return chain(maxOf(begin, range.begin), {begin + kSumBlock, range.end});
  };
  if (!reduction.hasDoubles)
    return addCompensated(b, blocks, none, sumBlock);
  Bundle total = foldBundles(
      b, blocks.begin, blocks.end, convertBundle(b, none, b.getF64Type()),
      [&](const Index &block, const Bundle &soFar) {
        return combineBundles(
            reduction,
            {convertBundle(b, sumBlock(block), b.getF64Type()), soFar},
            Order::Any);
      });
  return convertBundle(b, total, reduction.accumulator);
}

void addToIndices(const Reduction &reduction, Bundle &bundle, Value amount) {
  Emitter &b = reduction.b;
  for (Partial &partial : bundle)
    partial.number = partial.number
                         ? apply<arith::AddIOp>(b, partial.number, amount)
                         : splat(b, Lanes::of(partial.value), amount);
}

AxisTaps::AxisTaps(const Reduction &reduction, const Axis &axis,
                   const Index &first, Options options)
    : reduction(reduction), axis(axis), options(options),
      start(axis.start(first)) {
  if (options.loop || !axis.window || axis.window->kernel > kMaxUnrolledTaps) {
    assert(options.count == 1 && "only unrolled windows share taps");
    if (options.interior && axis.window)
      numbers = {0, axis.window->kernel};
    else
      numbers = reduction.b.keepsAffine ? axis.affineTaps(first)
                                        : axis.validTaps(first);
    return;
  }
  std::set<int64_t> offsets;
  for (int64_t index = 0; index < options.count; ++index)
    for (int64_t tap = 0; tap < axis.window->kernel; ++tap)
      offsets.insert(index * axis.window->stride + tap * axis.dilation());
  for (int64_t offset : offsets) {
    taps.push_back(locate(offset));
    if (taps.back().isValid)
      this->options.order = withGaps(options.order);
  }
}

Source AxisTaps::sourceOf(const Index &position) const {
  return options.interior ? Source{position}
                          : axis.source(reduction.b, position);
}

AxisTaps::Tap AxisTaps::locate(int64_t offset) const {
  Emitter &b = reduction.b;
  Index position = start + offset;
  if (options.interior)
    return {offset, position, {position}, {}};

  Index end = axis.valid().end;
  bool mayPrecede = !axis.padMode && position.low() < 0;
  bool mayFollow = offset + axis.excess() >= axis.window->span() &&
                   position.high() >= end.low();
  Index clamped = mayFollow ? minOf(position, end - 1) : position;
  if (!axis.padMode)
    clamped = maxOf(clamped, 0);
  Tap tap{offset, clamped, sourceOf(clamped), {}};
  // In a dense window, the nearest valid position is a tap too.
  if (reduction.isIdempotent() && axis.dilation() == 1)
    return tap;
  if (mayPrecede)
    tap.isValid = isLess(b, -1, position);
  if (mayFollow && axis.excess() > 0)
    tap.isValid = both(b, tap.isValid, isLess(b, position, end));
  return tap;
}

Bundle AxisTaps::readTap(const Index &position, const Source &source,
                         const Index &number, Reader read) const {
  Bundle bundle = read(source);
  if (!reduction.withIndices)
    return bundle;
  Index step = options.relative ? position - start : position;
  if (reduction.problem.numbersTaps())
    step = axis.dilation() == 1 ? position - start : number;
  Emitter &b = reduction.b;
  addToIndices(reduction, bundle,
               (step * axis.indexWeight).value(b, b.getI32Type()));
  return bundle;
}

/// Counts indices from the start of `window`, where they count from a start.
void AxisTaps::rebaseIndices(Bundle &bundle, int64_t window) const {
  bool byTap = reduction.problem.numbersTaps();
  if (!reduction.withIndices || window == 0 || (!byTap && !options.relative))
    return;
  int64_t step = window * axis.window->stride / (byTap ? axis.dilation() : 1);
  Emitter &b = reduction.b;
  addToIndices(reduction, bundle,
               (axis.indexWeight * -step).value(b, b.getI32Type()));
}

/// Reduces the taps that the windows [begin, end) have in common once, then
/// halves the group. Four windows of five taps, over the taps a to h, become
///
///     de -> bcde -> abcde, bcdef
///        -> defg -> cdefg, defgh
///
/// so n windows of k taps take about k + n log n steps, not n k.
void AxisTaps::reduceShared(int64_t begin, int64_t end, ArrayRef<Tap> pending,
                            Shared shared, Reader read, Bundle &results) const {
  const Window &window = *axis.window;
  SmallVector<Bundle> common;
  SmallVector<Tap, 0> rest;
  size_t preceding = 0;
  int64_t sharedOffset = shared.offset;
  for (const Tap &tap : pending) {
    if (!llvm::all_of(llvm::seq(begin, end), [&](int64_t index) {
          int64_t offset = tap.offset - index * window.stride;
          return offset >= 0 && offset < window.span() &&
                 offset % window.dilation == 0;
        })) {
      rest.push_back(tap);
      continue;
    }
    preceding += tap.offset < sharedOffset ? 1 : 0;
    shared.offset = tap.offset;
    common.push_back(
        readTap(tap.position, tap.source, tap.offset / window.dilation, read));
    if (tap.isValid)
      for (Partial &partial : common.back())
        partial = reduction.keepIf(tap.isValid, partial);
  }
  // Without indices the order is free. This partial goes last, because
  // `selectValue` need not test its last operand for NaN.
  if (!shared.bundle.empty())
    common.insert(reduction.withIndices ? common.begin() + preceding
                                        : common.end(),
                  shared.bundle);
  if (!common.empty())
    shared.bundle = combineBundles(reduction, common, options.order);
  if (end - begin == 1) {
    rebaseIndices(shared.bundle, begin);
    return results.append(shared.bundle);
  }
  int64_t middle = (begin + end) / 2;
  reduceShared(begin, middle, rest, shared, read, results);
  reduceShared(middle, end, rest, shared, read, results);
}

Bundle AxisTaps::reduce(Lanes lanes, size_t size, Reader read) const {
  if (taps.empty())
    return reduceRange(
        reduction, numbers, lanes, size,
        [&](const Index &number) {
          Index position = start + number * axis.dilation();
          return readTap(position, sourceOf(position), number, read);
        },
        options.order, options.step);
  Bundle results;
  reduceShared(0, options.count, taps, {}, read, results);
  return results;
}

} // namespace poolir
