//===- Prefetch.h - Fetching the input ahead --------------------*- C++ -*-===//

#ifndef POOLIR_KERNELS_FORWARD_PREFETCH_H
#define POOLIR_KERNELS_FORWARD_PREFETCH_H

#include "Kernels/Nest/Kernel.h"

namespace poolir {

/// If the plan says so, fetches input that later rows will need: in the order
/// of memory, and at the pace at which `width` columns of `rows` rows use it
/// up.
void prefetchInput(const Kernel &kernel, ArrayRef<Index> outer,
                   ArrayRef<Index> firstRow, size_t rows, const Index &first,
                   int64_t width);

/// Fetches what lies the plan's distance ahead of one tap's vectors, which
/// begin at `channels`.
void prefetchTap(const Kernel &kernel, ArrayRef<Index> outer,
                 ArrayRef<Index> row, const Index &column,
                 ArrayRef<Index> channels, Lanes lanes);

} // namespace poolir

#endif // POOLIR_KERNELS_FORWARD_PREFETCH_H
