//===- Kernel.h - What the vector emitters share ----------------*- C++ -*-===//

#ifndef POOLIR_CONVERSION_POOLTOAFFINE_KERNEL_H
#define POOLIR_CONVERSION_POOLTOAFFINE_KERNEL_H

#include "Conversion/PoolToAffine/Tasks.h"
#include "Emit/Axis.h"

namespace poolir {

/// The most taps that the unrolled groups of one row may hold together.
constexpr int64_t kMaxUnrolledLoads = 200;

/// An operand as a flat run of elements whose innermost stride is 1.
struct View {
  Value flat;
  Index offset;
  SmallVector<Index> outerStrides, axisStrides;

  explicit operator bool() const { return bool(flat); }
  /// The offset of the pixel at the given coordinates; missing axes count as 0.
  Index at(ArrayRef<Index> outer, ArrayRef<Index> position) const;
};

/// One op, ready to emit: outer x spatial axes x inner.
struct Kernel {
  /// Outer dimensions that are contiguous in every operand become one.
  Kernel(Emitter &b, const Problem &problem, PlanAttr plan, Shape shape,
         const PoolOperands &operands);

  Emitter &b;
  const Problem &problem;
  const PoolSpec &spec;
  PlanAttr plan;
  Shape shape;
  View image, pooled, indices, savedInput;
  /// Whether every operand has the identity layout.
  bool isContiguous = true;

  const Axis &lastAxis() const { return shape.axes.back(); }
  ArrayRef<Axis> leadingAxes() const {
    return ArrayRef(shape.axes).drop_back();
  }
  /// Whether a vector spans several pixels, and not a pixel's channels.
  bool packsPixels() const { return plan.getLanes() != LaneAxis::Channels; }
  /// The lanes that hold `pixels` whole pixels.
  Lanes pixelLanes(int64_t pixels) const { return {pixels * problem.inner}; }
  /// The group widths, in pixels, for `size` pixels that are packed.
  SmallVector<int64_t> pixelWidths(const Index &size, int64_t unroll = 1) const;

  /// How many vectors of a short row are worth writing out, for their size.
  int64_t maxUnrolledGroups() const {
    return plan.getColumns() > 1
               ? 1
               : std::min<int64_t>(5, kMaxUnrolledLoads /
                                          (problem.maxTaps() * plan.getRows()));
  }

  /// Merges the last axes while one window covers each and they are contiguous.
  void mergeWholeAxes();
  /// Covers a range of contiguous elements with vectors.
  void forEachVector(const Span &range, int64_t unroll,
                     function_ref<void(const Index &, Lanes)> body) const;
  /// Like `forEachVector`, but gives all vectors at once if they are few.
  void withAllVectors(const Span &range,
                      function_ref<void(ArrayRef<Index>, Lanes)> body) const;
  /// Stores part of a result that is not read again, as the plan says.
  void write(Lanes lanes, Value value, const View &view,
             const Index &offset) const;
  /// Zeroes `channels` of the image's pixels in `rows` of the first axis.
  void zeroRows(ArrayRef<Index> outer, const Span &rows,
                const Span &channels) const;
  void forEachTask(ArrayRef<Index> counts,
                   function_ref<void(Task &)> body) const;

private:
  SmallVector<View *> views();
};

/// Calls `body` with operands whose innermost stride is 1, which are copies of
/// those whose stride is not.
void withUnitStrides(Emitter &b, PoolingOp op,
                     function_ref<void(const PoolOperands &)> body);

} // namespace poolir

#endif // POOLIR_CONVERSION_POOLTOAFFINE_KERNEL_H
