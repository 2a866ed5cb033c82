//===- Runs.h - Windows made of shorter windows -----------------*- C++ -*-===//
//
// A pass over a line leaves at each position the reduction of the run of taps
// that starts there, and the next pass joins such runs. With 23 taps:
//
//   run[i]    = line[i] + line[i + 1] + line[i + 2] + line[i + 3]
//   window[i] = run[i] + run[i + 4] + ... + run[i + 16]
//               + line[i + 20] + line[i + 21] + line[i + 22]
//
// That takes more steps than a scan, but no shuffles and no short loops.
//
//===----------------------------------------------------------------------===//

#ifndef POOLIR_KERNELS_SCAN_RUNS_H
#define POOLIR_KERNELS_SCAN_RUNS_H

#include "Kernels/Nest/Partials.h"

namespace poolir {

class Runs {
public:
  /// The cheapest passes for windows of `taps` taps, which lie `distance`
  /// elements apart, if they take at most `budget` instructions for a vector.
  static std::optional<Runs> within(double budget, const Reduction &reduction,
                                    Lanes lanes, int64_t taps, int64_t distance,
                                    Order order);
  /// About how many instructions it takes to combine two vectors.
  static double stepCost(const Reduction &reduction) {
    return reduction.withIndices ? 4 : reduction.hasNumbers() ? 2 : 1;
  }

  bool needsScratch() const { return !factors.empty(); }
  /// Replaces each of the `starts` of `line` by the window that starts there.
  /// `scratch` is two vectors longer than the windows reach. Calls `meanwhile`
  /// as `LineScan::reduce` does.
  void reduce(const Partials &line, const Partials &scratch, const Span &starts,
              function_ref<void(const Index &)> meanwhile) const;

private:
  Runs(const Reduction &reduction, Lanes lanes, int64_t taps, int64_t distance,
       Order order)
      : reduction(reduction), lanes(lanes), order(order), taps(taps),
        distance(distance) {}

  int64_t runTaps() const { return llvm::product_of(factors); }
  double cost() const;

  const Reduction &reduction;
  Lanes lanes;
  Order order;
  int64_t taps, distance;
  /// How many runs each pass but the last joins.
  SmallVector<int64_t> factors;
};

} // namespace poolir

#endif // POOLIR_KERNELS_SCAN_RUNS_H
