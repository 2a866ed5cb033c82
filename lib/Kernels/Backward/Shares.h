//===- Shares.h - What a window gives to one tap ----------------*- C++ -*-===//

#ifndef POOLIR_KERNELS_BACKWARD_SHARES_H
#define POOLIR_KERNELS_BACKWARD_SHARES_H

#include "Emit/Covers.h"
#include "Kernels/Nest/Kernel.h"

namespace poolir {

/// One vector's worth of neighbouring windows and their channels.
struct SharePlace {
  ArrayRef<Index> outer;
  int64_t pixels;
  Index channel;
  Lanes lanes;
};

/// The part of the output gradient that goes from the window of `covers`, one
/// for each axis, to their position. Further pixels take the next windows,
/// which need not exist if their numbers and the axis's size are constant.
Partial readShare(const Kernel &kernel, const Reduction &reduction,
                  const SharePlace &place, ArrayRef<Cover> covers);

} // namespace poolir

#endif // POOLIR_KERNELS_BACKWARD_SHARES_H
