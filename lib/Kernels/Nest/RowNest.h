//===- RowNest.h - The loops around a row of results ------------*- C++ -*-===//

#ifndef POOLIR_KERNELS_NEST_ROWNEST_H
#define POOLIR_KERNELS_NEST_ROWNEST_H

#include "Kernels/Nest/Kernel.h"

namespace poolir {

/// From the outside in: tiles of columns, the outer dimensions, the leading
/// axes with the last in groups of the plan's rows, and tiles of channels.
/// Threads that shared a pixel would fetch each other's cache lines.
class RowNest {
public:
  /// `size` is that of the results. Tiles begin at multiples of `granule`.
  RowNest(const Kernel &kernel, Index Axis::*size, int64_t granule = 1);

  Tiling columns, channels;
  /// The iterations of each loop, for tasks to share.
  SmallVector<Index> counts;

  void forEachTile(Task &task, function_ref<void(const Span &)> body) const;
  /// Within a tile, gives the outer coordinates, those of a group's first row,
  /// and the channels.
  void
  forEachRow(Task &task,
             function_ref<void(ArrayRef<Index>, ArrayRef<Index>, const Span &)>
                 body) const;

private:
  const Kernel &kernel;
  Index Axis::*size;
};

/// Runs `body` with the promise that adaptive windows are short, or for a
/// gradient that few hold each element, where a run-time test finds that so.
/// Float sums then need no blocks, and integer sums no wide division, either of
/// which would outweigh a few taps.
void withShortWindows(const Kernel &kernel,
                      function_ref<void(const Kernel &)> body);

} // namespace poolir

#endif // POOLIR_KERNELS_NEST_ROWNEST_H
