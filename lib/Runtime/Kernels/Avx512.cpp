//===- Avx512.cpp - Kernels on 512-bit vectors ----------------------------===//
//
// Avx2.cpp says why a pragma enables the instructions.
//
//===----------------------------------------------------------------------===//

#ifdef __x86_64__

#include "../Tile.h"

#include <immintrin.h>

#ifdef __clang__
#pragma clang attribute push(                                                  \
    __attribute__((target("avx512f,avx512bw,avx512dq,avx512vl"))),             \
    apply_to = function)
#else
#pragma GCC push_options
#pragma GCC target("avx512f,avx512bw,avx512dq,avx512vl")
#endif

#include "Avx512.h"
#include "RunTile.h"

#ifdef __clang__
#pragma clang attribute pop
#else
#pragma GCC pop_options
#endif

void poolir::rt::runTileAvx512(const Plan &plan, const Source &source,
                               const Target &target, const Tile &tile,
                               const Scratch &scratch) {
  TileRunner<kWidestLanes>(plan, tile, scratch).run(source, target);
  if (plan.streams)
    _mm_sfence();
}

#endif
