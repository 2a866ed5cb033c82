//===- Covers.h - The windows that hold a position --------------*- C++ -*-===//
//
// A gradient is computed from the input's side. With kernel 3 and stride 2,
// position 4 is tap 0 of window 2 and tap 2 of window 1: those are its covers.
//
//===----------------------------------------------------------------------===//

#ifndef POOLIR_EMIT_COVERS_H
#define POOLIR_EMIT_COVERS_H

#include "Emit/Taps.h"

namespace poolir {

/// A window that may hold `position` as a tap.
struct Cover {
  /// Always one that can be read.
  Index window;
  Index tap, position;
  /// Null if it is sure to.
  Value holds;
};

/// The windows around `count` neighbouring positions of an axis. Building it
/// works out where they are, so build it outside the loops that use it.
class AxisCovers {
public:
  using Item = Cover;

  /// In the `interior`, all windows that could hold the positions exist.
  /// Positions past the axis's last give junk, from valid addresses.
  AxisCovers(const Reduction &sum, const Axis &axis, const Index &first,
             int64_t count, bool interior);

  /// Adds up `share(cover)` for each position. The result has the `size` sums
  /// of the first position, then those of the next.
  Bundle reduce(Lanes lanes, size_t size,
                function_ref<Bundle(const Cover &)> share) const;

  int64_t count() const { return positions; }

private:
  Cover locate(const Index &window, const Index &position) const;
  void collect(const Index &position, bool interior);

  const Reduction &sum;
  const Axis &axis;
  Index first;
  int64_t positions;
  /// The covers to write out, or else the windows to loop over.
  SmallVector<Cover, 0> covers;
  std::optional<Span> looped;
};

} // namespace poolir

#endif // POOLIR_EMIT_COVERS_H
