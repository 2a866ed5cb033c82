//===- Sweep.h - A tiled, threaded reduction over whole tensors -*- C++ -*-===//

#ifndef POOLIR_LIB_RUNTIME_SWEEP_H
#define POOLIR_LIB_RUNTIME_SWEEP_H

#include "Tile.h"

#include <atomic>

namespace poolir::rt {

/// The work worth giving to a thread, unless the descriptor says otherwise.
inline int64_t taskBytes(const Problem &problem) {
  constexpr int64_t kFitsLevel2Cache = int64_t(128) << 10;
  return problem.desc.task_bytes ? problem.desc.task_bytes : kFitsLevel2Cache;
}

class Sweep {
public:
  /// Plans and allocates, so that `run` cannot fail.
  poolrt_status prepare(const Problem &problem, Direction direction,
                        Reduction reduction, Labels labels);
  void run(const Source &source, const Target &target);

private:
  /// An extent cut into pieces, of which the last takes what is left over.
  struct Split {
    int64_t total = 0;
    int64_t size = 0;
    int64_t pieces = 0;

    Split() = default;
    Split(int64_t total, int64_t size, int64_t leastPiece = 1);
    Range piece(int64_t index) const {
      return {index * size, index + 1 == pieces ? total : (index + 1) * size};
    }
    int64_t largest() const { return maxOf(size, piece(pieces - 1).size()); }
  };

  struct alignas(64) Slot {
    std::atomic<bool> taken{false};
    Scratch scratch;
  };

  void chooseTiles();
  poolrt_status allocateScratch();
  Tile tileAt(int64_t index) const;

  Plan plan;
  AxisTables tables[kAxes];
  Split outer, inner, spatial[kAxes];
  int64_t tiles = 0;

  int64_t slotCount = 0;
  Buffer<Slot> slots;
  Buffer<int32_t> words;
  Buffer<Link> links;
  Buffer<uint64_t> places;
};

} // namespace poolir::rt

#endif // POOLIR_LIB_RUNTIME_SWEEP_H
