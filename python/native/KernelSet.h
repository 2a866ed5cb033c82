//===- KernelSet.h - One op, for arrays of any size -------------*- C++ -*-===//
//
// Python checks a call's arguments once, and describes the op without its
// sizes. From then on NumPy's and PyTorch's calls work out their shapes and
// pick their kernel here, and return to Python only to compile one.
//
//===----------------------------------------------------------------------===//

#ifndef POOLIR_PYTHON_NATIVE_KERNELSET_H
#define POOLIR_PYTHON_NATIVE_KERNELSET_H

#include "Arrangement.h"
#include "Compiler/Jit.h"

#include <list>
#include <nanobind/nanobind.h>

namespace poolir {

/// All that a kernel's text depends on besides its op.
struct KernelForm {
  KernelForm(const Arrangement &arrangement, llvm::ArrayRef<int64_t> image,
             llvm::ArrayRef<int64_t> pooled);

  bool operator==(const KernelForm &other) const;
  /// The arguments of `Pooling.op` in poolir/_ops.py.
  nanobind::tuple toPython() const;

  Layout layout;
  Axes spatial;
  Sizes image, pooled;
  /// A bit for each operand that is not dense.
  unsigned strided = 0;
};

/// A program of one function, whose arguments are the op's operands.
using SharedKernel = std::shared_ptr<LoadedProgram>;

/// An operand as a kernel sees it.
struct KernelOperand {
  const void *data;
  llvm::ArrayRef<int64_t> sizes;
  /// Only a strided operand needs them.
  Sizes strides;
};

/// The argument of the kernel's entry point.
llvm::SmallVector<int64_t, 40> slotsFor(const SharedKernel &kernel,
                                        llvm::ArrayRef<KernelOperand> operands);

/// With that base, nanobind hands out the set's own shared pointer, which can
/// be dropped without the GIL.
class KernelSet : public std::enable_shared_from_this<KernelSet> {
public:
  KernelSet(Geometry geometry, size_t mostChannelCounts, size_t mostShapes)
      : geometry(std::move(geometry)), limits{mostChannelCounts, mostShapes} {}

  /// The most specialised kernel for `form` that the limits leave room for.
  /// `compile` gets the form with that kernel's open sizes. Any thread may call
  /// this, without the GIL.
  SharedKernel
  kernelFor(const KernelForm &form,
            llvm::function_ref<SharedKernel(const KernelForm &)> compile);

  const Geometry geometry;

private:
  /// The kernel for any sizes, then those for one channel count, and then those
  /// for one shape. Python's bounded cache owns them.
  struct Node {
    KernelForm form;
    std::weak_ptr<LoadedProgram> kernel;
    std::list<Node> narrower;
  };

  KernelForm opened(KernelForm form, bool keepsChannels) const;

  const size_t limits[2];
  std::list<Node> roots;
};

} // namespace poolir

#endif // POOLIR_PYTHON_NATIVE_KERNELSET_H
