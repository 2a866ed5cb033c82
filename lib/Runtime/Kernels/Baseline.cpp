//===- Baseline.cpp - Kernels on 128-bit vectors: SSE2 or NEON ------------===//

#include "RunTile.h"

void poolir::rt::runTileBaseline(const Plan &plan, const Source &source,
                                 const Target &target, const Tile &tile,
                                 const Scratch &scratch) {
  TileRunner<kLeastLanes>(plan, tile, scratch).run(source, target);
}
