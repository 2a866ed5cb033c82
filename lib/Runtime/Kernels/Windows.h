//===- Windows.h - The sources of a gradient along the rows -----*- C++ -*-===//
//
// The windows around a tile are copied between margins of zeros, which stand
// for those that do not exist. A border then needs no code of its own.
//
//===----------------------------------------------------------------------===//

#ifndef POOLIR_LIB_RUNTIME_KERNELS_WINDOWS_H
#define POOLIR_LIB_RUNTIME_KERNELS_WINDOWS_H

#include "Vector.h"

namespace poolir::rt {
namespace {

/// The windows around a tile: with keys of one or four bytes, or else with
/// their weights applied. A whole vector can be read at each.
struct Windows {
  Source source;
  /// Where those of the first plane are, and how far on those of the next.
  Grid grid;
  int64_t planePitch;
};

/// Calls `copy(offset, read, write)` for vectors that cover `count` elements.
/// `read` loads one from a pointer, and `write` stores its floats.
template <int N, typename Copy>
[[gnu::always_inline]] inline void forEachVector(int64_t count, Copy copy) {
  auto read = [](const auto *from) { return load<N>(from); };
  auto write = [](float *to, Floats<N> vector) { store(to, vector); };
  int64_t before = uint64_t(count - 1) / N * N;
#pragma GCC unroll 1
  for (int64_t i = 0; i < before; i += N)
    copy(i, read, write);
  if constexpr (kIsWidest<N>)
    copy(
        before,
        [&](const auto *from) { return loadFirst(from, count - before); },
        [&](float *to, Floats<N> vector) {
          storeFirst(to, vector, count - before);
        });
  else
    copy(count - N, read, write);
}

/// Copies the windows in `box` to `stage`, which `layout` describes. They have
/// weights if `Key` is float. Keys may be written past a row's end.
template <int N, typename Key>
[[gnu::noinline]] void
copyWindows(const Plan &plan, const Pass &pass, const Key *keys, int64_t planes,
            const Box box, const Target stage, const Windows layout) {
  int64_t first = box[2].begin, count = box[2].size();
  if constexpr (N > 1 && !kIsWidest<N>)
    if (count < N)
      return copyWindows<(N > 4 ? N / 2 : 1)>(plan, pass, keys, planes, box,
                                              stage, layout);
  constexpr bool kWeighted = std::is_same_v<Key, float>;
  // Copies, which the compiler knows that no store can change.
  const float *values = pass.source.values, *depths = pass.maps[0].weights,
              *heights = pass.maps[1].weights, *widths = pass.maps[2].weights;
  const Grid grid = pass.sourceGrid;
  const int64_t planePitch = plan.problem->outputPlane();
  auto copyRow = [&](int64_t from, int64_t to,
                     float weight) __attribute__((always_inline)) {
    forEachVector<N>(count, [&](int64_t i, auto read,
                                auto write) __attribute__((always_inline)) {
      Floats<N> value = read(values + from + i);
      if constexpr (kWeighted) {
        value = value * read(widths + first + i) * weight;
      } else if constexpr (sizeof(Key) == 1) {
        store(reinterpret_cast<Key *>(stage.keys) + to + i,
              read(keys + from + i));
      } else {
        auto wide = read(keys + from + i);
        store(stage.keys + to + i,
              loadKeys<N>(reinterpret_cast<const Key *>(&wide)));
      }
      write(stage.values + to + i, value);
    });
  };
  for (int64_t plane = 0; plane < planes; ++plane)
    for (int64_t d = box[0].begin; d < box[0].end; ++d)
      for (int64_t h = box[1].begin; h < box[1].end; ++h)
        copyRow(plane * planePitch + grid.at(d, h, first),
                plane * layout.planePitch + layout.grid.at(d, h, first),
                kWeighted ? depths[d] * heights[h] : 1);
}

/// `pass` is that of the first of `planes` planes. Windows that are already as
/// they should be stay where they are.
template <int Lanes>
Windows windowsOf(const Plan &plan, const Pass &pass, int64_t planes,
                  const Target &stage) {
  const Problem &problem = *plan.problem;
  Box around, existing;
  bool hasMargins = false, exists = true;
  for (int axis = 0; axis < kAxes; ++axis) {
    around[axis] = windowsAround(problem.axes[axis].window, pass.box[axis]);
    existing[axis] = {maxOf(around[axis].begin, 0),
                      minOf(around[axis].end, problem.axes[axis].output)};
    hasMargins |= existing[axis].size() != around[axis].size();
    exists &= existing[axis].size() > 0;
  }
  bool hasKeys = plan.reduction == Reduction::Route;
  int64_t keyBytes = minOf(pass.source.keyBytes, int64_t(sizeof(int32_t)));
  if (hasKeys && keyBytes == pass.source.keyBytes && exists && !hasMargins) {
    int64_t end =
        (planes - 1) * problem.outputPlane() +
        pass.sourceGrid.at(around[0].end - 1, around[1].end - 1, around[2].end);
    if (end + Lanes <= problem.outputElements())
      return {pass.source, pass.sourceGrid, problem.outputPlane()};
  }

  Grid grid = Grid::dense(around, 1);
  Windows windows{{stage.values, stage.keys, keyBytes},
                  grid,
                  around[0].size() * grid.pitch[0]};
  int64_t size = planes * windows.planePitch + Lanes;
  std::memset(stage.values, 0, size * sizeof(float));
  if (hasKeys)
    std::memset(stage.keys, 0, size * keyBytes);
  auto copy = [&](const auto *keys) {
    copyWindows<Lanes>(plan, pass, keys, planes, existing, stage, windows);
  };
  if (exists && hasKeys)
    withKeys(pass.source, copy);
  else if (exists)
    copy(static_cast<const float *>(nullptr));
  return windows;
}

} // namespace
} // namespace poolir::rt

#endif // POOLIR_LIB_RUNTIME_KERNELS_WINDOWS_H
