//===- Tasks.h - Splitting a loop nest among tasks --------------*- C++ -*-===//
//
// The one `affine.parallel` runs a bounded number of tasks. Each takes a
// contiguous share of the nest's iterations, so it pays for its scratch space
// and its divisions once, and a small problem is a single task.
//
//===----------------------------------------------------------------------===//

#ifndef POOLIR_KERNELS_NEST_TASKS_H
#define POOLIR_KERNELS_NEST_TASKS_H

#include "Emit/Loops.h"

namespace poolir {

class Task {
public:
  Task(Emitter &b, ArrayRef<Index> counts, const Span &share);

  /// Enters the next `levels` loops of the nest.
  void enter(size_t levels, function_ref<void(ArrayRef<Index>)> body);
  /// Enters all the loops that are left.
  void enterRest(function_ref<void(ArrayRef<Index>)> body) {
    enter(counts.size() - depth, body);
  }

  /// Runs all of another nest of loops, as a task within this one.
  void runNest(ArrayRef<Index> inner, function_ref<void(Task &)> body);

  /// A memref of one value on the stack, which may be asked for inside loops.
  Value allocateCell(Type type);
  /// A one-dimensional buffer that lives as long as the task. Call this before
  /// entering any loop.
  Value allocate(Type element, const Index &size);
  void release();

private:
  Emitter &b;
  SmallVector<Index> counts;
  /// The task's iterations of each loop, numbered through the whole nest.
  SmallVector<Span, 0> shares;
  size_t depth = 0;
  Index flat = 0;
  /// Buffers on the stack go before this op, outside all loops.
  Operation *anchor;
  int64_t stackBytes = 0;
  Values onHeap;
};

/// Emits `body` for tasks that share a nest of loops with the given `counts`,
/// which moves `bytes` of memory in all.
void forEachTask(Emitter &b, ArrayRef<Index> counts, const Index &bytes,
                 int64_t taskBytes, function_ref<void(Task &)> body);

} // namespace poolir

#endif // POOLIR_KERNELS_NEST_TASKS_H
