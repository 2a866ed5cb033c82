//===- IndexCheck.h - Whether indices lie in their windows ------*- C++ -*-===//
//
// PyTorch's gradient of a maximum follows any index. Ours skips one that is no
// tap of its own window (I3), so PyTorch must get the calls that have one.
//
//===----------------------------------------------------------------------===//

#ifndef POOLIR_PYTHON_NATIVE_TORCH_INDEXCHECK_H
#define POOLIR_PYTHON_NATIVE_TORCH_INDEXCHECK_H

#include "llvm/ADT/SmallVector.h"

#include <cstdint>
#include <tuple>

namespace poolir::libtorch {

/// A dense array of indices: `planes` x the outputs of each axis x `channels`.
struct IndexCheck {
  struct Axis {
    int64_t inputs, outputs;
    /// The kernel is 0 for adaptive windows.
    int64_t kernel, stride, padding, dilation;

    auto fields() const {
      return std::tie(inputs, outputs, kernel, stride, padding, dilation);
    }
    bool operator==(const Axis &other) const {
      return fields() == other.fields();
    }
  };

  bool operator==(const IndexCheck &other) const {
    return planes == other.planes && channels == other.channels &&
           axes == other.axes;
  }

  /// True only if each index is a valid tap of its own window. In windows that
  /// span millions of elements, it may be false even so.
  bool passes(const int64_t *indices) const;

  int64_t planes, channels;
  /// Two or three.
  llvm::SmallVector<Axis, 3> axes;
};

} // namespace poolir::libtorch

#endif // POOLIR_PYTHON_NATIVE_TORCH_INDEXCHECK_H
