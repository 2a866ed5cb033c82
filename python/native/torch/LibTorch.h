//===- LibTorch.h - The parts of PyTorch that we call -----------*- C++ -*-===//
//
// poolir is built without PyTorch, and looks these functions up in the copy
// that the process has loaded. Most belong to its stable C interface. That one
// swallows exceptions and says nothing of autograd, so a few are C++ functions.
// Their symbols spell out their parameters: if PyTorch changes one, the look-up
// fails, and nothing is called wrongly.
//
//===----------------------------------------------------------------------===//

#ifndef POOLIR_PYTHON_NATIVE_TORCH_LIBTORCH_H
#define POOLIR_PYTHON_NATIVE_TORCH_LIBTORCH_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"

#include <memory>
#include <optional>
#include <string>

namespace poolir::libtorch {

/// Finds the functions in the loaded `library`. Throws if one is missing.
/// `isTested` says that the layout of its storages is known.
void load(const std::string &library, bool isTested);
/// The address of another function there. Throws if it is missing.
void *find(const std::string &symbol);

/// The layout of at::Tensor, which is a counted pointer. This copy of it does
/// not count, but has a destructor so that functions return it the same way.
struct RawTensor {
  ~RawTensor() {} // NOLINT(modernize-use-equals-default)
  void *impl;
};

/// Owns a tensor, or is null.
class Tensor {
public:
  Tensor() = default;
  /// Takes over a value from the stack of a boxed kernel.
  static Tensor fromStack(uint64_t value);
  /// Takes over the result of a C++ function.
  static Tensor adopt(const RawTensor &result);
  /// An uninitialized tensor on the CPU, or null if memory ran out.
  static Tensor allocate(int32_t dtype, llvm::ArrayRef<int64_t> sizes,
                         llvm::ArrayRef<int64_t> strides);

  explicit operator bool() const { return handle != nullptr; }
  const RawTensor &raw() const { return *handle; }
  uint64_t releaseToStack();

  bool isDefined() const;
  /// Whether an op that arrives above autograd may simply compute on this
  /// tensor's memory: nothing wraps it, watches it or will differentiate it.
  bool isPlainInference() const;
  bool hasNames() const;
  /// Whether the storage holds every element. It may have been freed or shrunk.
  bool hasMemory() const;
  int64_t storageBytes() const;
  /// Throws PyTorch's error for a view that reaches past its storage, if so.
  void checkBounds() const;

  int32_t dtype() const;
  llvm::ArrayRef<int64_t> sizes() const;
  llvm::ArrayRef<int64_t> strides() const;
  /// Reading leaves a lazy clone shared.
  const void *data() const;
  bool copyFrom(const Tensor &source);

  /// Does nothing in an untested release, with an unusual allocator, or where a
  /// mode or a hook for saved tensors may get hold of the tensor.
  void makeCopyOnWrite();
  bool isCopyOnWrite() const;

private:
  struct Delete {
    void operator()(RawTensor *handle) const;
  };
  explicit Tensor(RawTensor *handle) : handle(handle) {}

  std::unique_ptr<RawTensor, Delete> handle;
};

/// Takes over a list from the stack, and appends its integers.
void takeList(uint64_t value, llvm::SmallVectorImpl<int64_t> &items);
/// Takes over an optional from the stack, and returns the value inside.
std::optional<uint64_t> takeOptional(uint64_t value);

bool isGradEnabled();

int32_t getNumThreads();
/// Runs `task` over [0, count) on PyTorch's threads.
void parallelFor(int64_t count, void (*task)(int64_t, int64_t, void *),
                 void *context);

/// Kernels of `aten` for one dispatch key, which hide the earlier ones for as
/// long as this lives.
class Library {
public:
  using Kernel = void (*)(uint64_t *stack, uint64_t inputs, uint64_t outputs);

  explicit Library(const char *dispatchKey);
  void add(const char *op, Kernel kernel);

private:
  struct Delete {
    void operator()(void *handle) const;
  };
  std::unique_ptr<void, Delete> handle;
};

} // namespace poolir::libtorch

#endif // POOLIR_PYTHON_NATIVE_TORCH_LIBTORCH_H
