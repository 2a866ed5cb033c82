//===- Avx2.cpp - Kernels on 256-bit vectors ------------------------------===//
//
// A pragma enables AVX2, and only after the shared headers. With a compiler
// flag, the linker could pick AVX2 copies of their inline functions for all.
//
//===----------------------------------------------------------------------===//

#ifdef __x86_64__

#include "../Tile.h"

#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx2"))),                  \
                             apply_to = function)
#else
#pragma GCC push_options
#pragma GCC target("avx2")
#endif

#include "RunTile.h"

#ifdef __clang__
#pragma clang attribute pop
#else
#pragma GCC pop_options
#endif

void poolir::rt::runTileAvx2(const Plan &plan, const Source &source,
                             const Target &target, const Tile &tile,
                             const Scratch &scratch) {
  TileRunner<8>(plan, tile, scratch).run(source, target);
}

#endif
