//===- Plans.h - What to do with a call from PyTorch ------------*- C++ -*-===//
//
// Python decides once for an op's attributes, in poolir/torch/_planner.py.
// Later calls, of any size, find that plan here and follow it without the GIL.
//
//===----------------------------------------------------------------------===//

#ifndef POOLIR_PYTHON_NATIVE_TORCH_PLANS_H
#define POOLIR_PYTHON_NATIVE_TORCH_PLANS_H

#include "../KernelSet.h"
#include "LibTorch.h"

namespace poolir::libtorch {

/// A tensor, or else the integers of a list or a number.
struct Argument {
  Tensor tensor;
  llvm::SmallVector<int64_t, 3> integers;
  bool isNone = false;
};

/// One call of a pooling op.
struct Call {
  /// That of the forward op.
  const Tensor &input() const { return arguments[isBackward].tensor; }
  /// The size that an adaptive forward op asks for, which no plan depends on.
  llvm::ArrayRef<int64_t> outputSize() const;

  const char *op;
  bool isBackward;
  /// Whether it came through a function of poolir.torch.
  bool isAsked;
  llvm::ArrayRef<Argument> arguments;
};

/// poolir/torch/_planner.py describes the fields.
struct Plan {
  /// Null if Python cannot compile just now.
  SharedKernel compile(const Call &call, const KernelForm &form) const;

  std::string op, dtype, attributes, reason;
  /// Null if all calls are handed back to PyTorch, for the `reason`.
  std::shared_ptr<KernelSet> kernels;
  size_t rank = 0;
  int64_t leastWork = 0;
  bool keepsChannelsLast = false, hasIndices = false, isMean = false,
       needsWholeWindow = false;
};

/// Null if Python cannot make one just now.
std::shared_ptr<const Plan> findPlan(const Call &call);

} // namespace poolir::libtorch

#endif // POOLIR_PYTHON_NATIVE_TORCH_PLANS_H
