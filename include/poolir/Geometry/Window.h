//===- Window.h - Window arithmetic for one axis ----------------*- C++ -*-===//
//
// Rules G1 to G6 of docs/spec.md. The formulas are templates over the integer
// type, so the verifier and the runtime evaluate them on int64_t while the
// lowerings evaluate the very same ones on values that build IR. Such a type
// needs +, -, *, and floorDiv, minOf and maxOf found by argument lookup.
//
//===----------------------------------------------------------------------===//

#ifndef POOLIR_GEOMETRY_WINDOW_H
#define POOLIR_GEOMETRY_WINDOW_H

#include <algorithm>
#include <cstdint>

namespace poolir {

/// The largest kernel size, stride, dilation or pad.
constexpr int64_t kMaxWindowParameter = int64_t(1) << 24;
/// The largest spatial size, window span and number of taps in a window; also
/// the largest plane that indices or adaptive windows may address.
constexpr int64_t kMaxExtent = int64_t(1) << 30;

/// Divides by a positive `divisor`, rounding towards negative infinity.
constexpr int64_t floorDiv(int64_t value, int64_t divisor) {
  return value / divisor - (value % divisor < 0 ? 1 : 0);
}
constexpr int64_t minOf(int64_t a, int64_t b) { return std::min(a, b); }
constexpr int64_t maxOf(int64_t a, int64_t b) { return std::max(a, b); }

template <typename Int, typename Divisor>
Int ceilDiv(const Int &value, const Divisor &divisor) {
  return floorDiv(value + divisor - 1, divisor);
}

template <typename Int>
Int clampTo(const Int &value, const Int &low, const Int &high) {
  return minOf(maxOf(value, low), high);
}

/// The half-open range [begin, end).
template <typename Int>
struct Interval {
  Int begin;
  Int end;

  Int size() const { return end - begin; }
};

/// How the output size follows from the input size (G2 and G4).
enum class SizeRule : uint8_t { Floor, Ceil, CeilKeep, SameUpper, SameLower };

/// A sliding window along one axis. The SAME rules ignore the explicit pads.
struct Window {
  int64_t kernel = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t padBegin = 0;
  int64_t padEnd = 0;
  SizeRule rule = SizeRule::Floor;

  int64_t span() const { return (kernel - 1) * dilation + 1; }
  bool isSame() const {
    return rule == SizeRule::SameUpper || rule == SizeRule::SameLower;
  }

  /// The number of windows; below 1 if none fits.
  template <typename Int>
  Int outputSize(const Int &input) const {
    if (isSame())
      return ceilDiv(input, stride);
    Int slack = input + (padBegin + padEnd - span());
    if (rule == SizeRule::Floor)
      return floorDiv(slack, stride) + 1;
    Int last = ceilDiv(slack, stride);
    if (rule == SizeRule::CeilKeep)
      return last + 1;
    // One window is dropped if the last starts at or beyond the input's end.
    Int startingInside = ceilDiv(input + padBegin, stride);
    return clampTo(startingInside, last, last + 1);
  }

  /// The least input that gives `outputs` windows, if none may overhang. It is
  /// below 1 if the pads alone hold them.
  int64_t leastInput(int64_t outputs) const {
    return (outputs - 1) * stride + (isSame() ? 1 : span() - padBegin - padEnd);
  }

  /// The pad before the input, with SAME resolved.
  template <typename Int>
  Int resolvedPadBegin(const Int &input) const {
    if (!isSame())
      return Int(padBegin);
    int64_t odd = rule == SizeRule::SameLower ? 1 : 0;
    return floorDiv(samePad(input) + odd, int64_t(2));
  }

  /// The pad after the input, with SAME resolved. Overhang is not pad (G3).
  template <typename Int>
  Int resolvedPadEnd(const Int &input) const {
    return isSame() ? samePad(input) - resolvedPadBegin(input) : Int(padEnd);
  }

  /// The taps, numbered from 0, that a window starting at `start` has in
  /// `bounds`. The range may be empty, but is never reversed.
  template <typename Int>
  Interval<Int> tapsWithin(const Int &start,
                           const Interval<Int> &bounds) const {
    auto firstFrom = [&](const Int &position) {
      return clampTo(ceilDiv(position - start, dilation), Int(0), Int(kernel));
    };
    return {firstFrom(bounds.begin), firstFrom(bounds.end)};
  }

  /// The outputs whose taps are all valid, given the resolved first pad.
  template <typename Int>
  Interval<Int> interior(const Int &input, const Int &output,
                         const Int &pad) const {
    Int begin = minOf(ceilDiv(pad, stride), output);
    Int end = floorDiv(input + pad - span(), stride) + 1;
    return {begin, clampTo(end, begin, output)};
  }

  /// The outputs whose span holds `position`, given the resolved first pad.
  template <typename Int>
  Interval<Int> covering(const Int &position, const Int &output,
                         const Int &pad) const {
    Int first = ceilDiv(position + pad - (span() - 1), stride);
    Int end = floorDiv(position + pad, stride) + 1;
    return {clampTo(first, Int(0), output), minOf(end, output)};
  }

private:
  template <typename Int>
  Int samePad(const Int &input) const {
    return maxOf((outputSize(input) - 1) * stride + span() - input, Int(0));
  }
};

/// The inputs of adaptive window `index` (G6). With the sizes swapped, these
/// are the windows that hold input `index`.
template <typename Int>
Interval<Int> adaptiveWindow(const Int &index, const Int &input,
                             const Int &output) {
  return {floorDiv(index * input, output),
          ceilDiv((index + 1) * input, output)};
}

} // namespace poolir

#endif // POOLIR_GEOMETRY_WINDOW_H
