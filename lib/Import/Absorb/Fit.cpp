//===- Fit.cpp - Windows and divisors that a pool op can state ------------===//

#include "Import/Absorb/Fit.h"
#include "Import/Absorb/Evaluator.h"

#include <cmath>

namespace poolir::import {

/// The most end pads to try on an axis. Front ends add at most a stride.
constexpr int64_t kMaxEndPads = 32;
/// The most combinations of them to try for a divisor.
constexpr size_t kMaxCombinations = 4096;
constexpr SizeRule kRules[] = {SizeRule::Floor, SizeRule::Ceil,
                               SizeRule::CeilKeep};

const View &getImage(const Pooling &pooling) {
  return pooling.direction == Direction::Forward ? pooling.input
                                                 : pooling.result;
}

static bool slides(const Axis &axis) { return axis.isSpatial && !axis.isWhole; }

namespace {
/// An input size, and the number of windows that the original op has in it.
struct Sample {
  int64_t inputs, outputs;
};
} // namespace

/// Tries a dynamic axis on small and large sizes. That is no proof, but the
/// pool op is given the original's output size, and checks it at run time.
static SmallVector<Sample> sampleSizes(Size input, Size output) {
  constexpr int64_t kRun = 2 * kMaxEndPads;
  SmallVector<Sample> samples;
  for (int64_t first : {1, 1 << 10, 1 << 25}) {
    for (int64_t size = first; size < first + kRun; ++size) {
      Evaluator evaluator;
      evaluator.assumeSizesFrom(size);
      std::optional<double> inputs = evaluator.evaluate(input).getUniform();
      std::optional<double> outputs = evaluator.evaluate(output).getUniform();
      if (!inputs || !outputs)
        return {};
      if (*inputs >= 1 && *inputs <= kMaxExtent && *outputs >= 1)
        samples.push_back({int64_t(*inputs), int64_t(*outputs)});
    }
  }
  return samples;
}

/// The windows under `rule` that give an axis its outputs. They differ in their
/// end pad, and the axis's own comes first.
static SmallVector<Window> listFits(const Pooling &pooling, size_t number,
                                    SizeRule rule) {
  const Axis &axis = pooling.axes[number];
  const View &image = getImage(pooling);
  Window window = axis.window;
  window.rule = rule;
  window.padEnd = maxOf(window.padEnd, 0);
  if (!slides(axis))
    return {window};
  int64_t size = image.sizeOf(number), highest = window.padEnd;
  SmallVector<Sample> samples;
  if (ShapedType::isStatic(size) && ShapedType::isStatic(axis.outputs)) {
    samples.push_back({size, axis.outputs});
    highest = maxOf(axis.reach() - size, 0);
  } else if (axis.takesAllThatFit) {
    return SmallVector<Window>(rule == SizeRule::Floor, window);
  } else if (axis.givenOutputs.first && image.dimOf(number) != kNoDim) {
    samples =
        sampleSizes({image.tensor, image.dimOf(number)}, axis.givenOutputs);
  }

  SmallVector<Window> fits;
  auto consider = [&](int64_t padEnd) {
    window.padEnd = padEnd;
    auto agrees = [&](Sample sample) {
      return window.outputSize(sample.inputs) == sample.outputs;
    };
    if (!samples.empty() && llvm::all_of(samples, agrees))
      fits.push_back(window);
  };
  int64_t own = window.padEnd;
  consider(own);
  for (int64_t pad = highest; pad >= maxOf(highest - kMaxEndPads, 0); --pad)
    if (pad != own)
      consider(pad);
  return fits;
}

/// The fits of each axis, or none if one axis has none.
static SmallVector<SmallVector<Window>> listFits(const Pooling &pooling,
                                                 SizeRule rule) {
  SmallVector<SmallVector<Window>> fits;
  for (size_t axis = 0; axis < pooling.axes.size(); ++axis)
    if (fits.emplace_back(listFits(pooling, axis, rule)).empty())
      return {};
  return fits;
}

std::optional<Refusal> fitWindows(Pooling &pooling) {
  const View &image = getImage(pooling);
  Refusal misfit{"the destination is empty or does not fit the input"};
  for (auto [number, axis] : llvm::enumerate(pooling.axes)) {
    int64_t size = image.sizeOf(number);
    if (!isWithinLimits(axis))
      return Refusal{"the window is empty or too large"};
    if (axis.isSpatial && size > kMaxExtent)
      return Refusal{"the input or the output is empty or too large"};
    bool isStatic =
        ShapedType::isStatic(size) && ShapedType::isStatic(axis.outputs);
    if (size == 0 || axis.outputs == 0 ||
        (isStatic && !axis.isSpatial && size != axis.outputs) ||
        (isStatic && slides(axis) &&
         axis.window.outputSize(size) < axis.outputs))
      return misfit;
    if (!isStatic && std::min(axis.window.padBegin, axis.window.padEnd) < 0)
      return Refusal{"a negative pad cuts a dynamic size"};
    if (isStatic && axis.window.padBegin < 0 &&
        std::min(size + axis.window.padBegin, axis.reach()) < 1)
      return Refusal{"a negative pad cuts off the whole input"};
  }
  for (SizeRule rule : kRules) {
    SmallVector<SmallVector<Window>> fits = listFits(pooling, rule);
    for (auto [axis, windows] : llvm::zip(pooling.axes, fits))
      axis.window = windows.front();
    if (!fits.empty())
      return std::nullopt;
  }
  if (pooling.direction != Direction::Forward)
    return misfit;
  for (auto [number, axis] : llvm::enumerate(pooling.axes)) {
    SmallVector<Window> fits = listFits(pooling, number, SizeRule::Floor);
    axis.hasSurplus = fits.empty();
    if (!fits.empty())
      axis.window = fits.front();
    else if (ShapedType::isStatic(image.sizeOf(number)) &&
             ShapedType::isStatic(axis.outputs) && axis.reach() >= 1)
      axis.window.padEnd = 0;
    axis.window.padEnd = maxOf(axis.window.padEnd, 0);
  }
  return std::nullopt;
}

/// The taps of the window at `position` that `count` includes (V2).
static double countTaps(const Pooling &pooling, TapCount count,
                        Table::Position position) {
  double taps = 1;
  for (auto [number, axis] : llvm::enumerate(pooling.axes)) {
    const Window &window = axis.window;
    int64_t size = getImage(pooling).sizeOf(number);
    Interval<int64_t> bounds{0, size};
    if (axis.isWhole || ShapedType::isDynamic(size)) {
      taps *= double(axis.isWhole ? size : window.kernel);
      continue;
    }
    if (count == TapCount::Padded)
      bounds = {-window.padBegin, size + window.padEnd};
    int64_t first = position[number] * window.stride - window.padBegin;
    taps *= double(window.tapsWithin(first, bounds).size());
  }
  return taps;
}

/// The number of windows along each axis on which the counts of taps may
/// differ, and else 1. It is dynamic where the counts are not known.
static SmallVector<int64_t> getCountExtents(const Pooling &pooling) {
  SmallVector<int64_t> extents;
  for (auto [number, axis] : llvm::enumerate(pooling.axes)) {
    bool varies = axis.isPadded() ||
                  (slides(axis) && axis.window.rule != SizeRule::Floor);
    extents.push_back(varies ? axis.outputs : 1);
    if ((varies || axis.isWhole) &&
        ShapedType::isDynamic(getImage(pooling).sizeOf(number)))
      extents.back() = ShapedType::kDynamic;
  }
  return extents;
}

std::optional<Table> countValidTaps(const Pooling &pooling) {
  return Table::generate(getCountExtents(pooling),
                         [&](Table::Position position) {
                           return countTaps(pooling, TapCount::Valid, position);
                         });
}

static bool isClose(double found, double wanted, double tolerance) {
  return std::abs(found - wanted) <= tolerance * std::abs(wanted);
}

/// Whether `wanted` is the count of taps in every window.
static bool isCount(const Pooling &pooling, TapCount count, const Table &wanted,
                    double tolerance) {
  SmallVector<int64_t> extents = getCountExtents(pooling), last;
  for (auto [dim, extent] : llvm::enumerate(extents)) {
    if (extent == 1)
      extent = wanted.extent(dim);
    if (extent < 1 || (wanted.extent(dim) != 1 && wanted.extent(dim) != extent))
      return false;
    last.push_back(extent - 1);
  }
  auto agrees = [&](Table::Position position) {
    return isClose(countTaps(pooling, count, position), wanted.at(position),
                   tolerance);
  };
  // Most wrong guesses show in the last window.
  if (!agrees(last))
    return false;
  std::optional<Table> agreement = Table::generate(extents, agrees);
  return agreement && agreement->getUniform() == 1.0;
}

/// Tells padding from overhang (G3), which only the divisor shows.
static bool fitPaddedDivisor(Pooling &pooling, const Table &wanted,
                             double tolerance) {
  Pooling trial = pooling;
  for (SizeRule rule : {SizeRule::Ceil, SizeRule::CeilKeep}) {
    SmallVector<SmallVector<Window>> fits = listFits(pooling, rule);
    for (size_t choice = 0; !fits.empty() && choice < kMaxCombinations;
         ++choice) {
      size_t rest = choice;
      for (auto [axis, windows] : llvm::zip(trial.axes, fits)) {
        axis.window = windows[rest % windows.size()];
        rest /= windows.size();
      }
      if (rest > 0)
        break;
      if (isCount(trial, TapCount::Padded, wanted, tolerance)) {
        pooling.axes = trial.axes;
        return true;
      }
    }
  }
  return false;
}

/// Whether `wanted` is the product of the sizes of the whole axes.
static bool isWholeCount(const Pooling &pooling, Term wanted) {
  // A divisor may have been inverted twice on its way here.
  constexpr double kInversionError = 1e-12;
  Evaluator evaluator;
  double count = 1;
  for (auto [number, axis] : llvm::enumerate(pooling.axes)) {
    int dim = pooling.input.dimOf(number);
    if (!axis.isWhole || dim == kNoDim) {
      if (!axis.isWhole && axis.isPadded())
        return false;
      count *= double(axis.window.kernel);
      continue;
    }
    Term size = evaluator.evaluate(Size(pooling.input.tensor, dim));
    count *= size.factor.at({});
    for (Size each : size.sizes) {
      Size *found = llvm::find_if(
          wanted.sizes, [&](Size other) { return isSameSize(each, other); });
      if (found == wanted.sizes.end())
        return false;
      wanted.sizes.erase(found);
    }
  }
  return !wanted.hasSizes() && wanted.factor.all([&](double each) {
    return isClose(count, each, kInversionError);
  });
}

bool fitDivisor(Pooling &pooling, const Term &wanted, double tolerance) {
  Divisor &divisor = pooling.spec.divisor;
  std::optional<double> uniform = wanted.getUniform();
  if (uniform != 1.0 &&
      llvm::any_of(pooling.axes, std::mem_fn(&Axis::isWhole)) &&
      isWholeCount(pooling, wanted)) {
    divisor = {TapCount::Valid};
    return true;
  }
  if (uniform) {
    double whole = std::round(*uniform);
    if (whole == 0 || !(std::abs(whole) <= INT32_MAX) ||
        !isClose(whole, *uniform, tolerance))
      return false;
    divisor = {std::nullopt, int64_t(whole)};
    return true;
  }
  if (wanted.hasSizes())
    return false;
  divisor = {TapCount::Valid};
  if (isCount(pooling, TapCount::Valid, wanted.factor, tolerance))
    return true;
  divisor = {TapCount::Padded};
  return fitPaddedDivisor(pooling, wanted.factor, tolerance);
}

} // namespace poolir::import
