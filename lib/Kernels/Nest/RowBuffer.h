//===- RowBuffer.h - Rows already reduced, for one tile ---------*- C++ -*-===//
//
// The buffered strategy reduces a window one axis at a time. For a 3x3 maximum:
//
//   buffer[x] = max(input[y - 1][x], input[y][x], input[y + 1][x])
//   output[y][x] = max(buffer[x - 1], buffer[x], buffer[x + 1])
//
// The margins of the buffer hold the identity, or the padding's values
// (Margins.h), so the second pass has no borders.
//
//===----------------------------------------------------------------------===//

#ifndef POOLIR_KERNELS_NEST_ROWBUFFER_H
#define POOLIR_KERNELS_NEST_ROWBUFFER_H

#include "Kernels/Nest/Partials.h"
#include "Kernels/Nest/Pixels.h"

namespace poolir {

class RowBuffer {
public:
  /// Room for `rows` rows of what up to `windows` windows of `axis` reach,
  /// with `channels` per pixel.
  RowBuffer(const Kernel &kernel, const Reduction &reduction, const Axis &axis,
            Task &task, int64_t rows, int64_t windows, int64_t channels);

  /// Moves to the windows of `tile`, and fills the margins.
  void moveTo(const Span &tile);
  /// The input's columns that the tile needs, and those with the margins.
  const Span &validColumns() const { return valid; }
  const Span &allColumns() const { return reach; }
  /// The elements from one column to the next.
  int64_t pixelSize() const { return channels; }

  /// Accesses start `lane` elements into the pixel at the input's `column`.
  void write(Lanes lanes, const Partial &partial, const Index &row,
             const Index &column, const Index &lane) const;
  Partial read(Lanes lanes, const Index &row, const Index &column,
               const Index &lane) const;

  /// Reduces the windows of `group` in `row` by gathering their taps. If they
  /// are adaptive, none has more than `mostTaps`.
  Partial reduceGathered(const PixelGroup &group, const Index &row,
                         int64_t mostTaps) const;
  /// The same, for adaptive windows that outnumber the columns.
  Partial reduceRepeated(const PixelGroup &group, const Index &row) const;

private:
  Index offsetOf(const Index &row, const Index &column) const;

  const Kernel &kernel;
  const Reduction &reduction;
  const Axis &axis;
  int64_t rows, channels;
  /// The offset of a row's first column, and the distance between rows.
  int64_t lead = 0;
  Index pitch;
  Partials partials;
  Span reach, valid;
};

} // namespace poolir

#endif // POOLIR_KERNELS_NEST_ROWBUFFER_H
