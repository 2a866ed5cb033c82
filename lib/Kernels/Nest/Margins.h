//===- Margins.h - The padding of a row in scratch space --------*- C++ -*-===//
//
// The buffered strategy and the scan reduce along a row that has its margins
// beside it. With a `pad_mode` they fill those for each row, a vector at a
// time: a mirror reverses the pixels of one load, and an edge repeats one
// pixel.
//
//===----------------------------------------------------------------------===//

#ifndef POOLIR_KERNELS_NEST_MARGINS_H
#define POOLIR_KERNELS_NEST_MARGINS_H

#include "Kernels/Nest/Pixels.h"

namespace poolir {

/// Gives the pixels from `source` on, at a channel.
using MarginReader =
    function_ref<Bundle(const Source &source, const Index &channel, Lanes)>;

/// Takes those that go to a place, which has only a column.
using MarginWriter =
    function_ref<void(const Bundle &, const Place &, int64_t pixels)>;

/// The columns of `reach` that have values, if `inside` are the input's.
Span validColumns(const Axis &axis, const Span &reach, const Span &inside);

/// Whether the sources of a row's padding are in the same scratch space. They
/// are then copied from there, with the work that has gone into them.
inline bool holdsSources(const Kernel &kernel) {
  return kernel.spec.spansSources(*kernel.lastAxis().window);
}

/// Fills `channels` of the valid columns of `reach` around those `inside` the
/// input. Some may be written twice.
void fillMargins(const Kernel &kernel, const Span &reach, const Span &inside,
                 const Span &channels, MarginReader read, MarginWriter write);

} // namespace poolir

#endif // POOLIR_KERNELS_NEST_MARGINS_H
