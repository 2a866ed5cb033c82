//===- Counts.h - What became of PyTorch's calls ----------------*- C++ -*-===//

#ifndef POOLIR_PYTHON_NATIVE_TORCH_COUNTS_H
#define POOLIR_PYTHON_NATIVE_TORCH_COUNTS_H

#include "Problem.h"

namespace poolir::libtorch {

/// Adds a call that has just ended to the next report. Without a `reason`, our
/// kernel ran it.
void count(const std::shared_ptr<const Plan> &plan, const Problem &problem,
           llvm::StringRef reason);

} // namespace poolir::libtorch

#endif // POOLIR_PYTHON_NATIVE_TORCH_COUNTS_H
