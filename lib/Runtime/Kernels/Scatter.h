//===- Scatter.h - Routing by following keys --------------------*- C++ -*-===//
//
// With large windows it is cheaper to add each value where its key points than
// to compare every key that might point there. Keys are decoded in vectors, a
// row at a time. One that points outside its window or the tile is clamped into
// the tile and its value replaced by 0 (I3). Sums have the order, and so the
// bits, of the Route reduction.
//
//===----------------------------------------------------------------------===//

#ifndef POOLIR_LIB_RUNTIME_KERNELS_SCATTER_H
#define POOLIR_LIB_RUNTIME_KERNELS_SCATTER_H

#include "Vector.h"

namespace poolir::rt {
namespace {

/// Divides numbers below 2^30 by multiplying.
class Divider {
public:
  explicit Divider(int64_t divisor) : divisor(uint32_t(divisor)) {
    while (int64_t(1) << (shift - 30) < divisor)
      ++shift;
    multiplier = uint32_t(ceilDiv(int64_t(1) << shift, divisor));
  }

  /// Returns the quotients and leaves the remainders.
  template <int N>
  Vector<uint32_t, N> divide(Vector<uint32_t, N> &numbers) const {
    using Pairs = Vector<uint64_t, N / 2>;
    Pairs even = (Pairs(numbers) & UINT32_MAX) * multiplier >> shift;
    Pairs odd = (Pairs(numbers) >> 32) * multiplier >> shift;
    auto quotients = Vector<uint32_t, N>(even | odd << 32);
    numbers -= quotients * divisor;
    return quotients;
  }

private:
  uint32_t divisor;
  uint32_t multiplier = 0;
  uint64_t shift = 30;
};

template <int Lanes>
class Scatter {
public:
  Scatter(const Plan &plan, const Pass &pass, const Box &sources,
          int32_t *scratch)
      : axes(plan.problem->axes), byTap(plan.labels == Labels::Tap),
        box(pass.box), sources(sources), count(sources[2].size() * pass.lanes),
        slices(radix(1) * radix(2)), lines(radix(2)) {
    int32_t **arrays[kScatterArrays] = {&origins,  &lows,    &highs,
                                        &channels, &offsets, &values};
    std::memset(scratch, 0, kScatterArrays * (count + Lanes) * sizeof *scratch);
    for (int32_t **array : arrays)
      *array = std::exchange(scratch, scratch + count + Lanes);
    int64_t i = 0;
    for (int64_t w = sources[2].begin; w < sources[2].end; ++w) {
      Reach<int32_t> reach = reachOf(2, w);
      for (int32_t channel = 0; channel < pass.lanes; ++channel, ++i) {
        origins[i] = reach.origin;
        lows[i] = reach.low;
        highs[i] = reach.high;
        channels[i] = channel;
      }
    }
  }

  [[gnu::noinline]] void run(const Pass &pass) const {
    auto zero = [&](int64_t at, int64_t, int64_t size) {
      std::memset(pass.target.values + at, 0, size * sizeof(float));
    };
    forEachStretch(pass.targetGrid, box, pass.lanes, zero);
    float *corner =
        pass.target.values +
        pass.targetGrid.at(box[0].begin, box[1].begin, box[2].begin);
    for (int64_t d = sources[0].begin; d < sources[0].end; ++d)
      for (int64_t h = sources[1].begin; h < sources[1].end; ++h) {
        withKeys(pass.source, [&](const auto *keys) {
          if (radix(0) == 1)
            decodeRow<false>(pass, keys, d, h);
          else
            decodeRow<true>(pass, keys, d, h);
        });
        const int32_t *places = offsets, *bits = values;
#pragma GCC unroll 4
        for (int64_t i = 0, end = count; i < end; ++i)
          corner[places[i]] += Floats<1>(load<1>(bits + i))[0];
      }
  }

private:
  using Digits = Vector<uint32_t, Lanes>;

  /// Along one axis, counted from the tile's corner: where a key's digit 0
  /// points, and the positions that the window may reach.
  template <typename T>
  struct Reach {
    T origin, low, high;
  };

  int64_t radix(int axis) const {
    return byTap ? axes[axis].window.kernel : axes[axis].input;
  }

  Reach<int32_t> reachOf(int axis, int64_t output) const {
    Range extent = axes[axis].extent(output), own = box[axis];
    int64_t low = maxOf(extent.begin, own.begin),
            high = minOf(extent.end, own.end) - 1;
    return {int32_t((byTap ? extent.begin : 0) - own.begin),
            int32_t(low - own.begin), int32_t(high - own.begin)};
  }

  /// Fills `offsets`, which count from the tile's corner, and `values`.
  template <bool HasDepth, typename Key>
  void decodeRow(const Pass &pass, const Key *keys, int64_t d,
                 int64_t h) const {
    // Copies, which the compiler knows that no store can change.
    const Scatter self = *this;
    const Grid grid = pass.targetGrid;
    auto limit = uint32_t(radix(0) * radix(1) * radix(2));
    Reach<int32_t> depth = reachOf(0, d), height = reachOf(1, h);
    uint32_t dilations[kAxes];
    for (int axis = 0; axis < kAxes; ++axis)
      dilations[axis] = uint32_t(axes[axis].window.dilation);
    auto decode = [&](const Key *keysAt, const float *valuesAt,
                      int64_t i) __attribute__((always_inline)) {
      auto key = Digits(loadKeys<Lanes>(keysAt));
      Ints<Lanes> valid = key < limit;
      auto offset = Digits(load<Lanes>(self.channels + i));
      auto advance = [&](int axis, Digits digit, auto reach) {
        auto position = Ints<Lanes>(digit * dilations[axis] +
                                    Digits(Ints<Lanes>{} + reach.origin));
        Ints<Lanes> low = Ints<Lanes>{} + reach.low,
                    high = Ints<Lanes>{} + reach.high;
        Ints<Lanes> clamped = position < low ? low : position;
        clamped = clamped > high ? high : clamped;
        valid &= clamped == position;
        offset += Digits(clamped) * uint32_t(grid.pitch[axis]);
      };
      if constexpr (HasDepth)
        advance(0, self.slices.template divide<Lanes>(key), depth);
      else
        offset += uint32_t(depth.origin * grid.pitch[0]);
      advance(1, self.lines.template divide<Lanes>(key), height);
      advance(2, key,
              Reach<Ints<Lanes>>{load<Lanes>(self.origins + i),
                                 load<Lanes>(self.lows + i),
                                 load<Lanes>(self.highs + i)});
      store(self.offsets + i, offset);
      store(self.values + i, Ints<Lanes>(load<Lanes>(valuesAt)) & valid);
    };
    auto decodeStretch = [&](int64_t at, int64_t done, int64_t size) {
      const Key *keysAt = keys + at;
      const float *valuesAt = pass.source.values + at;
      // Less than a vector is decoded from a copy; the next stretch overwrites
      // the excess.
      Key fewKeys[Lanes] = {};
      float fewValues[Lanes] = {};
      if (size < Lanes) {
        std::copy_n(std::exchange(keysAt, fewKeys), size, fewKeys);
        std::copy_n(std::exchange(valuesAt, fewValues), size, fewValues);
        size = Lanes;
      }
      for (int64_t next = 0; next < size; next += Lanes) {
        int64_t i = minOf(next, size - Lanes);
        decode(keysAt + i, valuesAt + i, done + i);
      }
    };
    Box row{{{d, d + 1}, {h, h + 1}, sources[2]}};
    forEachStretch(pass.sourceGrid, row, pass.lanes, decodeStretch);
  }

  const Axis *axes;
  bool byTap;
  Box box, sources;
  /// The elements in a row of sources, and an array of each thing about them.
  int64_t count;
  int32_t *origins = nullptr, *lows = nullptr, *highs = nullptr,
          *channels = nullptr;
  int32_t *offsets = nullptr, *values = nullptr;
  Divider slices, lines;
};

} // namespace
} // namespace poolir::rt

#endif // POOLIR_LIB_RUNTIME_KERNELS_SCATTER_H
