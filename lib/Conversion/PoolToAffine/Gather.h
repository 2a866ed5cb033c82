//===- Gather.h - A gradient, seen from the input ---------------*- C++ -*-===//
//
// Columns one stride apart are the same taps of neighbouring windows. So a cell
// of `stride` columns has a fixed pattern of taps, and a vector holds the same
// column of neighbouring cells. The buffered strategy first adds the shares
// over the leading axes, into a row buffer whose margins are zero.
//
//===----------------------------------------------------------------------===//

#ifndef POOLIR_CONVERSION_POOLTOAFFINE_GATHER_H
#define POOLIR_CONVERSION_POOLTOAFFINE_GATHER_H

#include "Conversion/PoolToAffine/RowBuffer.h"
#include "Conversion/PoolToAffine/Shares.h"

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

#endif // POOLIR_CONVERSION_POOLTOAFFINE_GATHER_H
