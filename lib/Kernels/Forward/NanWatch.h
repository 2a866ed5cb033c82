//===- NanWatch.h - Noticing NaNs on the side -------------------*- C++ -*-===//
//
// A max that propagates NaN costs x86 twice as much as a plain one, at every
// step. Adding up the loaded values is cheaper where windows overlap. The exact
// code then runs again only on rows whose sum is NaN, as it also is if they
// hold infinities of both signs.
//
//===----------------------------------------------------------------------===//

#ifndef POOLIR_KERNELS_FORWARD_NANWATCH_H
#define POOLIR_KERNELS_FORWARD_NANWATCH_H

#include "Kernels/Nest/Tasks.h"

namespace poolir {

class NanWatch {
public:
  /// Clears its state at the insertion point, which must be outside the task's
  /// loops.
  NanWatch(Emitter &b, Task &task);

  /// Records a float value of fixed lanes.
  void observe(Value value) { observed.push_back(value); }
  /// Runs `body` if a value may have been NaN since this was last asked.
  void ifSeen(function_ref<void()> body);

private:
  Value totalFor(Type type);
  void clear(Value total);
  void add(ArrayRef<Value> values);

  Emitter &b;
  Task &task;
  /// New totals are cleared before this op.
  Operation *anchor;
  SmallVector<Value> observed;
  /// A memref for each type observed, which holds the sum so far.
  llvm::MapVector<Type, Value> totals;
};

} // namespace poolir

#endif // POOLIR_KERNELS_FORWARD_NANWATCH_H
