//===- Bands.h - The rows of a gradient that fold together ------*- C++ -*-===//
//
// A band is long enough to hold all that a pad repeats, so each pad belongs to
// the first band or to the last. In scratch space, a band's own rows lie
// between the places of the two pads:
//
//   reflect   c b | a b c d        e f g h | g f
//   wrap            a b c d | a b      g h | e f g h
//
//===----------------------------------------------------------------------===//

#ifndef POOLIR_KERNELS_BACKWARD_BANDS_H
#define POOLIR_KERNELS_BACKWARD_BANDS_H

#include "Kernels/Nest/Kernel.h"

namespace poolir {

struct Band {
  /// Positions along the first axis: its own, and those of the padding that
  /// repeats them, which may be none.
  Span own, before, after;
};

/// Cuts the first axis into bands whose sums stay in a cache.
class Bands {
public:
  Bands(const Kernel &kernel, Type sums);

  Index count;
  /// The most rows of a band, with both pads.
  Index mostRows;

  Band operator[](const Index &number) const;
  /// Gives each run of the band's rows that are neighbours in the padded image,
  /// and how far before that place they lie in scratch space.
  void forEachRun(const Band &band,
                  function_ref<void(const Span &, const Index &)> body) const;

private:
  Emitter &b;
  const Axis &axis;
};

} // namespace poolir

#endif // POOLIR_KERNELS_BACKWARD_BANDS_H
