//===- Problem.h - One call from PyTorch, with its sizes --------*- C++ -*-===//

#ifndef POOLIR_PYTHON_NATIVE_TORCH_PROBLEM_H
#define POOLIR_PYTHON_NATIVE_TORCH_PROBLEM_H

#include "IndexCheck.h"
#include "Plans.h"

#include <chrono>

namespace poolir::libtorch {

/// Whether the caller keeps a call's indices to itself, as max_pool2d does with
/// its result, and poolir::pool_grad with its argument.
enum class Indices : uint8_t { Public, Private };

class Problem {
public:
  Problem(const Plan &plan, const Call &call);

  /// Runs our kernel and puts the results on `stack`. Or else it returns the
  /// reason why the call is still to be made by PyTorch.
  std::string run(Indices indices, uint64_t *stack);

  const Plan &plan;
  const Call &call;
  /// The sizes of the forward op's input.
  const Sizes image;
  /// The memory format of the results, and of the inputs that a kernel gets.
  const bool isChannelsLast;
  /// When the call began, or when its kernel was compiled.
  std::chrono::steady_clock::time_point start =
      std::chrono::steady_clock::now();

private:
  const char *findShapes();
  const char *weigh() const;
  IndexCheck indexCheck() const;
  const char *launch(Indices indices, uint64_t *stack);

  Axes axes, order;
  Sizes pooled;
};

} // namespace poolir::libtorch

#endif // POOLIR_PYTHON_NATIVE_TORCH_PROBLEM_H
