//===- Borders.h - The elements that padding repeats ------------*- C++ -*-===//
//
// Rule G10, as templates over the integer type, like those of Window.h. The
// input a b c, with pads of 4, becomes
//
//   reflect    a b c b | a b c | b a b c
//   symmetric  c c b a | a b c | c b a a
//   edge       a a a a | a b c | c c c c
//   wrap       c a b c | a b c | a b c a
//
//===----------------------------------------------------------------------===//

#ifndef POOLIR_ANALYSIS_BORDERS_H
#define POOLIR_ANALYSIS_BORDERS_H

#include "poolir/Dialect/Pool/IR/PoolSpec.h"

namespace poolir {

/// How much of the input a mirror leaves out: its own element, or nothing.
inline int64_t mirrorGap(PadMode mode) {
  return mode == PadMode::Reflect ? 1 : 0;
}

/// The distance at which the padded axis repeats itself, unless it has edges.
template <typename Int>
Int periodOf(PadMode mode, const Int &input) {
  return mode == PadMode::Wrap ? input
                               : maxOf((input - mirrorGap(mode)) * 2, Int(1));
}

/// The element that `position` repeats. `reduce` takes a position modulo the
/// period; that of a mirror is never negative.
template <typename Int, typename Reduce>
Int sourceOf(PadMode mode, const Int &position, const Int &input,
             Reduce reduce) {
  if (mode == PadMode::Edge)
    return clampTo(position, Int(0), input - 1);
  if (mode == PadMode::Wrap)
    return reduce(position);
  int64_t gap = mirrorGap(mode);
  Int ahead = reduce(maxOf(position, Int(gap - 1) - position));
  return minOf(ahead, input * 2 - (1 + gap) - ahead);
}

inline int64_t sourceOf(PadMode mode, int64_t position, int64_t input) {
  return sourceOf(mode, position, input, [&](int64_t each) {
    return llvm::mod(each, periodOf(mode, input));
  });
}

} // namespace poolir

#endif // POOLIR_ANALYSIS_BORDERS_H
