//===- View.h - An operand as a flat run of elements ------------*- C++ -*-===//

#ifndef POOLIR_KERNELS_NEST_VIEW_H
#define POOLIR_KERNELS_NEST_VIEW_H

#include "Emit/Lanes.h"
#include "poolir/Dialect/Pool/IR/PoolSpec.h"

namespace poolir {

/// Where one vector lies in the image or in the pooled operands. Its lanes are
/// neighbouring channels, or all channels of neighbouring pixels of a row.
struct Place {
  /// The place at `column` of `row`, which has the other spatial coordinates.
  static Place inRow(ArrayRef<Index> outer, ArrayRef<Index> row,
                     const Index &column, const Index &channel, Lanes lanes) {
    Place place{outer, SmallVector<Index, 3>(row), channel, lanes};
    place.position.push_back(column);
    return place;
  }

  ArrayRef<Index> outer;
  /// The first pixel's coordinates on the spatial axes.
  SmallVector<Index, 3> position;
  Index channel;
  Lanes lanes;
};

struct View {
  /// Sees `memref`, which may be null, through `map`. That takes the op's
  /// coordinates to the memref's, and is the identity if it is null.
  static View of(Emitter &b, const PoolSpec &spec, Value memref,
                 AffineMap map = {});
  /// A view of nothing, whose offsets are the coordinate in dimension `dim`.
  static View ofCoordinate(const PoolSpec &spec, unsigned dim);

  explicit operator bool() const { return bool(flat); }
  /// The offset of the pixel at the given coordinates; missing axes count as 0.
  Index at(ArrayRef<Index> outer, ArrayRef<Index> position) const;
  Index at(const Place &place) const {
    return at(place.outer, place.position) + place.channel * innerStride;
  }
  /// The offset after the last plane of a contiguous view, if its outer
  /// dimensions have `sizes`. A prefetch must stay before it: one of a page
  /// that is not there walks the page tables, every time.
  Index end(ArrayRef<Index> sizes, const Index &planeSize) const;
  /// The same view, with the last outer dimension as the channels.
  View acrossPlanes() const;

  /// A one-dimensional memref. One of i1 is seen as i8, as it lies in memory.
  Value flat;
  Index offset;
  SmallVector<Index> outerStrides, axisStrides;
  Index innerStride = 1;
  /// Whether it has its own element for each place, as the main operands do.
  bool isFull = false;
};

} // namespace poolir

#endif // POOLIR_KERNELS_NEST_VIEW_H
