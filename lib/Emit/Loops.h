//===- Loops.h - Loops and branches over Index values -----------*- C++ -*-===//
//
// Loops are affine wherever their bounds allow. One that runs exactly once, and
// a branch that is decided, leave only their body.
//
//===----------------------------------------------------------------------===//

#ifndef POOLIR_EMIT_LOOPS_H
#define POOLIR_EMIT_LOOPS_H

#include "Emit/Lanes.h"

namespace poolir {

using Values = SmallVector<Value>;

/// A loop from the greatest of `begins` to the least of `ends` that carries
/// values from one iteration to the next.
Values foldRange(Emitter &b, ArrayRef<Index> begins, ArrayRef<Index> ends,
                 ValueRange initial,
                 function_ref<Values(const Index &, ValueRange)> body);

void forRange(Emitter &b, const Span &range,
              function_ref<void(const Index &)> body);

/// A loop whose body gives the positive step to its next iteration.
void forEachStep(Emitter &b, const Span &range,
                 function_ref<Index(const Index &)> body);

/// A nest of loops, the first outermost.
void forRanges(Emitter &b, ArrayRef<Span> ranges,
               function_ref<void(ArrayRef<Index>)> body);

void ifElse(Emitter &b, Value condition, function_ref<void()> yes,
            function_ref<void()> no = nullptr);

/// Runs `body` for the first of the falling `widths` that is at most `size`, or
/// else for the last. It gets `size` with the bounds that this implies.
void withFittingWidth(Emitter &b, const Index &size, ArrayRef<int64_t> widths,
                      function_ref<void(int64_t, const Index &)> body);

/// Covers `range` with groups of the largest of `widths` that fits it. The last
/// group moves back to end with the range, so `body` may see an index twice:
/// [0, 10) in groups of 4 gives 0, 4 and 6. A known number of groups, up to
/// `maxUnrolled`, is written out.
void forEachGroup(Emitter &b, const Span &range, ArrayRef<int64_t> widths,
                  function_ref<void(const Index &, int64_t)> body,
                  int64_t maxUnrolled = 1);

/// The group widths worth having for `size` items, from `unroll` vectors of
/// `width` down to 1.
SmallVector<int64_t> groupWidths(const Index &size, int64_t width,
                                 int64_t unroll = 1);

/// Splits `size` into nearly equal tiles of at most `most` (0 for no limit)
/// that begin at multiples of `granule`.
class Tiling {
public:
  Tiling(const Index &size, int64_t most, int64_t granule = 1);

  Index count;
  /// Bounds on the size of any tile.
  int64_t smallest, largest;

  Span tile(const Index &index) const;

private:
  Index size, granules;
  int64_t granule;
};

} // namespace poolir

#endif // POOLIR_EMIT_LOOPS_H
