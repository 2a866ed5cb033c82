//===- Footprint.cpp - The memory that a nest of loops touches ------------===//
//
// One access under its loops covers a box: a run of bytes, repeated at some
// strides. Each further access adds the part of its box that the one before it
// does not overlap.
//
//===----------------------------------------------------------------------===//

#include "Schedule/Footprint.h"
#include "Analysis/Limits.h"
#include "llvm/ADT/STLExtras.h"

#include <cmath>

using namespace llvm;

namespace poolir {

/// The sides of the box, by rising stride. The first is the run of bytes.
static SmallVector<Repetition> boxOf(double bytes, ArrayRef<Repetition> loops) {
  SmallVector<Repetition> sorted(loops), box = {{1, bytes}};
  llvm::sort(sorted, [](const Repetition &a, const Repetition &b) {
    return std::tie(a.stride, a.count) < std::tie(b.stride, b.count);
  });
  for (const Repetition &loop : sorted) {
    if (loop.count <= 1)
      continue;
    // A step that leaves no whole line out only makes the last side longer.
    Repetition &last = box.back();
    if (loop.stride < last.stride * last.count + kCacheLine)
      last.count += (loop.count - 1) * loop.stride / last.stride;
    else
      box.push_back(loop);
  }
  return box;
}

Footprint footprintOf(ArrayRef<double> offsets, double bytes,
                      ArrayRef<Repetition> loops) {
  // Accesses that touch each other act as one, which may close a loop's gaps.
  SmallVector<double> starts;
  double longest = bytes, end = -HUGE_VAL;
  for (double offset : offsets) {
    if (offset >= end + kCacheLine)
      starts.push_back(offset);
    end = offset + bytes;
    longest = std::max(longest, end - starts.back());
  }

  SmallVector<Repetition> box = boxOf(longest, loops);
  double runs = 1;
  for (const Repetition &side : drop_begin(box))
    runs *= side.count;
  Footprint one{std::ceil(box.front().count / kCacheLine) * kCacheLine * runs,
                runs};
  Footprint all = one;
  for (auto [start, next] : zip(starts, drop_begin(starts))) {
    double gap = next - start, shared = 1;
    for (const Repetition &side : reverse(box)) {
      double steps = std::round(gap / side.stride);
      shared *= std::max(1 - steps / side.count, 0.0);
      gap = std::abs(gap - steps * side.stride);
    }
    all += one * (1 - shared);
  }
  return all;
}

} // namespace poolir
