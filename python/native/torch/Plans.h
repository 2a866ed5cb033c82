//===- Plans.h - What to do with a call from PyTorch ------------*- C++ -*-===//
//
// Python decides once for each problem, in poolir/torch/_planner.py. Later
// calls find that plan here, and follow it without the GIL.
//
//===----------------------------------------------------------------------===//

#ifndef POOLIR_PYTHON_NATIVE_TORCH_PLANS_H
#define POOLIR_PYTHON_NATIVE_TORCH_PLANS_H

#include "Compiler/Jit.h"
#include "IndexCheck.h"
#include "LibTorch.h"

#include <array>
#include <atomic>

namespace poolir::libtorch {

/// A tensor, or else the integers of a list or a number.
struct Argument {
  Tensor tensor;
  llvm::SmallVector<int64_t, 3> integers;
  bool isNone = false;
};

/// What became of a call: as planned, or why it was handed back all the same.
enum class Outcome : uint8_t { AsPlanned, NoMemory, Named, StrayIndex };

/// Whether the caller keeps a call's indices to itself, as max_pool2d does with
/// its result, and poolir::pool_grad with its argument.
enum class Indices : uint8_t { Public, Private };

struct Plan {
  /// A dense tensor that the kernel takes.
  struct Operand {
    /// The number of the argument that it comes from, or none for a result.
    std::optional<size_t> source;
    /// Whether it is a result, or a copy of an argument with other strides.
    bool isNew;
    int32_t dtype;
    std::vector<int64_t> sizes, strides;
    int64_t bytes;
  };

  /// Runs the kernel and puts the results on `stack`. With any outcome but the
  /// planned one, the call is still to be made by PyTorch.
  Outcome run(llvm::ArrayRef<Argument> arguments, Indices indices,
              uint64_t *stack) const;

  std::string op, problem, reason;
  /// Null if the problem is handed back to PyTorch, for the `reason`.
  std::shared_ptr<LoadedProgram> program;
  LoadedProgram::Entry entry = nullptr;
  std::vector<Operand> operands;
  /// The values of the sizes that the kernel leaves open.
  std::vector<int64_t> openSizes;
  /// Where the op has indices: a gradient's second operand, or else the last.
  std::shared_ptr<const IndexCheck> indexCheck;
  /// The calls with each outcome since the last report.
  std::array<std::atomic<int64_t>, size_t(Outcome::StrayIndex) + 1> calls{};
};

/// The plan for a call of `op`, or null if Python cannot make one just now.
/// `isAsked` says that the call came through a function of poolir.torch.
std::shared_ptr<Plan> findPlan(const char *op, bool isAsked,
                               llvm::ArrayRef<Argument> arguments);

} // namespace poolir::libtorch

#endif // POOLIR_PYTHON_NATIVE_TORCH_PLANS_H
