//===- Lookup.h - Routing by looking up window indices ----------*- C++ -*-===//
//
// Where few lanes are busy, comparing or decoding keys in vectors does not pay.
// This scatter is scalar: a table turns each key into the place of its tap. A
// value whose key names no tap in the tile is added to a spare float (I3). Sums
// have the order, and so the bits, of the Route reduction.
//
//===----------------------------------------------------------------------===//

#ifndef POOLIR_LIB_RUNTIME_KERNELS_LOOKUP_H
#define POOLIR_LIB_RUNTIME_KERNELS_LOOKUP_H

#include "Places.h"

namespace poolir::rt {
namespace {

inline constexpr int kLookupUnroll = 8;

// A cursor moves along a stretch. `aim` chooses between the target of its
// source i and a spare float, and `address` completes that choice.

/// Along the lanes of one pixel.
struct PixelCursor {
  uintptr_t origin, spare;
  Place window;

  uintptr_t aim(Place tap, int /*i*/) const {
    uintptr_t target = origin + (tap >> 32);
    return uint32_t(tap & window) != 0 ? spare : target;
  }
  uintptr_t address(uintptr_t choice, int i) const {
    return choice + i * sizeof(float);
  }
  void advance(int count) { origin += count * sizeof(float); }
};

/// Along sources that have a place each.
struct PlacesCursor {
  uintptr_t origin, spare;
  const Place *windows;

  uintptr_t aim(Place tap, int i) const {
    uintptr_t distance = (tap + windows[i]) >> 32;
    return uint32_t(tap & windows[i]) != 0 ? spare - origin : distance;
  }
  uintptr_t address(uintptr_t choice, int /*i*/) const {
    return origin + choice;
  }
  void advance(int count) { windows += count; }
};

/// Adds `count` values to the taps that their keys name.
template <typename Key, typename Cursor>
[[gnu::always_inline]] inline void
addStretch(const Place *taps, const Key *keys, const float *values,
           int64_t count, Cursor cursor) {
  auto add = [&](auto size) __attribute__((always_inline)) {
    constexpr int N = decltype(size)::value;
    uintptr_t choices[N];
    float shares[N];
    // With all keys read before the first store, an in-order core can overlap
    // them.
#pragma GCC unroll 8
    for (int i = 0; i < N; ++i) {
      choices[i] =
          cursor.aim(taps[std::min<uint32_t>(keys[i], kMaxLookupTaps)], i);
      // Keeps the rest of the address out of the choice: accesses add it free.
      asm("" : "+r"(choices[i]));
      shares[i] = values[i];
    }
#pragma GCC unroll 8
    for (int i = 0; i < N; ++i)
      // NOLINTNEXTLINE(performance-no-int-to-ptr)
      *reinterpret_cast<float *>(cursor.address(choices[i], i)) += shares[i];
    keys += N;
    values += N;
    cursor.advance(N);
  };
  const float *end = values + (count & -kLookupUnroll);
  while (values != end)
    add(std::integral_constant<int, kLookupUnroll>());
  if (count & 4)
    add(std::integral_constant<int, 4>());
  if (count & 2)
    add(std::integral_constant<int, 2>());
  if (count & 1)
    add(std::integral_constant<int, 1>());
}

class Lookup {
public:
  /// `pass` is that of the first of `planes` planes.
  Lookup(const Problem &problem, const Pass &pass, const Box &sources,
         int64_t planes)
      : problem(problem), pass(pass), sources(sources), planes(planes),
        sourcePitch(problem.outputPlane() * problem.inner),
        targetPitch(problem.inputPlane() * problem.inner) {}

  [[gnu::noinline]] void run(Place *scratch) const {
    zeroTargets();
    if (sources[0].size() * sources[1].size() * sources[2].size() == 0)
      return;
    Places places(problem, pass, sources, scratch);
    if (pass.source.keyBytes == sizeof(uint8_t))
      addPlanes(places, static_cast<const uint8_t *>(pass.source.keys));
    else
      addPlanes(places, static_cast<const uint32_t *>(pass.source.keys));
  }

private:
  void zeroTargets() const {
    const Box &box = pass.box;
    Grid grid = pass.targetGrid;
    float *values = pass.target.values;
    auto zero = [=](int64_t at, int64_t, int64_t size) {
      std::memset(values + at, 0, size * sizeof(float));
    };
    if (box[0].size() * box[1].size() * box[2].size() * pass.lanes ==
        targetPitch)
      return zero(grid.origin, 0, planes * targetPitch);
    for (int64_t plane = 0; plane < planes; ++plane, grid.origin += targetPitch)
      forEachStretch(grid, box, pass.lanes, zero);
  }

  template <typename Key>
  void addPlanes(const Places &places, const Key *keys) const {
    float spares[kLookupUnroll] = {};
    auto spare = reinterpret_cast<uintptr_t>(spares);
    if (!places.stretch)
      return addStretches(places, keys,
                          [=](uintptr_t origin, uint32_t outside) {
                            return PixelCursor{origin, spare, outside | kNoTap};
                          });
    // The stretch keeps the other axes' bits until they change, at a border.
    addStretches(
        places, keys,
        [spare, stretch = places.stretch, length = places.length,
         marked = uint32_t(0)](uintptr_t origin, uint32_t outside) mutable {
          if (Place changed = std::exchange(marked, outside) ^ outside)
            std::for_each(stretch, stretch + length,
                          [=](Place &place) { place ^= changed; });
          return PlacesCursor{origin, spare, stretch};
        });
  }

  /// Where distances count from. It may be padding, so it is no pointer.
  uintptr_t firstTap() const {
    auto first = [&](int axis) {
      return problem.axes[axis].extent(sources[axis].begin).begin;
    };
    return reinterpret_cast<uintptr_t>(pass.target.values) +
           pass.targetGrid.at(first(0), first(1), first(2)) * sizeof(float);
  }

  /// `cursorAt` takes the two halves of a stretch's place, the distance as an
  /// address.
  template <typename Key, typename CursorAt>
  [[gnu::noinline]] void addStretches(const Places &places, const Key *keys,
                                      CursorAt cursorAt) const {
    // The innermost loop takes the last axis that has several places.
    int last = kAxes - 1;
    while (last > 0 && places.counts[last] == 1)
      --last;
    int64_t counts[kAxes] = {places.counts[0], places.counts[1]};
    counts[last] = 1;
    Place *const *windows = places.windows;
    const Place *begin = windows[last], *end = begin + places.counts[last];

    Grid grid = pass.sourceGrid;
    grid.origin = grid.at(sources[0].begin, sources[1].begin, sources[2].begin);
    const int64_t step = grid.pitch[last], length = places.length;
    const float *values = pass.source.values;
    uintptr_t origin = firstTap();
    for (int64_t plane = 0; plane < planes; ++plane) {
      for (int64_t d = 0; d < counts[0]; ++d)
        for (int64_t h = 0; h < counts[1]; ++h) {
          Place others = windows[0][d] + windows[1][h] + windows[2][0] - *begin;
          int64_t at = grid.at(d, h, 0);
          for (const Place *own = begin; own != end; ++own, at += step) {
            Place place = others + *own;
            addStretch(places.taps, keys + at, values + at, length,
                       cursorAt(origin + (place >> 32), uint32_t(place)));
          }
        }
      grid.origin += sourcePitch;
      origin += targetPitch * sizeof(float);
    }
  }

  const Problem &problem;
  const Pass &pass;
  const Box &sources;
  int64_t planes, sourcePitch, targetPitch;
};

} // namespace
} // namespace poolir::rt

#endif // POOLIR_LIB_RUNTIME_KERNELS_LOOKUP_H
