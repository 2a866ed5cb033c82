//===- AxisMap.h - Which sources feed each target on one axis ---*- C++ -*-===//
//
// A forward op combines inputs into each output, and a gradient combines
// outputs into each input. Along one axis the sources of a target are evenly
// spaced either way, so one table serves both directions, and the kernels know
// nothing of strides, pads, dilations or adaptive windows.
//
//===----------------------------------------------------------------------===//

#ifndef POOLIR_LIB_RUNTIME_AXISMAP_H
#define POOLIR_LIB_RUNTIME_AXISMAP_H

#include "Buffer.h"
#include "Problem.h"

namespace poolir::rt {

enum class Direction : uint8_t { Forward, Backward };

/// What the label on a link between an input and an output says.
enum class Labels : uint8_t {
  Weight, ///< Where in `weights` this axis's factor of 1 / divisor is.
  Tap,    ///< This axis's term of the `window` index.
  Plane,  ///< This axis's term of the `plane` index.
};

/// The links of one target.
struct Links {
  int32_t first; ///< The first source.
  int32_t count;
  int32_t label; ///< The first link's label.
  /// For how many targets, from this one on, the map's period holds.
  int32_t run;
};

/// By default, the identity.
struct AxisMap {
  static constexpr float kUnitWeight = 1;

  const Links *links = nullptr;
  const float *weights = &kUnitWeight;
  int64_t sources = 0;
  int64_t targets = 0;
  int64_t maxCount = 1;
  /// Whether a later target never has an earlier first or last source.
  bool isOrdered = true;
  /// The differences between consecutive links of a target.
  int64_t step = 0;
  int64_t labelStep = 0;
  /// Within a run, the target `period` further on has sources that are `shift`
  /// further on, and labels that mean `labelShift` more.
  int64_t period = 1;
  int64_t shift = 1;
  int64_t labelShift = 0;

  Links at(int64_t target) const {
    return links ? links[target] : Links{int32_t(target), 1, 0, INT32_MAX};
  }

  /// The smallest range that holds every source of `range`.
  Range sourcesOf(const Range &range) const;
};

/// Builds an AxisMap and owns its tables.
class AxisTables {
public:
  poolrt_status build(const Problem &problem, int axis, Direction direction,
                      Labels labels, AxisMap &map);

private:
  Buffer<Links> links;
  Buffer<float> weights;
};

} // namespace poolir::rt

#endif // POOLIR_LIB_RUNTIME_AXISMAP_H
