//===- Plan.h - How to carry out a reduction --------------------*- C++ -*-===//

#ifndef POOLIR_LIB_RUNTIME_PLAN_H
#define POOLIR_LIB_RUNTIME_PLAN_H

#include "AxisMap.h"

#include <array>

namespace poolir::rt {

/// The fewest and the most floats in a vector.
constexpr int kLeastLanes = 4, kMaxLanes = 8;
/// Only work that fills this many lanes gets wider ones.
constexpr int kWidestLanes = 16;
/// The longest stride of the columns in a gradient that runs along the rows.
constexpr int kMaxRowStride = 4;
/// The most taps in a window whose keys are looked up, and the most that its
/// sizes add up to.
constexpr int kMaxLookupTaps = UINT8_MAX, kMaxLookupBits = 31;

/// What a target makes of its sources.
enum class Reduction : uint8_t {
  Sum,    ///< Their weighted sum.
  Route,  ///< The sum of those whose key equals their link's label.
  Search, ///< The label of the best one, as a key.
};

/// A reduction over whole tensors, and how to carry it out. None of the choices
/// depends on the tiling or the threads, so neither changes a result.
struct Plan {
  const Problem *problem = nullptr;
  Reduction reduction = Reduction::Sum;
  Labels labels = Labels::Weight;
  std::array<AxisMap, kAxes> maps;
  /// Reduce one axis at a time.
  bool separable = false;
  /// Route by following each key instead of comparing all that might match.
  bool scatter = false;
  /// Or follow each key through a table, one at a time. The maps then hold
  /// only their sizes.
  bool looksUp = false;
  /// Sum in double precision.
  bool longSums = false;
  /// Transpose each tile, so that vector lanes run across its planes.
  bool packed = false;
  /// With one channel: run the lanes along the rows, fill each plane with its
  /// one share, or copy the rows that lie in the same windows.
  bool alongRows = false, fills = false, repeatsRows = false;
  /// Store the results past the caches, where that can be done in whole lines.
  bool streams = false;
};

/// The windows that span some of `positions`, those that do not exist included.
inline Range windowsAround(const Window &window, const Range &positions) {
  return {ceilDiv(positions.begin + window.padBegin - window.span() + 1,
                  window.stride),
          floorDiv(positions.end - 1 + window.padBegin, window.stride) + 1};
}

/// The sources that `targets` may need along `axis`.
Range sourcesOf(const Plan &plan, int axis, const Range &targets);

/// Whether to look up keys, on a CPU whose vectors hold `lanes` floats.
bool suitsLookup(const Plan &plan, int lanes);

/// Makes the other choices of a plan that does not, once it has its maps.
void chooseStrategy(Plan &plan, Direction direction);

} // namespace poolir::rt

#endif // POOLIR_LIB_RUNTIME_PLAN_H
