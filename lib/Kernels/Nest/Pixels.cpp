//===- Pixels.cpp - Lanes that span several windows -----------------------===//

#include "Kernels/Nest/Pixels.h"

namespace poolir {
using namespace arith;

Value pixelNumbers(const Kernel &kernel, int64_t pixels, int64_t step) {
  int64_t inner = kernel.problem.inner;
  return laneConstants(kernel.b, pixels * inner,
                       [&](int64_t lane) { return lane / inner * step; });
}

Value channelNumbers(const Kernel &kernel, int64_t pixels) {
  int64_t inner = kernel.problem.inner;
  return laneConstants(kernel.b, pixels * inner,
                       [&](int64_t lane) { return lane % inner; });
}

TensorPlace tensorPlace(const Kernel &kernel, ArrayRef<Index> outer,
                        const Index &channel, Lanes lanes) {
  Emitter &b = kernel.b;
  Type type = kernel.problem.indexType;
  Value channels =
      kernel.packsPixels()
          ? channelNumbers(kernel, lanes.count / kernel.problem.inner)
          : laneNumbers(b, lanes);
  return {flatten(outer, kernel.shape.outer),
          apply<AddIOp>(b, convert(b, channels, type), channel.value(b, type))};
}

/// Window::tapsWithin, lane by lane.
static Value countWithin(Emitter &b, const Window &window, Value starts,
                         const Span &bounds) {
  auto firstFrom = [&](const Index &position) {
    Value ahead = apply<SubIOp>(b, position.value(b, b.getI32Type()), starts);
    ahead = apply<MinSIOp>(b, apply<MaxSIOp>(b, ahead, 0), window.span());
    return apply<DivUIOp>(b, apply<AddIOp>(b, ahead, window.dilation - 1),
                          window.dilation);
  };
  Value end = firstFrom(bounds.end);
  return apply<SubIOp>(b, end, firstFrom(bounds.begin));
}

/// adaptiveWindow, lane by lane. Counted from the group's first window, the
/// products are small enough to divide exactly in f64, and often in f32.
static void placeAdaptive(const Kernel &kernel, PixelGroup &group) {
  Emitter &b = kernel.b;
  const Axis &axis = kernel.lastAxis();
  constexpr int64_t kMaxFloatDividend = int64_t(1) << 20;
  Index most = axis.input * group.pixels + axis.output * 2;
  Type type = most.high() < kMaxFloatDividend ? b.getF32Type() : b.getF64Type();
  auto real = [&](const Index &index) {
    return convert(b, index.value(b, b.getI64Type()), type);
  };
  Index start = axis.start(group.first);
  Index rest = group.first * axis.input - start * axis.output;
  Value steps = apply<MulFOp>(
      b, convert(b, laneNumbers(b, {group.pixels}), type), real(axis.input));
  Value output = real(axis.output);
  Value reciprocal = apply<DivFOp>(b, floatLike(b, output, 1), output);
  // The added half keeps the product clear of the integers.
  steps = apply<AddFOp>(b, steps, floatLike(b, output, 0.5));
  steps = apply<AddFOp>(b, steps, real(rest));
  auto quotient = [&](Value dividend) {
    return convert(b, apply<MulFOp>(b, dividend, reciprocal), b.getI32Type());
  };
  auto forEachChannel = [&](Value ofPixels) {
    int64_t inner = kernel.problem.inner;
    return shuffle(b, ofPixels, group.pixels * inner,
                   [&](int64_t lane) { return lane / inner; });
  };
  Value begins = quotient(steps);
  Value ends =
      quotient(apply<AddFOp>(b, steps, real(axis.input + axis.output - 1)));
  group.sizes = forEachChannel(apply<SubIOp>(b, ends, begins));
  group.starts =
      forEachChannel(apply<AddIOp>(b, begins, start.value(b, b.getI32Type())));
}

PixelGroup::PixelGroup(const Kernel &kernel, const Index &first, int64_t pixels)
    : first(first), pixels(pixels) {
  Emitter &b = kernel.b;
  const Axis &axis = kernel.lastAxis();
  std::optional<TapCount> taps = kernel.spec.divisor.taps;
  if (pixels > 1 && !axis.window) {
    placeAdaptive(kernel, *this);
    if (taps)
      counts.factors.push_back(sizes);
    return;
  }
  starts = axis.start(first).value(b, b.getI32Type());
  if (pixels == 1) {
    counts = countTaps(b, kernel.spec, axis, first, /*withConstant=*/false);
    return;
  }
  starts = apply<AddIOp>(b, starts,
                         pixelNumbers(kernel, pixels, axis.window->stride));
  if (taps)
    counts.factors.push_back(count(kernel, *taps));
  if (axis.mayBeEmpty())
    counts.isEmpty =
        compare(b, CmpIPredicate::eq, count(kernel, TapCount::Valid),
                integerLike(b, starts, 0));
}

Value PixelGroup::count(const Kernel &kernel, TapCount taps) const {
  Emitter &b = kernel.b;
  const Axis &axis = kernel.lastAxis();
  if (axis.isCountUniform(taps))
    return Index(axis.window->kernel).value(b, b.getI32Type());
  return countWithin(b, *axis.window, starts, axis.countedPositions(taps));
}

void withSimplestCounts(const Kernel &kernel, const PixelGroup &group,
                        bool isInterior,
                        function_ref<void(const PixelGroup &)> body) {
  // A shorter row has hardly a group without a border.
  constexpr int64_t kLeastGroups = 4;
  Emitter &b = kernel.b;
  const Axis &axis = kernel.lastAxis();
  std::optional<TapCount> taps = kernel.spec.divisor.taps;
  if (group.pixels == 1 || !axis.window || !taps || kernel.spec.skipsNans() ||
      axis.isCountUniform(*taps) ||
      (!isInterior && axis.output.high() < kLeastGroups * group.pixels))
    return body(group);
  PixelGroup whole = group;
  whole.counts = {{Index(axis.window->kernel).value(b, b.getI32Type())}, {}};
  Span reach = axis.reach({group.first, group.first + group.pixels});
  ifElse(
      b,
      isInterior ? Value()
                 : both(b, isLess(b, -1, reach.begin),
                        isLess(b, reach.end, axis.input + 1)),
      [&] { body(whole); },
      [&] { body(PixelGroup(kernel, group.first, group.pixels)); });
}

Bundle shuffleBundles(Emitter &b, ArrayRef<Bundle> pieces, int64_t count,
                      function_ref<int64_t(int64_t)> source) {
  Bundle result = pieces.front();
  for (auto [slot, partial] : llvm::enumerate(result)) {
    for (Value Partial::*member : {&Partial::value, &Partial::number}) {
      Values values;
      for (const Bundle &piece : pieces)
        values.push_back(piece[slot].*member);
      if (values.front())
        partial.*member = shuffle(b, values, count, source);
    }
  }
  return result;
}

Bundle readStrided(const Kernel &kernel, const PixelGroup &group,
                   const Index &position, bool bounded,
                   function_ref<Bundle(const Index &)> read) {
  const Axis &axis = kernel.lastAxis();
  if (group.pixels == 1 || axis.window->stride == 1)
    return read(position);

  // Taps that differ by less than a stride pick from the same loads.
  int64_t stride = axis.window->stride, pixels = group.pixels;
  assert(stride <= kMaxShuffledStride && "a larger stride gathers");
  Index offset = position - axis.start(group.first);
  int64_t phase = offset.isConstant() ? offset.low() % stride : 0;
  SmallVector<int64_t> firsts;
  SmallVector<Bundle> pieces;
  for (int64_t piece = 0; piece < stride; ++piece) {
    int64_t from = piece * pixels - phase;
    if (bounded)
      from = std::min(from, (pixels - 1) * stride + axis.window->span() -
                                pixels - offset.low());
    firsts.push_back(from);
    pieces.push_back(read(position + from));
  }
  int64_t inner = kernel.problem.inner;
  return shuffleBundles(kernel.b, pieces, pixels * inner, [&](int64_t lane) {
    int64_t wanted = lane / inner * stride;
    int64_t piece = (wanted + phase) / pixels;
    return (piece * pixels + wanted - firsts[piece]) * inner + lane % inner;
  });
}

Bundle reduceStrided(const Kernel &kernel, const Reduction &reduction,
                     const PixelGroup &group, size_t size,
                     function_ref<Bundle(const Index &)> read) {
  const Axis &axis = kernel.lastAxis();
  const Window &window = *axis.window;
  int64_t period = window.stride / std::gcd(window.stride, window.dilation);
  SmallVector<Bundle> parts;
  for (int64_t tap = 0; tap < std::min(period, window.kernel); ++tap) {
    int64_t terms = ceilDiv(window.kernel - tap, period);
    auto reduceTerms = [&](const Index &from) {
      auto readTerm = [&](const Index &term) {
        return read(from + term * period * window.dilation);
      };
      // Written out, the neighbours of a dense tap share its work.
      if (window.kernel > kMaxUnrolledTaps)
        return reduceRange(reduction, {0, terms},
                           kernel.pixelLanes(group.pixels), size, readTerm);
      return combineBundles(reduction,
                            llvm::map_to_vector(llvm::seq(terms), readTerm),
                            Order::Any);
    };
    parts.push_back(readStrided(kernel, group,
                                axis.start(group.first) + tap * window.dilation,
                                /*bounded=*/false, reduceTerms));
  }
  return combineBundles(reduction, parts, Order::Any);
}

Bundle reducePhases(const Reduction &reduction, int64_t taps, int64_t phases,
                    Lanes lanes, size_t size,
                    function_ref<Bundle(const Index &)> read) {
  auto combine = [&](const Bundle &a, const Bundle &c) {
    return c.empty() ? a : combineBundles(reduction, {a, c}, Order::Any);
  };
  // All phases have `terms` taps, and the first `longer` have one more.
  int64_t terms = taps / phases, longer = taps % phases;
  Bundle middle;
  if (terms > 1)
    middle =
        reduceRange(reduction, {1, terms}, lanes, size,
                    [&](const Index &term) { return read(term * phases); });
  Bundle extra = read(terms * phases);
  // The reductions from tap 0, and from one group of lanes further on.
  Bundle from[] = {combine(read(0), middle), combine(extra, middle)};
  SmallVector<Bundle> parts;
  for (int64_t phase = phases; phase-- > 0;) {
    if (phase + 1 == longer) {
      from[0] = combine(extra, from[0]);
      if (phase > 0)
        from[1] = combine(read((terms + 1) * phases), from[1]);
    }
    parts.push_back(
        shuffleBundles(reduction.b, from, lanes.count, [&](int64_t lane) {
          bool wraps = lane % phases + phase >= phases;
          return lane + phase + (wraps ? lanes.count - phases : 0);
        }));
  }
  return combineBundles(reduction, parts, Order::Any);
}

/// Combines the `pixels` pixels of a vector into one.
static Partial foldPixels(const Kernel &kernel, const Reduction &reduction,
                          Partial partial, int64_t pixels) {
  for (; pixels > 1; pixels /= 2) {
    int64_t half = pixels / 2 * kernel.problem.inner;
    auto take = [&](int64_t from) {
      return shuffleBundles(kernel.b, Bundle{partial}, half,
                            [&](int64_t lane) { return from + lane; })
          .front();
    };
    partial = reduction.combine({take(0), take(half)}, Order::Any);
  }
  return partial;
}

Partial reducePixels(const Kernel &kernel, const Reduction &reduction,
                     const Index &count, int64_t pixels, Order order,
                     function_ref<Bundle(const Index &)> readFrom,
                     int64_t step) {
  Emitter &b = kernel.b;
  Index whole = floorDiv(count, pixels);
  Partial total =
      reduceRange(
          reduction, {0, whole}, kernel.pixelLanes(pixels), 1,
          [&](const Index &each) { return readFrom(each * pixels); }, order,
          step)
          .front();
  if (Index rest = count - whole * pixels; !rest.is(0)) {
    Partial tail = readFrom(count - pixels).front();
    if (!reduction.isIdempotent())
      tail = reduction.keepIf(compare(b, CmpIPredicate::sge,
                                      pixelNumbers(kernel, pixels),
                                      (pixels - rest).value(b, b.getI32Type())),
                              tail);
    total = reduction.combine({tail, total}, Order::Any);
  }
  return foldPixels(kernel, reduction, total, pixels);
}

} // namespace poolir
