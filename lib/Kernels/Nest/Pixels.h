//===- Pixels.h - Lanes that span neighbouring windows ----------*- C++ -*-===//
//
// With few channels, a vector holds the same tap of the windows of several
// neighbouring pixels of the output.
//
//===----------------------------------------------------------------------===//

#ifndef POOLIR_KERNELS_NEST_PIXELS_H
#define POOLIR_KERNELS_NEST_PIXELS_H

#include "Emit/Point.h"
#include "Emit/Taps.h"
#include "Kernels/Nest/Kernel.h"

namespace poolir {

/// The windows of `pixels` neighbouring columns of the output.
struct PixelGroup {
  PixelGroup(const Kernel &kernel, const Index &first, int64_t pixels);

  /// The counts of these windows, given those of their row.
  WindowCounts countsWith(Emitter &b, WindowCounts row) const {
    row.factors.append(counts.factors);
    row.isEmpty = either(b, row.isEmpty, counts.isEmpty);
    return row;
  }

  /// How many `taps` each lane's sliding window has along the last axis.
  Value count(const Kernel &kernel, TapCount taps) const;

  Index first;
  int64_t pixels;
  /// Each lane's position of tap 0, as an i32; a scalar for one pixel.
  Value starts;
  /// Each lane's number of taps, for several adaptive windows.
  Value sizes;
  /// The last axis's part of the counts.
  WindowCounts counts;
};

/// Gives `body` the `group` whose results are to be finished. Away from the
/// borders its lanes have one count, which is cheaper to divide by.
/// `isInterior` promises that, and otherwise a long row tests for it.
void withSimplestCounts(const Kernel &kernel, const PixelGroup &group,
                        bool isInterior,
                        function_ref<void(const PixelGroup &)> body);

/// Each lane's pixel, counted from 0 in steps of `step`, as an i32 constant.
Value pixelNumbers(const Kernel &kernel, int64_t pixels, int64_t step = 1);
/// Each lane's channel within its pixel, as an i32 constant.
Value channelNumbers(const Kernel &kernel, int64_t pixels);

/// Where `lanes` lie, which begin at `channel`.
TensorPlace tensorPlace(const Kernel &kernel, ArrayRef<Index> outer,
                        const Index &channel, Lanes lanes);

/// Applies `shuffle` to the values and indices of each slot of `pieces`.
Bundle shuffleBundles(Emitter &b, ArrayRef<Bundle> pieces, int64_t count,
                      function_ref<int64_t(int64_t)> source);

/// The tap at `position` of the first window of `group`, and the same tap of
/// the others. `read` gives as many consecutive pixels from a position. If the
/// read is `bounded`, it stays within the group's windows; otherwise it may go
/// less than one stride beyond them.
Bundle readStrided(const Kernel &kernel, const PixelGroup &group,
                   const Index &position, bool bounded,
                   function_ref<Bundle(const Index &)> read);

/// Reduces the windows of `group` like `readStrided` for each tap, but reduces
/// the taps that lie whole strides apart before it picks their lanes. `read`
/// gives `size` partials.
Bundle reduceStrided(const Kernel &kernel, const Reduction &reduction,
                     const PixelGroup &group, size_t size,
                     function_ref<Bundle(const Index &)> read);

/// Reduces dense windows of stride 1 and `taps` taps, one in each lane, with
/// few loads. With 4 phases, it reduces the taps 0, 4, 8... from memory. The
/// taps 1, 5, 9... of a window are the taps 0, 4, 8... of the next lane's, so
/// shifting that result by one lane gives theirs, and so on. `read` gives
/// `size` partials of a tap, which may be less than `phases` beyond the last.
Bundle reducePhases(const Reduction &reduction, int64_t taps, int64_t phases,
                    Lanes lanes, size_t size,
                    function_ref<Bundle(const Index &)> read);

/// Reduces `count` pixels to one, in vectors of `pixels`, which are no more.
/// `readFrom(n)` gives the vector that begins with the nth. A loop takes
/// `step` vectors at a time.
Partial reducePixels(const Kernel &kernel, const Reduction &reduction,
                     const Index &count, int64_t pixels, Order order,
                     function_ref<Bundle(const Index &)> readFrom,
                     int64_t step = 1);

} // namespace poolir

#endif // POOLIR_KERNELS_NEST_PIXELS_H
