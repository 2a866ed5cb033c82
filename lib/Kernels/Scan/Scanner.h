//===- Scanner.h - The state of one task's scan -----------------*- C++ -*-===//
//
// Each row of the input is loaded once, into a line of scratch space. The line
// passes through a scan for each leading axis, then is scanned along itself,
// and then holds the windows of stride 1. A stride picks some of those. With
// `line = first`, the line's own scan comes before the others.
//
// An average's gradient is the same sum over the windows' shares, spread out by
// the stride with zeros between them. If it is `sparse`, the line holds the
// shares side by side, and each result adds the few that reach it.
//
//===----------------------------------------------------------------------===//

#ifndef POOLIR_KERNELS_SCAN_SCANNER_H
#define POOLIR_KERNELS_SCAN_SCANNER_H

#include "Kernels/Scan/Ranks.h"
#include "Kernels/Scan/Scan.h"

namespace poolir {

/// One axis as a scan sees it: `sources` lie `spacing` positions apart, with
/// the identity between and around them, and a window starts at every
/// `stride`th. Along a sparse gradient's line, a position stands for `fan`
/// results.
struct ScanAxis {
  ScanAxis(const Axis &axis, bool isForward, bool isSparse)
      : window(*axis.window), stride(isForward ? window.stride : 1),
        spacing(isForward || isSparse ? 1 : window.stride),
        fan(isSparse ? window.stride / stride : 1),
        pad(isForward ? axis.padBegin : window.span() - 1 - axis.padBegin),
        sources(isForward ? axis.input : axis.output),
        results(isForward ? axis.output : axis.input),
        isPadded(isForward && axis.padMode),
        valid(isForward ? axis.valid() : Span{0, end()}) {
    // One tap has no distance to the next.
    if (window.kernel == 1)
      window.dilation = 1;
  }

  /// How many positions lie from the first to the last start of `count`
  /// windows.
  Index starts(const Index &count) const { return (count - 1) * stride + 1; }
  /// How many positions the windows of `count` results span.
  Index extent(const Index &count) const {
    return ceilDiv((count - 1) * stride + window.span(), fan);
  }
  Index start(const Index &result) const {
    return ceilDiv(result * stride - pad, fan);
  }
  /// The position after the last source.
  Index end() const { return (sources - 1) * spacing + 1; }

  Window window;
  int64_t stride, spacing, fan;
  Index pad, sources, results;
  /// Whether the padding has values, and the positions from the first value to
  /// the last.
  bool isPadded;
  Span valid;
};

/// Computes tiles of results, one row of sources at a time.
class Scanner {
public:
  /// A tile has at most `largest` results on each axis, and `channels`
  /// channels.
  Scanner(const Kernel &kernel, ArrayRef<ScanAxis> axes, Task &task,
          ArrayRef<Index> largest, int64_t channels);

  void scanTile(ArrayRef<Index> outer, ArrayRef<Span> tile,
                const Span &channels);

private:
  /// Where a row lies on a leading axis: among the tile's positions, and among
  /// those of them that are a whole number of dilations apart. The first
  /// `skipped` of those are padding, and were not visited.
  struct Step {
    Index offset, number, skipped;
  };

  Index offsetOf(const Index &position) const {
    return (position - axes.back().start(tile.back().begin)) * pitch + lead;
  }
  void walk(ArrayRef<Step> steps) const;
  void fillIdentity(const Span &elements, bool isBackward = false) const;
  Value indexAt(const Place &place, int64_t pixels, ArrayRef<Step> steps) const;
  void storeSpaced(Value shares, const Index &offset, int64_t pixels) const;
  Partial takeIn(Value elements, const Place &place, int64_t pixels,
                 ArrayRef<Step> steps) const;
  void loadSources(ArrayRef<Source> row, ArrayRef<Step> steps) const;
  void loadMargins(ArrayRef<Source> row, ArrayRef<Step> steps) const;
  void copyMargins() const;
  Value hasSource(size_t level, const Step &step) const;
  Span rowElements() const;
  void reduceLine(function_ref<void(const Index &)> meanwhile = nullptr) const;
  void prefetch(ArrayRef<Step> steps, ArrayRef<Index> row,
                const Index &element) const;
  void loadLine(ArrayRef<Step> steps) const;
  void passOn(ArrayRef<Step> steps, ArrayRef<Index> row) const;
  Partial loadWindows(const Index &offset, Lanes lanes, int64_t pixels) const;
  Partial readWindows(const Index &offset, Lanes lanes, int64_t pixels) const;
  Partial addShares(const Index &offset, const Place &place,
                    int64_t pixels) const;
  void storeResults(ArrayRef<Index> row) const;

  const Kernel &kernel;
  Emitter &b;
  /// With indices, the line holds ranks, and `reduction` is of those.
  std::optional<Ranks> ranks;
  Reduction reduction;
  ArrayRef<ScanAxis> axes;
  /// The elements of a pixel in the line, and before its first pixel.
  int64_t pitch, lead;
  bool scansLineFirst;
  /// Whether padding is read from the input with its row. Otherwise any is
  /// copied within the line, just before that is scanned.
  bool loadsMargins;
  /// The taps of one window that a vector holds, if results are found so.
  int64_t tapsAtOnce = 1;
  LineScan lineScan;
  Partials line;
  SmallVector<RowScan, 0> rowScans;

  // The tile being computed.
  ArrayRef<Index> outer;
  ArrayRef<Span> tile;
  Span channels;
  /// Its columns' positions, those from its first source to its last, and
  /// those with any padding that has values.
  Span reach, filled, padded;
};

} // namespace poolir

#endif // POOLIR_KERNELS_SCAN_SCANNER_H
