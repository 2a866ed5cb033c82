//===- Gather.h - A gradient, seen from the input ---------------*- C++ -*-===//
//
// Each element of the gradient adds up the shares of the windows that hold it.
// With kernel 3 and stride 2, along one axis:
//
//   dx[2q]     = share(window q, tap 0) + share(window q - 1, tap 2)
//   dx[2q + 1] = share(window q, tap 1)
//
// Such a run of `stride` columns is a cell, and every cell has the same
// pattern. The direct strategy computes one column of many cells in a vector,
// and interleaves the vectors. The buffered strategy first adds the shares over
// the leading axes, into a row buffer whose margins are zero. The window
// strategy loops over the windows around each element.
//
//===----------------------------------------------------------------------===//

#ifndef POOLIR_KERNELS_BACKWARD_GATHER_H
#define POOLIR_KERNELS_BACKWARD_GATHER_H

#include "Kernels/Backward/Shares.h"
#include "Kernels/Nest/RowBuffer.h"

namespace poolir {

/// The windows around cell 0, if the first pad is `pad`.
inline Interval<int64_t> windowsOfCell(const Window &window, int64_t pad) {
  return {ceilDiv(pad - window.span() + 1, window.stride),
          ceilDiv(pad, window.stride) + 1};
}

/// Computes the plan's number of rows of the input gradient.
class GatherEmitter {
public:
  GatherEmitter(const Kernel &kernel, const Reduction &reduction,
                const Reduction &sum, ArrayRef<Index> outer,
                ArrayRef<Index> firstRow, const Span &channels,
                const RowBuffer *buffer);

  void emitColumns(const Span &columns) const;

private:
  Bundle addShares(const SharePlace &place, const AxisCovers &last) const;
  void fillBuffer() const;
  void finish(size_t row, const Index &column, const SharePlace &place,
              Value shares) const;
  void forEachPlace(int64_t pixels,
                    function_ref<void(const SharePlace &)> body) const;
  void emitColumn(const Index &column, bool interior) const;
  void emitCellGroup(const Index &column, int64_t cells) const;
  void emitCells(const Span &cells, const Index &shift) const;
  bool emitKnownRow(const Span &columns, const Span &cells) const;
  void emitPartialCell(const Span &columns) const;
  void emitBroadcast(const Span &columns) const;
  bool hasRuns() const;
  void emitRuns(const Span &columns) const;

  const Kernel &kernel;
  Emitter &b;
  const Reduction &reduction, &sum;
  ArrayRef<Index> outer;
  Span channels;
  const RowBuffer *buffer;
  /// Rows past the last stand for the last, which is finished after them.
  SmallVector<SmallVector<Index>, 0> rows;
  SmallVector<AxisCovers, 0> leading;
};

} // namespace poolir

#endif // POOLIR_KERNELS_BACKWARD_GATHER_H
