//===- Places.h - The tables of a lookup ------------------------*- C++ -*-===//

#ifndef POOLIR_LIB_RUNTIME_KERNELS_PLACES_H
#define POOLIR_LIB_RUNTIME_KERNELS_PLACES_H

#include "Vector.h"

namespace poolir::rt {
namespace {

/// The high half is a distance in bytes. The low half has a bit for each tap
/// along each axis: a tap sets its own, and a window those that it has outside
/// the tile. If the two share no bit, their sum holds the tap's distance.
using Place = uint64_t;

[[gnu::always_inline]] inline Place distanceOf(int64_t floats) {
  return Place(floats) * sizeof(float) << 32;
}

/// The tap of every key that is out of range. Each window has it outside.
inline constexpr Place kNoTap = Place(1) << kMaxLookupBits;

/// Where the taps and the windows of a tile are. Distances count from the first
/// tap of the first window.
class Places {
public:
  Places(const Problem &problem, const Pass &pass, const Box &sources,
         Place *scratch)
      : axes(problem.axes), pitch(pass.targetGrid.pitch) {
    for (int axis = 0; axis < kAxes; ++axis) {
      windows[axis] = std::exchange(scratch, scratch + sources[axis].size());
      placeWindows(axis, sources[axis], pass.box[axis]);
    }
    placeTaps();
    length = pass.lanes;
    if (length < kLongStretch / 2 && length == pass.sourceGrid.pitch[kAxes - 1])
      placeStretch(pass.sourceGrid, scratch);
  }

  /// By their keys.
  Place taps[kMaxLookupTaps + 1];
  /// A source's place is the sum of one from each axis and one from the
  /// stretch. An axis that lies within the stretch has a single place, 0.
  Place *windows[kAxes] = {};
  int64_t counts[kAxes] = {};
  /// Contiguous sources: the lanes of a pixel and, if those are few, whole
  /// axes. It is null for a single pixel, whose windows are all alike.
  Place *stretch = nullptr;
  int64_t length = 0;

private:
  Place bitOf(int axis, int64_t tap) const {
    while (axis-- > 0)
      tap += axes[axis].window.kernel;
    return Place(1) << tap;
  }

  void placeWindows(int axis, const Range &range, const Range &targets) {
    const Window &window = axes[axis].window;
    Place *places = windows[axis];
    int64_t count = counts[axis] = range.size();
    Place step = distanceOf(window.stride * pitch[axis]);
    for (int64_t i = 0; i < count; ++i)
      places[i] = i * step;
    // Only windows at the ends have taps outside.
    auto markOutside = [&](int64_t i) {
      Range inside =
          window.tapsWithin(axes[axis].extent(range.begin + i).begin, targets);
      places[i] |= (bitOf(axis, window.kernel) - bitOf(axis, inside.end)) |
                   (bitOf(axis, inside.begin) - bitOf(axis, 0));
      return inside.size() < window.kernel;
    };
    int64_t first = 0, last = count - 1;
    while (first <= last && markOutside(first))
      ++first;
    while (last > first && markOutside(last))
      --last;
  }

  void placeTaps() {
    taps[0] = 0;
    int64_t count = 1;
    for (int axis = kAxes - 1; axis >= 0; --axis) {
      const Window &window = axes[axis].window;
      Place bit = bitOf(axis, 0),
            step = distanceOf(window.dilation * pitch[axis]);
      count = repeat(taps, count, window.kernel,
                     [=](int64_t tap) { return (bit << tap) + tap * step; });
    }
    std::fill(taps + count, std::end(taps), kNoTap);
  }

  void placeStretch(const Grid &grid, Place *scratch) {
    stretch = scratch;
    for (int64_t lane = 0; lane < length; ++lane)
      stretch[lane] = kNoTap + distanceOf(lane);
    for (int axis = kAxes - 1;
         axis >= 0 && length < kLongStretch && grid.pitch[axis] == length;
         --axis) {
      const Place *own = windows[axis];
      length = repeat(stretch, length, counts[axis],
                      [=](int64_t i) { return own[i]; });
      windows[axis][0] = 0;
      counts[axis] = 1;
    }
  }

  /// Makes `times` copies of `count` places, and adds `term(i)` to copy i.
  /// Returns their number.
  template <typename Term>
  static int64_t repeat(Place *places, int64_t count, int64_t times,
                        Term term) {
    if (count == 1) {
      Place only = places[0];
      for (int64_t i = 0; i < times; ++i)
        places[i] = only + term(i);
      return times;
    }
    for (int64_t i = times - 1; i >= 0; --i) {
      Place added = term(i);
      for (int64_t j = 0; j < count; ++j)
        places[i * count + j] = places[j] + added;
    }
    return times * count;
  }

  const Axis *axes;
  const int64_t *pitch;
};

} // namespace
} // namespace poolir::rt

#endif // POOLIR_LIB_RUNTIME_KERNELS_PLACES_H
