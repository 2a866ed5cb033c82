//===- Trial.h - Emitting a plan only to look at it -------------*- C++ -*-===//

#ifndef POOLIR_SCHEDULE_TRIAL_H
#define POOLIR_SCHEDULE_TRIAL_H

#include "Analysis/Problem.h"
#include "Schedule/Work.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace poolir {

/// The sizes of an op's image and of its pooled operands in one call.
struct CallSizes {
  llvm::SmallVector<int64_t, 6> image, pooled;
};

/// A copy of one kernel in a function of its own, whose arguments are memrefs
/// of its operands. So it serves ops on tensors too.
class Trial {
public:
  explicit Trial(PoolingOp op);

  /// Text that is the same for ops that would get the same plan.
  std::string fingerprint();

  /// The work of `plan` at each of `sizes`, or nothing if its code would take
  /// more than about `mostOps`.
  llvm::SmallVector<Work, 0> count(Plan plan, const Machine &machine,
                                   llvm::ArrayRef<CallSizes> sizes,
                                   int64_t mostOps);

  /// The ops that all counts so far have emitted, which compile time follows.
  int64_t emittedOps = 0;

private:
  Shapes shapesAt(const CallSizes &sizes);

  mlir::OwningOpRef<mlir::func::FuncOp> function;
  PoolingOp copy;
};

} // namespace poolir

#endif // POOLIR_SCHEDULE_TRIAL_H
