//===- Kernel.h - What the vector emitters share ----------------*- C++ -*-===//

#ifndef POOLIR_KERNELS_NEST_KERNEL_H
#define POOLIR_KERNELS_NEST_KERNEL_H

#include "Emit/Axis.h"
#include "Kernels/Nest/Body.h"

namespace poolir {

/// One op, ready to emit: outer x spatial axes x inner.
struct Kernel {
  /// Outer dimensions that are contiguous in every operand become one.
  Kernel(Emitter &b, const Problem &problem, const Plan &plan, Shape shape,
         const PoolOperands &operands, const Fusion &fusion);
  /// A copy of `other` for another problem, which runs within the task `host`.
  Kernel(const Kernel &other, const Problem &problem, Task &host);

  Emitter &b;
  const Problem &problem;
  const PoolSpec &spec;
  const Plan &plan;
  Shape shape;
  /// `pooled` is null if a forward op drops its values.
  View image, pooled, indices;
  Body prologue, epilogue;
  /// If set, gets each result first, with a function that writes it as usual.
  std::function<void(const Place &, Value, function_ref<void()>)> divert;

  bool isForward() const { return problem.direction == Direction::Forward; }
  Reduction reduction() const {
    return {b, problem, &plan, isForward() && indices};
  }
  const Axis &lastAxis() const { return shape.axes.back(); }
  ArrayRef<Axis> leadingAxes() const {
    return ArrayRef(shape.axes).drop_back();
  }
  /// The order of the partials along `axis`, if the axes are reduced from the
  /// first on. It is row-major only as long as those before have one tap. An
  /// i64 leaves no room for a scan's identity below it, so its ties go by
  /// number.
  Order orderAlong(size_t axis) const {
    return !problem.element.isInteger(64) &&
                   llvm::all_of(ArrayRef(shape.axes).take_front(axis),
                                std::mem_fn(&Axis::hasOneTap))
               ? Order::RowMajor
               : Order::Any;
  }
  /// Whether a vector spans several pixels, and not a pixel's channels.
  bool packsPixels() const { return plan.lanes != LaneAxis::Channels; }
  /// The lanes that hold `pixels` whole pixels.
  Lanes pixelLanes(int64_t pixels) const { return {pixels * problem.inner}; }
  /// The group widths, in pixels, for `size` pixels that are packed.
  SmallVector<int64_t> pixelWidths(const Index &size, int64_t unroll = 1) const;

  /// The elements to pool: those of the input or the output gradient, through
  /// the prologue. Every strategy reads them here.
  Value read(const Place &place) const;
  /// The same for the pixels from `sources` on, which may be padding.
  Value read(ArrayRef<Index> outer, ArrayRef<Source> sources,
             const Index &channel, Lanes lanes) const;
  /// Stores finished elements of the result, through the epilogue. Every
  /// strategy writes them here, and none reads them again.
  void write(const Place &place, Value value) const;

  /// Merges the last axes while one window covers each and they are contiguous.
  void mergeWholeAxes();
  /// Under a scalable plan, also emits `body` for fixed vectors, and runs that
  /// where they are as long. It needs fewer instructions, since it loads pairs.
  void withVectorSize(function_ref<void(const Kernel &)> body) const;
  /// Covers a range of contiguous elements with vectors.
  void forEachVector(const Span &range, int64_t unroll,
                     function_ref<void(const Index &, Lanes)> body) const;
  /// Like `forEachVector`, but gives all vectors at once if they are few.
  void withAllVectors(const Span &range,
                      function_ref<void(ArrayRef<Index>, Lanes)> body) const;
  /// Covers `channels` of `columns` in a row with vectors. `body` gets each
  /// one's place and the number of pixels in it.
  void forEachPlace(ArrayRef<Index> outer, ArrayRef<Index> row,
                    const Span &columns, const Span &channels,
                    function_ref<void(const Place &, int64_t)> body) const;
  /// Zeroes `channels` of the image's pixels in `rows` of the first axis.
  void zeroRows(ArrayRef<Index> outer, const Span &rows,
                const Span &channels) const;
  /// Emits `body` for the tasks that share a nest of loops with these `counts`.
  /// It gets the kernel as it is within a task.
  void forEachTask(ArrayRef<Index> counts,
                   function_ref<void(const Kernel &, Task &)> body) const;

private:
  SmallVector<View *> views();

  /// The size of the outer dimension that counts channels, or 1.
  Index channelGroups = 1;
  Task *host = nullptr;
  bool isScalable = plan.scalable;
};

/// Calls `body` with operands whose innermost stride is 1, which are copies of
/// those whose stride is not.
void withUnitStrides(Emitter &b, PoolingOp op,
                     function_ref<void(const PoolOperands &)> body);

/// Has `emit` compute the plan's number of planes at a time, as the channels of
/// small images in scratch space.
void emitAcrossPlanes(const Kernel &kernel, function_ref<void(Kernel &)> emit);

} // namespace poolir

#endif // POOLIR_KERNELS_NEST_KERNEL_H
