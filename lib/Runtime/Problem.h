//===- Problem.h - A checked descriptor -------------------------*- C++ -*-===//

#ifndef POOLIR_LIB_RUNTIME_PROBLEM_H
#define POOLIR_LIB_RUNTIME_PROBLEM_H

#include "poolir/Geometry/Window.h"
#include "poolir/Runtime/poolrt.h"

namespace poolir::rt {

/// A 2-D problem gets a leading axis of size 1.
constexpr int kAxes = 3;

using Range = Interval<int64_t>;

struct Axis {
  int64_t input = 1;
  int64_t output = 1;
  bool adaptive = false;
  /// Its `padBegin` and `padEnd` are the resolved ones.
  Window window;

  /// The positions from the first tap of window `index` to its last.
  Range extent(int64_t index) const {
    if (adaptive)
      return adaptiveWindow(index, input, output);
    int64_t start = index * window.stride - window.padBegin;
    return {start, start + window.span()};
  }

  /// The numbers of the taps that window `index` has in `bounds`, which must
  /// include the input.
  Range taps(int64_t index, const Range &bounds) const {
    Range all = extent(index);
    if (adaptive)
      return {0, all.size()};
    // Most windows lie inside, which takes no division to see.
    if (all.begin >= bounds.begin && all.end <= bounds.end)
      return {0, window.kernel};
    return window.tapsWithin(all.begin, bounds);
  }
};

/// Every layout is outer x spatial axes x inner.
struct Problem {
  poolrt_desc desc{};
  int64_t outer = 0;
  int64_t inner = 0;
  Axis axes[kAxes];

  int64_t inputPlane() const {
    return axes[0].input * axes[1].input * axes[2].input;
  }
  int64_t outputPlane() const {
    return axes[0].output * axes[1].output * axes[2].output;
  }
  int64_t inputElements() const { return outer * inner * inputPlane(); }
  int64_t outputElements() const { return outer * inner * outputPlane(); }
  int64_t windowTaps() const {
    return axes[0].window.kernel * axes[1].window.kernel *
           axes[2].window.kernel;
  }
  bool isAdaptive() const { return desc.size_rule == POOLRT_ADAPTIVE; }
  bool selectsTap() const {
    return desc.kind == POOLRT_MAX || desc.kind == POOLRT_MIN;
  }
};

/// Checks everything but the description of the indices.
poolrt_status readDescriptor(const poolrt_desc *desc, Problem &problem);

poolrt_status checkIndexFormat(const Problem &problem);

} // namespace poolir::rt

#endif // POOLIR_LIB_RUNTIME_PROBLEM_H
