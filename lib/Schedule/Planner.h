//===- Planner.h - A plan in the making -------------------------*- C++ -*-===//
//
// The rules of each direction are in PlanForward.cpp and PlanBackward.cpp.
// Their thresholds are where two ways of computing took the same time, on
// random layers and on the cliff finder's problems (docs/benchmarks.md).
//
//===----------------------------------------------------------------------===//

#ifndef POOLIR_SCHEDULE_PLANNER_H
#define POOLIR_SCHEDULE_PLANNER_H

#include "Analysis/Applicability.h"
#include "Schedule/Schedule.h"
#include "Transforms/Transforms.h"

namespace poolir {

/// The rows, or the vectors of one row, that share the overhead of a step.
constexpr int64_t kUsualGroup = 4;

/// Windows that overlap this much cost several times a transposition of their
/// planes, if they have indices or must shuffle bytes.
constexpr int64_t kHeavyOverlap = 5;

/// The size of a lane: the accumulator's, or an index's if that is larger.
int64_t bytesPerLane(const Problem &problem);

/// Whether the root is most of the work: it is no square root, or is rounded to
/// an integer, and the results are not few.
bool hasCostlyResults(const Problem &problem);

/// Whether `strategy` writes out the taps of sliding windows.
inline bool slides(const Problem &problem, Strategy strategy) {
  return !problem.spec.isAdaptive() &&
         llvm::is_contained(
             {Strategy::Direct, Strategy::Buffered, Strategy::Registers},
             strategy);
}

/// Of the powers of two up to `most`, the largest whose groups cover `size`
/// with little work done twice.
int64_t groupFor(int64_t size, int64_t most);

/// A group near `usual` in size that covers `size` with the least work.
int64_t evenGroup(int64_t size, int64_t usual);

/// The plan's fields, and the facts that the rules of both directions use.
struct Planner {
  Planner(const Scheduler &scheduler, const Problem &problem);

  /// Takes the first strategy that applies: the forced one, those `preferred`,
  /// or else `window`.
  void choose(llvm::ArrayRef<Strategy> preferred);
  /// Tiles rows of `size` windows so that a tile fits the row buffer: n windows
  /// take (n - 1) * `stride` + `span` columns, at `bytes` a column and channel.
  void tileForBuffer(int64_t size, int64_t span, int64_t stride, int64_t bytes);
  /// Splits only rows so long that threads should share them.
  void tileLongRows();
  Plan finish() const;

  /// How many windows hold one input along `axis`, if they can share its work.
  int64_t overlap(unsigned axis) const;
  /// How often each input is read along `axis`, on average.
  int64_t rereads(unsigned axis) const;
  /// Whether the window is dilated on any axis.
  bool isDilated() const;
  /// Operands that together reach this size do not stay in the last cache,
  /// which also holds the neighbouring layers' and the other cores' data.
  int64_t uncachedBytes() const { return machine.caches.lastBytes / 8 * 3; }
  bool isUncached() const;
  /// Whether results should go past the caches, if whole lines can.
  bool canStream() const;
  /// The same, for pixels that the lanes run along.
  bool canStreamPixels() const {
    return canStream() && problem.inner > 0 && problem.inner % width == 0;
  }
  /// The same, for packed rows of `size` columns.
  bool canStreamRows(int64_t size) const;
  /// The channels, or a guess at them.
  int64_t likelyInner() const;
  /// The lanes that each element takes if a pixel, for all that it is small,
  /// has vectors of its own. A scan would pack such pixels.
  double lanesPerElement() const;
  /// Up to `most` vectors of channels in a step, if they fill that many.
  int64_t channelUnroll(int64_t most) const;

  const Scheduler &scheduler;
  const Machine &machine;
  const Problem &problem;
  /// The number of the last spatial axis, along which the columns run.
  const unsigned last;
  const int64_t laneBytes, width;
  /// The room for a row buffer in the first cache.
  const int64_t scratchBytes;
  /// Whether a vector should span several pixels.
  const bool packs;
  /// Whether `choose` may take the scan strategy.
  bool mayScan = true;

  /// The plan's vectors have so many times `width` lanes.
  int64_t stretch = 1;

  // PoolBase.td describes these.
  Strategy strategy = Strategy::Window;
  LaneAxis lanes = LaneAxis::Channels;
  int64_t unroll = 1, rows = 1, columns = 1, taps = 1, phases = 1;
  int64_t rowTile = 0, columnTile = 0, channelTile = 0, partTaps = 0;
  int64_t prefetch = 0, planes = 0, run = 1;
  int64_t taskBytes = scheduler.taskBytes;
  bool streaming = false, optimistic = false;
  bool widened = false, merged = false, sparse = false, lineFirst = false;
};

void planForward(Planner &planner);
/// Plans a gradient or an unpooling.
void planBackward(Planner &planner);
/// Whether an average's gradient on short rows of known length adds at most 3x3
/// shares for an element. The direct strategy has vectors in their borders too.
bool hasFewKnownShares(const Planner &planner);

/// Whether a packed row with indices should read its taps again, so that ties
/// come in order. Others are dear where a mask takes a vector register.
bool wantsOrderedTies(const Planner &planner);

/// Whether windows overlap so much along `axis` that a scan beats reading their
/// taps.
bool isWide(const Planner &planner, unsigned axis);
/// Whether that holds of some axis, and the padding does not outweigh it.
bool wantsScan(const Planner &planner);
void planScan(Planner &planner);

/// Whether some plan can keep the rows in vectors of `width` lanes.
bool allowsRegisters(const Problem &problem, int64_t width);
/// Whether that beats the other strategies, and transposing planes.
bool wantsRegisters(const Planner &planner);
void planRegisters(Planner &planner);

/// How many planes to transpose into channels at a time.
int64_t planesAtOnce(const Planner &planner);
/// The sizes for which transposing planes into channels pays, if there are any.
std::optional<SizeBounds> boundsForPlanes(const Planner &planner);

} // namespace poolir

#endif // POOLIR_SCHEDULE_PLANNER_H
