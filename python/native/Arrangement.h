//===- Arrangement.h - Any array as the operand of a kernel -----*- C++ -*-===//
//
// A kernel takes batch axes, pooled axes and channels, in one of three layouts.
// An array is seen so by the order in which its axes lie in memory: those
// behind the last pooled one are the channels, and the others the batch. For
// example, pooling H and W of
//
//   N, C, H, W in C's order         is channels_first
//   N, C, H, W in Fortran's order   is channels_last on 1, W, H, C x N
//   a series W                      is channels_first on 1, 1, 1, W
//
//===----------------------------------------------------------------------===//

#ifndef POOLIR_PYTHON_NATIVE_ARRANGEMENT_H
#define POOLIR_PYTHON_NATIVE_ARRANGEMENT_H

#include "Geometry.h"
#include "poolir/Dialect/Pool/IR/PoolSpec.h"

namespace poolir {

/// Which axes a kernel must see in the caller's order, because indices and ties
/// count through them.
enum class Numbering : uint8_t { None, Plane, Tensor };

/// The axes from the outermost in memory to the innermost. The `pooled` ones of
/// size 1 go beside the other pooled ones, since they may be longer in a
/// result.
Axes memoryOrder(llvm::ArrayRef<int64_t> shape, llvm::ArrayRef<int64_t> strides,
                 llvm::ArrayRef<unsigned> pooled);

class Arrangement {
public:
  /// For arrays like one of `shape` whose axes lie in `memory` order.
  Arrangement(llvm::ArrayRef<int64_t> shape, llvm::ArrayRef<unsigned> memory,
              llvm::ArrayRef<unsigned> pooled, Numbering numbering);

  /// The shape that the kernel sees.
  Sizes merge(llvm::ArrayRef<int64_t> shape) const;
  /// The strides that it sees, or nothing if it cannot walk the array in place.
  std::optional<Sizes> mergeStrides(llvm::ArrayRef<int64_t> shape,
                                    llvm::ArrayRef<int64_t> strides) const;

  Layout layout;
  /// The array's axes as the kernel nests them.
  Axes order;
  /// Which of the pooled axes each of the kernel's is. A series has a row axis
  /// before its one.
  Axes spatial;

private:
  /// How many axes of `order` make each of the kernel's.
  Axes groups;
};

} // namespace poolir

#endif // POOLIR_PYTHON_NATIVE_ARRANGEMENT_H
