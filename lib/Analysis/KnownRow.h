//===- KnownRow.h - The windows of a row of static size ---------*- C++ -*-===//
//
// Where a row's length is known, so is each tap of each of its windows. The
// registers strategy turns that into constant shuffles.
//
//===----------------------------------------------------------------------===//

#ifndef POOLIR_ANALYSIS_KNOWNROW_H
#define POOLIR_ANALYSIS_KNOWNROW_H

#include "Analysis/Problem.h"

namespace poolir {

struct KnownRow {
  /// Null unless the sizes of the last axis are static, and its elements fill
  /// from two to kMaxRowVectors vectors of `width` lanes.
  static std::optional<KnownRow> of(const Problem &problem, int64_t width);

  struct Taps {
    /// The position of tap 0, which may be padding.
    int64_t start;
    /// The numbers of the valid taps.
    Interval<int64_t> valid;
  };

  /// The most valid taps of a window.
  int64_t longest() const;
  /// Whether each window is made of runs of `run` taps. Those of a maximum may
  /// overlap, but only the row's end may cut them short.
  bool allowsRun(int64_t run) const;

  /// With a `pad_mode`, the row and its positions include the padding.
  int64_t input, dilation;
  bool isIdempotent;
  /// One for each column of the output.
  llvm::SmallVector<Taps, 0> windows;
  /// The input's column that each position then repeats. A constant has the
  /// one after the last.
  llvm::SmallVector<int64_t, 0> sources = {};
};

} // namespace poolir

#endif // POOLIR_ANALYSIS_KNOWNROW_H
