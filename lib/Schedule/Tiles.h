//===- Tiles.h - The fields of a plan that follow from sizes ----*- C++ -*-===//
//
// The search chooses the shape of a kernel's step. Its tiles, parts, prefetches
// and streaming stores are not searched: they are formulas of the caches.
//
//===----------------------------------------------------------------------===//

#ifndef POOLIR_SCHEDULE_TILES_H
#define POOLIR_SCHEDULE_TILES_H

#include "Analysis/Problem.h"
#include "Schedule/Machine.h"

namespace poolir {

/// A window with several `taps` in a step has this many vectors of channels in
/// a tile, for each of its `unroll`.
constexpr int64_t kVectorsPerUnroll = 4;

/// The size of a lane: the accumulator's, or an index's if that is larger.
int64_t bytesPerLane(const Problem &problem);

/// The channels, or if they are dynamic, a guess of many vectors of `width`.
int64_t likelyInner(const Problem &problem, int64_t width);

/// Whether the results are so large that they should go past the caches.
bool outgrowsCaches(const Problem &problem, const Machine &machine);

/// `plan` with those fields set. `problem` is the one that its kernel solves,
/// after any transposition of planes.
Plan withTiles(Plan plan, const Problem &problem, const Machine &machine);

} // namespace poolir

#endif // POOLIR_SCHEDULE_TILES_H
