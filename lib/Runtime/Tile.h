//===- Tile.h - The contract between planning and kernels -------*- C++ -*-===//

#ifndef POOLIR_LIB_RUNTIME_TILE_H
#define POOLIR_LIB_RUNTIME_TILE_H

#include "Plan.h"

#include <array>
#include <cstring>
#include <type_traits>
#include <utility>

namespace poolir::rt {

/// Values, and keys in the same arrangement. Either may be absent.
struct Source {
  const float *values = nullptr;
  const void *keys = nullptr;
  int64_t keyBytes = sizeof(int32_t);
};
struct Target {
  float *values = nullptr;
  int32_t *keys = nullptr;
};

using Box = std::array<Range, kAxes>;

/// The targets that one kernel call writes, each exactly once.
struct Tile {
  Range outer;
  Range inner;
  Box box;
};

/// A source, with the product of its weights or the sum of its other labels.
struct Link {
  int64_t offset;
  float weight;
  int32_t key;
};

/// Arrays that a scatter needs, each a source row of the tile and a vector
/// long.
constexpr int kScatterArrays = 6;

/// A lookup's stretch of sources takes in whole axes until it is this long.
constexpr int64_t kLongStretch = 48;

/// One thread's working memory.
struct Scratch {
  Target stages[2];
  Link *links = nullptr;
  int32_t *scatter = nullptr;
  uint64_t *places = nullptr;
};

using TileKernel = void(const Plan &, const Source &, const Target &,
                        const Tile &, const Scratch &);
TileKernel runTileBaseline, runTileAvx2, runTileAvx512;

} // namespace poolir::rt

#endif // POOLIR_LIB_RUNTIME_TILE_H
