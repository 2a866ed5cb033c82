//===- Forward.h - Vector code for pooling ----------------------*- C++ -*-===//

#ifndef POOLIR_CONVERSION_POOLTOAFFINE_FORWARD_H
#define POOLIR_CONVERSION_POOLTOAFFINE_FORWARD_H

#include "Conversion/PoolToAffine/NanWatch.h"
#include "Conversion/PoolToAffine/RowBuffer.h"

namespace poolir {

/// One row of windows, and one vector's worth of its columns and channels.
struct WindowPlace {
  ArrayRef<Index> outer;
  /// The windows' coordinates on the leading axes.
  ArrayRef<Index> row;
  const PixelGroup &group;
  Index channel;
  Lanes lanes;

  /// The offset of these windows in a pooled operand.
  Index in(const View &view) const {
    return view.at(outer, row) + group.first * view.axisStrides.back() +
           channel;
  }
};

/// Takes the reduction of some windows. Indices count from the windows' start
/// on the last axis. A place may come twice, and the later partial holds.
using WindowSink = function_ref<void(const WindowPlace &, const Partial &,
                                     const WindowCounts &)>;

/// Reduces the windows of the image by the plan's strategy.
class WindowReducer {
public:
  /// A `watch` sees every value that is read.
  WindowReducer(const Kernel &kernel, const Reduction &reduction,
                WindowSink sink, NanWatch *watch = nullptr)
      : kernel(kernel), b(kernel.b), reduction(reduction), source(kernel.image),
        sink(sink), watch(watch) {}

  /// Reduces the plan's number of rows from `row`, over `columns` and
  /// `channels`. The buffered strategy needs a `buffer` at those columns.
  void reduceRows(ArrayRef<Index> outer, ArrayRef<Index> row,
                  const Span &columns, const Span &channels,
                  const RowBuffer *buffer = nullptr);

private:
  struct Row {
    SmallVector<Index> coordinates;
    WindowCounts counts;
  };
  /// Gives a partial for each of the groups, each row, and each of the vectors
  /// that begin at `channels`, nested in that order.
  using GroupReducer = function_ref<Bundle(const AxisTaps &, const PixelGroup &,
                                           ArrayRef<Index> channels, Lanes)>;

  Row describeRow(const Index &number) const;
  bool putsRowsOutermost() const;
  Bundle reduceLeading(Lanes lanes, size_t size,
                       function_ref<Bundle(const Index &)> read) const;
  Bundle readInput(Lanes lanes, const Index &offset) const;
  Bundle readColumn(Lanes lanes, const Index &column, const Index &lane) const;
  void finish(const Row &row, const PixelGroup &group, const Index &channel,
              Lanes lanes, const Partial &partial) const;
  void reduceGroup(ArrayRef<Row> rows, const Index &first, int64_t width,
                   AxisTaps::Options options, GroupReducer reduce) const;
  void reduceInterior(ArrayRef<Row> rows, const Span &range,
                      AxisTaps::Options options, GroupReducer reduce) const;

  void reduceDirect(ArrayRef<Row> rows) const;
  void reduceAlongTaps(const Row &row) const;
  void fillBuffer(const RowBuffer &buffer) const;
  void reduceBuffer(const RowBuffer &buffer) const;

  const Kernel &kernel;
  Emitter &b;
  const Reduction &reduction;
  const View &source;
  WindowSink sink;
  NanWatch *watch;

  // The rows being reduced.
  ArrayRef<Index> outer, firstRow;
  Span columns, channels;
  SmallVector<AxisTaps, 0> leading;
};

/// Emits the tasks that pass every window of the kernel's image to `sink`.
void forEachWindow(Kernel &kernel, const Reduction &reduction, WindowSink sink);

/// The same for a kernel whose one axis has one window, in parts of the plan's
/// row tile.
void forEachWindowInParts(const Kernel &kernel, const Reduction &reduction,
                          WindowSink sink);

/// Stores whichever of the values and the indices the kernel has operands for.
void emitForward(Kernel &kernel);

/// Lowers a forward op.
void emitForward(Emitter &b, const Problem &problem, PlanAttr plan,
                 const Shape &shape, const PoolOperands &operands);

} // namespace poolir

#endif // POOLIR_CONVERSION_POOLTOAFFINE_FORWARD_H
