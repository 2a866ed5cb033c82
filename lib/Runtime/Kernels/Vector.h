//===- Vector.h - Portable vectors ------------------------------*- C++ -*-===//
//
// The headers in this folder are compiled once for each instruction set. All
// that they define has internal linkage, so the copies never mix, and they
// include nothing from elsewhere but Tile.h.
//
//===----------------------------------------------------------------------===//

#ifndef POOLIR_LIB_RUNTIME_KERNELS_VECTOR_H
#define POOLIR_LIB_RUNTIME_KERNELS_VECTOR_H

#include "../Tile.h"

namespace poolir::rt {
namespace {

template <typename T, int N>
struct VectorOf {
  // GCC drops the attribute from an alias declaration.
  // NOLINTNEXTLINE(modernize-use-using)
  typedef T Type __attribute__((vector_size(N * sizeof(T))));
};
template <typename T, int N>
using Vector = typename VectorOf<T, N>::Type;
template <int N>
using Floats = Vector<float, N>;
template <int N>
using Ints = Vector<int32_t, N>;

template <int N, typename T>
[[gnu::always_inline]] inline Vector<T, N> load(const T *from) {
  Vector<T, N> vector;
  std::memcpy(&vector, from, sizeof vector);
  return vector;
}

template <typename T, typename V>
[[gnu::always_inline]] inline void store(T *to, V vector) {
  static_assert(sizeof(T) == sizeof vector[0]);
  std::memcpy(to, &vector, sizeof vector);
}

/// Only AVX-512 has the widest vectors, and Avx512.h defines the next three
/// functions for them.
template <int N>
constexpr bool kIsWidest = N == kWidestLanes;
/// These touch only the first `count` lanes. The others load as zero.
template <typename T>
inline Vector<T, kWidestLanes> loadFirst(const T *from, int64_t count);
template <typename V>
inline void storeFirst(float *to, V vector, int64_t count);
/// Stores one whole cache line past the caches.
template <typename V>
inline void streamLine(float *to, V vector);

/// Keys of any width become int32_t; those that do not fit become negative.
template <int N, typename Key>
[[gnu::always_inline]] inline Ints<N> loadKeys(const Key *from) {
  auto keys = load<N>(from);
  auto low = __builtin_convertvector(keys, Ints<N>);
  if constexpr (sizeof(Key) > sizeof(int32_t))
    return low | (__builtin_convertvector(keys >> 32, Ints<N>) != 0);
  return low;
}

/// GCC 12 converts a vector of bytes lane by lane, but does well on these
/// forms.
template <int N>
[[gnu::always_inline]] inline Ints<N> loadKeys(const uint8_t *from) {
  if constexpr (N == 8) {
    return Ints<N>{from[0], from[1], from[2], from[3],
                   from[4], from[5], from[6], from[7]};
  } else if constexpr (N == 4 && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__) {
    using Bytes = Vector<uint8_t, 16>;
    using Halves = Vector<uint16_t, 8>;
    int32_t word = 0;
    std::memcpy(&word, from, sizeof word);
    auto halves = Halves(__builtin_shufflevector(Bytes(Ints<4>{word}), Bytes{},
                                                 0, 16, 1, 17, 2, 18, 3, 19, 4,
                                                 20, 5, 21, 6, 22, 7, 23));
    return Ints<N>(
        __builtin_shufflevector(halves, Halves{}, 0, 8, 1, 9, 2, 10, 3, 11));
  } else {
    return __builtin_convertvector(load<N>(from), Ints<N>);
  }
}

/// Calls `body` with the keys as a pointer of their own type.
template <typename Body>
void withKeys(const Source &source, Body body) {
  if (source.keyBytes == sizeof(uint8_t))
    body(static_cast<const uint8_t *>(source.keys));
  else if (source.keyBytes == sizeof(int32_t))
    body(static_cast<const int32_t *>(source.keys));
  else
    body(static_cast<const int64_t *>(source.keys));
}

/// Calls `body(first)` for groups of `size` that cover `count`, which is no
/// less. The last group moves back.
template <typename Body>
[[gnu::always_inline]] inline void forEachGroup(int64_t count, int64_t size,
                                                Body body) {
  for (int64_t first = 0; first < count; first += size)
    body(minOf(first, count - size));
}

/// Where the pixels of a box are in an array.
struct Grid {
  int64_t origin = 0; ///< The offset that pixel (0, 0, 0) would have.
  int64_t pitch[kAxes] = {};

  /// Holds just `box`, from offset `start`, with `lanes` elements a pixel.
  static Grid dense(const Box &box, int64_t lanes, int64_t start = 0) {
    Grid grid{start};
    for (int axis = kAxes - 1; axis >= 0; --axis) {
      grid.pitch[axis] = lanes;
      grid.origin -= box[axis].begin * lanes;
      lanes *= box[axis].size();
    }
    return grid;
  }

  int64_t at(int64_t d, int64_t h, int64_t w) const {
    return origin + d * pitch[0] + h * pitch[1] + w * pitch[2];
  }
};

/// Calls `body(offset, done, count)` for each contiguous stretch of `box`,
/// where `done` counts the elements in earlier stretches.
template <typename Body>
void forEachStretch(const Grid &grid, Box box, int64_t lanes, Body body) {
  int64_t count = lanes, done = 0;
  for (int axis = kAxes - 1; axis >= 0 && grid.pitch[axis] == count; --axis) {
    count *= box[axis].size();
    box[axis].end = minOf(box[axis].begin + 1, box[axis].end);
  }
  for (int64_t d = box[0].begin; d < box[0].end; ++d)
    for (int64_t h = box[1].begin; h < box[1].end; ++h)
      for (int64_t w = box[2].begin; w < box[2].end; ++w, done += count)
        body(grid.at(d, h, w), done, count);
}

/// One reduction of a box: `lanes` contiguous elements of each of its pixels.
struct Pass {
  std::array<AxisMap, kAxes> maps;
  Box box;
  int64_t lanes = 0;
  Source source;
  Grid sourceGrid;
  Target target;
  Grid targetGrid;
  /// Whether the widest vectors are whole cache lines, and should be streamed.
  bool streams = false;
};

} // namespace
} // namespace poolir::rt

#endif // POOLIR_LIB_RUNTIME_KERNELS_VECTOR_H
