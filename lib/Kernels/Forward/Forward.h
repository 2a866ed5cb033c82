//===- Forward.h - Vector code for pooling ----------------------*- C++ -*-===//

#ifndef POOLIR_KERNELS_FORWARD_FORWARD_H
#define POOLIR_KERNELS_FORWARD_FORWARD_H

#include "Kernels/Forward/NanWatch.h"
#include "Kernels/Forward/RegisterRow.h"
#include "Kernels/Nest/RowBuffer.h"

namespace poolir {

/// Takes the reduction of the windows of `group` at a place of the output.
/// Indices count from the windows' start on the last axis. A place may come
/// twice, and the later partial holds.
using WindowSink =
    function_ref<void(const Kernel &, const Place &, const PixelGroup &group,
                      const Partial &, const WindowCounts &)>;

/// The sink that stores whichever of the values and the indices the kernel has
/// operands for.
void storeWindows(const Kernel &kernel, const Place &place,
                  const PixelGroup &group, const Partial &partial,
                  const WindowCounts &counts);

/// Reduces the plan's number of rows of windows, by the plan's strategy.
class WindowReducer {
public:
  /// The rows begin at `firstRow`. A `watch` sees every value that is read.
  /// `isInterior` promises that no border cuts the rows' windows along the
  /// height.
  WindowReducer(const Kernel &kernel, const Reduction &reduction,
                WindowSink sink, NanWatch *watch, ArrayRef<Index> outer,
                ArrayRef<Index> firstRow, const Span &columns,
                const Span &channels, bool isInterior);

  /// The buffered strategy needs a `buffer` at the columns.
  void reduceRows(const RowBuffer *buffer) const;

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
                       function_ref<Bundle(ArrayRef<Source>)> read) const;
  Partial takeIn(Value elements) const;
  Value readElements(Lanes lanes, ArrayRef<Source> row, const Source &column,
                     const Index &channel) const;
  Bundle readInput(Lanes lanes, ArrayRef<Source> row, const Source &column,
                   const Index &channel) const;
  Bundle readPiece(ArrayRef<Source> row, const Piece &piece,
                   const Index &origin = 0) const;
  Bundle readTaps(ArrayRef<Source> row, const Source &column,
                  int64_t count) const;
  Bundle readColumn(Lanes lanes, const Source &column, const Index &lane) const;
  void finish(const Row &row, const PixelGroup &group, const Index &channel,
              Lanes lanes, const Partial &partial) const;
  void reduceGroup(ArrayRef<Row> rows, const Index &first, int64_t width,
                   AxisTaps::Options options, GroupReducer reduce) const;
  void reduceInterior(ArrayRef<Row> rows, const Span &range,
                      AxisTaps::Options options, GroupReducer reduce) const;

  void splitColumns(function_ref<void(const Index &)> atBorder,
                    function_ref<void(const Span &)> inInterior) const;
  void reduceDirect(ArrayRef<Row> rows) const;
  void reduceAlongTaps(const Row &row) const;
  // In Buffered.cpp.
  void fillBuffer(const RowBuffer &buffer) const;
  void padBuffer(const RowBuffer &buffer) const;
  void reduceBuffer(const RowBuffer &buffer) const;

  // In Registers.cpp.
  void finishPiece(const Row &row, const Piece &piece,
                   const Partial &partial) const;
  void reduceInRegisters(ArrayRef<Row> rows) const;

  const Kernel &kernel;
  Emitter &b;
  const Reduction &reduction;
  WindowSink sink;
  NanWatch *watch;
  ArrayRef<Index> outer, firstRow;
  Span columns, channels;
  bool isInterior;
  SmallVector<AxisTaps, 0> leading;
};

/// Emits the tasks that pass every window of the kernel's image to `sink`.
void forEachWindow(const Kernel &kernel, WindowSink sink);

/// Computes a kernel whose one axis has one window, in the plan's parts.
void emitInParts(const Kernel &kernel);

/// Lowers a forward op by the window, direct, buffered or registers strategy.
void emitForward(Kernel &kernel);

} // namespace poolir

#endif // POOLIR_KERNELS_FORWARD_FORWARD_H
