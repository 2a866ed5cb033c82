//===- Reference.cpp - Naive gradients to compare with --------------------===//

#include "Reference.h"

#include <algorithm>
#include <cmath>

using namespace poolir::test;

static int64_t roundedDown(int64_t a, int64_t b) {
  return int64_t(std::floor(double(a) / double(b)));
}
static int64_t roundedUp(int64_t a, int64_t b) { return -roundedDown(-a, b); }

/// Returns the output size, and puts SAME pads into `desc`.
static int64_t resolveAxis(poolrt_desc &desc, int axis) {
  if (desc.size_rule == POOLRT_ADAPTIVE)
    return desc.output[axis];
  int64_t input = desc.input[axis], stride = desc.strides[axis];
  int64_t span = (desc.kernel[axis] - 1) * desc.dilations[axis] + 1;
  int64_t &begin = desc.pad_begin[axis], &end = desc.pad_end[axis];
  int64_t slack = input + begin + end - span;
  if (desc.size_rule == POOLRT_FLOOR)
    return roundedDown(slack, stride) + 1;
  int64_t last = roundedUp(slack, stride);
  if (desc.size_rule == POOLRT_CEIL_KEEP)
    return last + 1;
  if (desc.size_rule == POOLRT_CEIL)
    return last * stride - begin >= input ? last : last + 1;
  int64_t output = roundedUp(input, stride);
  int64_t pad = std::max<int64_t>(0, (output - 1) * stride + span - input);
  begin = desc.size_rule == POOLRT_SAME_UPPER ? pad / 2 : pad - pad / 2;
  end = pad - begin;
  return output;
}

Reference::Reference(const poolrt_desc &given) : desc(given) {
  const int64_t inners[] = {desc.channels, 1, desc.block};
  inner = inners[desc.layout];
  outer = desc.batch * roundedUp(desc.channels, inner);
  for (int axis = 0; axis < desc.rank; ++axis) {
    outputs[axis] = resolveAxis(desc, axis);
    inputPlane *= desc.input[axis];
    outputPlane *= outputs[axis];
  }
  if (desc.divisor_mode == POOLRT_DIVISOR_DEFAULT) {
    desc.divisor_mode =
        desc.kind == POOLRT_LP ? POOLRT_DIVISOR_FIXED : POOLRT_DIVISOR_VALID;
    desc.divisor = 1;
  }
}

Reference::Window Reference::windowOf(int64_t element) const {
  // Until the end, a tap holds its place in the plane and its number.
  std::vector<Tap> taps{{0, 0}};
  int64_t padded = 1, all = 1, later = outputPlane;
  for (int axis = 0; axis < desc.rank; ++axis) {
    later /= outputs[axis];
    int64_t output = element / inner / later % outputs[axis];
    int64_t input = desc.input[axis];
    int64_t start = output * desc.strides[axis] - desc.pad_begin[axis];
    int64_t kernel = desc.kernel[axis], dilation = desc.dilations[axis];
    if (desc.size_rule == POOLRT_ADAPTIVE) {
      start = output * input / outputs[axis];
      kernel = roundedUp((output + 1) * input, outputs[axis]) - start;
      dilation = 1;
    }
    std::vector<Tap> longer;
    for (const Tap &tap : taps)
      for (int64_t j = 0, at = start; j < kernel; ++j, at += dilation)
        if (at >= 0 && at < input)
          longer.push_back({tap.element * input + at, tap.index * kernel + j});
    taps.swap(longer);
    int64_t unhung = 0;
    for (int64_t j = 0; j < kernel; ++j)
      unhung += start + j * dilation < input + desc.pad_end[axis] ? 1 : 0;
    padded *= unhung;
    all *= kernel;
  }
  int64_t plane = element / inner / outputPlane;
  for (Tap &tap : taps) {
    int64_t flat = (plane * inputPlane + tap.element) * inner + element % inner;
    const int64_t encodings[] = {tap.element, flat, tap.index};
    tap = {flat, encodings[desc.index_encoding]};
  }
  const int64_t divisors[] = {0, int64_t(taps.size()), padded, all,
                              desc.divisor};
  return {taps, double(divisors[desc.divisor_mode])};
}

std::vector<int64_t> Reference::indices(const std::vector<float> &x) const {
  auto beats = [&](float value, float best) {
    if (std::isnan(value))
      return desc.nan_mode == POOLRT_NAN_PROPAGATE;
    if (std::isnan(best))
      return desc.nan_mode == POOLRT_NAN_IGNORE;
    return desc.kind == POOLRT_MAX ? value > best : value < best;
  };
  std::vector<int64_t> found;
  for (int64_t element = 0; element < outputElements(); ++element) {
    Tap best{-1, -1};
    for (const Tap &tap : windowOf(element).valid)
      if (best.element < 0 || beats(x[tap.element], x[best.element]))
        best = tap;
    found.push_back(best.index);
  }
  return found;
}

static void add(Reference::Element &element, double term) {
  element.value += term;
  element.magnitude += std::abs(term);
}

std::vector<Reference::Element>
Reference::route(const std::vector<float> &dy,
                 const std::vector<int64_t> &indices) const {
  std::vector<Element> dx(inputElements());
  for (int64_t element = 0; element < outputElements(); ++element)
    for (const Tap &tap : windowOf(element).valid)
      if (tap.index == indices[element])
        add(dx[tap.element], dy[element]);
  return dx;
}

std::vector<Reference::Element>
Reference::spread(const std::vector<float> &dy,
                  const std::vector<float> &x) const {
  std::vector<Element> dx(inputElements());
  for (int64_t element = 0; element < outputElements(); ++element) {
    auto [taps, divisor] = windowOf(element);
    if (desc.kind == POOLRT_AVG) {
      for (const Tap &tap : taps)
        add(dx[tap.element], dy[element] / divisor);
      continue;
    }
    double sum = 0;
    for (const Tap &tap : taps)
      sum += std::pow(std::abs(x[tap.element]), desc.p);
    double y = std::pow(sum / divisor, 1 / desc.p);
    for (const Tap &tap : taps)
      if (double value = x[tap.element]; value != 0 && y != 0) {
        double slope = std::pow(std::abs(value) / y, desc.p - 1) / divisor;
        add(dx[tap.element], dy[element] * std::copysign(slope, value));
      }
  }
  return dx;
}
