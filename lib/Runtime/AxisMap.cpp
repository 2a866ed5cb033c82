//===- AxisMap.cpp - Which sources feed each target on one axis -----------===//

#include "AxisMap.h"

#include <numeric>

using namespace poolir;
using namespace poolir::rt;

Range AxisMap::sourcesOf(const Range &range) const {
  Range hull{sources, 0};
  auto include = [&](int64_t target) {
    const Links &own = links[target];
    if (own.count > 0)
      hull = {minOf(hull.begin, own.first),
              maxOf(hull.end, own.first + (own.count - 1) * step + 1)};
    return own.count > 0;
  };
  // If sources are in order, the first and last target that have any decide.
  int64_t first = range.begin, last = range.end - 1;
  while (first <= last && !(include(first) && isOrdered))
    ++first;
  while (last > first && !include(last))
    --last;
  return {minOf(hull.begin, hull.end), hull.end};
}

/// One axis's factor of the divisor of window `index` (V2).
static int64_t divisorFactor(const Problem &problem, int axisIndex,
                             int64_t index) {
  const Axis &axis = problem.axes[axisIndex];
  const Window &window = axis.window;
  switch (problem.desc.divisor_mode) {
  case POOLRT_DIVISOR_FIXED:
    return axisIndex == 0 ? problem.desc.divisor : 1;
  case POOLRT_DIVISOR_KERNEL:
    return axis.taps(index, axis.extent(index)).size();
  case POOLRT_DIVISOR_PADDED:
    return axis.taps(index, {-window.padBegin, axis.input + window.padEnd})
        .size();
  case POOLRT_DIVISOR_DEFAULT:
    if (problem.desc.kind == POOLRT_LP)
      return 1;
    [[fallthrough]];
  default:
    return axis.taps(index, {0, axis.input}).size();
  }
}

/// What one step along `axis` adds to a flat index.
static int64_t labelScale(const Problem &problem, int axis, Labels labels) {
  int64_t scale = 1;
  while (++axis < kAxes) {
    const Axis &later = problem.axes[axis];
    scale *= labels == Labels::Tap ? later.window.kernel : later.input;
  }
  return scale;
}

/// The outputs around the middle one that share its weight.
static Range evenlyWeighted(const float *weights, int64_t outputs) {
  Range range{outputs / 2, outputs / 2};
  float weight = weights[range.begin];
  while (range.begin > 0 && weights[range.begin - 1] == weight)
    --range.begin;
  while (range.end < outputs && weights[range.end] == weight)
    ++range.end;
  return range;
}

static void choosePeriod(const Axis &axis, bool forward, AxisMap &map) {
  int64_t inputs = axis.window.stride, outputs = 1;
  if (axis.output == 1) {
    inputs = 1;
    outputs = forward ? 1 : 0;
  } else if (axis.adaptive) {
    int64_t common = std::gcd(axis.input, axis.output);
    inputs = axis.input / common;
    outputs = axis.output / common;
  }
  map.period = forward ? outputs : inputs;
  map.shift = forward ? inputs : outputs;
}

/// Labels within `alike` mean the same.
static void findRuns(Links *links, const AxisMap &map, const Range &alike) {
  auto repeats = [&](const Links &own, const Links &next) {
    if (own.count != next.count || own.count == 0)
      return own.count == next.count;
    int64_t lastLabel = next.label + (next.count - 1) * map.labelStep;
    return next.first == own.first + map.shift &&
           (own.label + map.labelShift == next.label ||
            (own.label >= alike.begin && lastLabel < alike.end));
  };
  // A target that does not repeat is a run by itself.
  for (int64_t target = map.targets - 1, length = 0; target >= 0; --target) {
    int64_t next = target + map.period;
    length = next < map.targets && repeats(links[target], links[next])
                 ? length + 1
                 : 0;
    links[target].run = int32_t(length > 0 ? length + map.period : 1);
  }
}

poolrt_status AxisTables::build(const Problem &problem, int axisIndex,
                                Direction direction, Labels labels,
                                AxisMap &map) {
  // A copy, which the compiler knows that no store can change.
  const Axis axis = problem.axes[axisIndex];
  bool forward = direction == Direction::Forward;
  map.sources = forward ? axis.input : axis.output;
  map.targets = forward ? axis.output : axis.input;
  POOLRT_TRY(links.allocate(map.targets));
  map.links = links.data();

  int64_t scale = labelScale(problem, axisIndex, labels);
  auto labelOf = [&](int64_t output, int64_t tap, int64_t input) {
    if (labels == Labels::Weight)
      return output;
    return (labels == Labels::Tap ? tap : input) * scale;
  };

  // Backward, the next window on the same input comes when the strides add up
  // to a whole number of dilations.
  int64_t stride = axis.window.stride, dilation = axis.window.dilation;
  int64_t common = std::gcd(stride, dilation);
  map.isOrdered = dilation == 1;
  map.step = forward ? dilation : dilation / common;
  map.labelStep = forward ? labelOf(0, 1, dilation)
                          : labelOf(map.step, -stride / common, 0);

  Links *table = links.data();
  std::fill_n(table, map.targets, Links{});
  int32_t maxCount = 1;
  auto link = [&](int64_t target, int64_t source, int64_t count,
                  int64_t label) {
    Links &own = table[target];
    if (own.count == 0)
      own = {int32_t(source), 0, int32_t(label), 0};
    own.count += int32_t(count);
    maxCount = std::max(maxCount, own.count);
  };
  for (int64_t output = 0; output < axis.output; ++output) {
    Range taps = axis.taps(output, {0, axis.input});
    int64_t input = axis.extent(output).begin + taps.begin * dilation;
    if (!forward)
      for (int64_t tap = taps.begin; tap < taps.end; ++tap, input += dilation)
        link(input, output, 1, labelOf(output, tap, input));
    else if (taps.size() > 0)
      link(output, input, taps.size(), labelOf(output, taps.begin, input));
  }
  map.maxCount = maxCount;
  // Steps that are never taken may be large enough to overflow an offset.
  if (map.maxCount == 1)
    map.step = map.labelStep = 0;

  Range alike{INT64_MAX, 0};
  if (labels == Labels::Weight) {
    POOLRT_TRY(weights.allocate(axis.output));
    map.weights = weights.data();
    for (int64_t output = 0; output < axis.output; ++output) {
      int64_t factor = divisorFactor(problem, axisIndex, output);
      weights[output] = factor == 0 ? 0 : 1 / float(factor);
    }
    alike = evenlyWeighted(map.weights, axis.output);
  }
  choosePeriod(axis, forward, map);
  if (labels == Labels::Plane && !forward)
    map.labelShift = map.period * scale;
  findRuns(links.data(), map, alike);
  return POOLRT_OK;
}
