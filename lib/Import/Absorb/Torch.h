//===- Torch.h - Values of torch-mlir's torch dialect -----------*- C++ -*-===//
//
// Its ops are read by name and its types by their spelling, so no torch-mlir
// library is needed. Unless the host registers it, nothing has verified them.
//
//===----------------------------------------------------------------------===//

#ifndef POOLIR_IMPORT_ABSORB_TORCH_H
#define POOLIR_IMPORT_ABSORB_TORCH_H

#include "Import/Absorb/Term.h"

namespace poolir::import {

/// The name of a torch op without its dialect, such as "aten.relu", also if it
/// is wrapped in a `torch.operator`. It is empty for null and for other ops.
StringRef getTorchName(Operation *op);

/// A ranked tensor type without an encoding as it is, and a `!torch.vtensor` of
/// known rank as the builtin type with the same sign. Anything else gives null.
RankedTensorType asTensorType(Type type);

/// Whether `op` only tells what the sizes of its first operand are.
bool isShapeHint(Operation *op);

/// The users of `value`, but for hints.
SmallVector<Operation *> getTorchReaders(Value value);

/// Whether `op` is of the torch dialect, and has no effect.
bool isPureTorch(Operation *op);

bool isNone(Value value);

/// A `!torch.int` or `!torch.bool` as a factor times some dynamic sizes.
struct Product {
  int64_t factor = 1;
  SmallVector<Size, 3> sizes = {};

  /// The size of one dimension of a torch tensor.
  static Product ofSize(Value tensor, int dim);
  /// Fails for a value that has no such form.
  static std::optional<Product> evaluate(Value value);

  std::optional<Product> times(const Product &other) const;
  bool operator==(const Product &other) const;
};

/// The value of a constant integer or boolean.
std::optional<int64_t> getTorchInteger(Value value);
/// The value of a constant integer or float.
std::optional<double> getTorchNumber(Value value);
/// The entries of a list that is written out, and that nothing changes.
std::optional<SmallVector<Value>> getTorchList(Value value);
/// The dimension of a tensor that a constant names, from either end.
std::optional<int> getTorchDim(Value value, int64_t rank);

} // namespace poolir::import

#endif // POOLIR_IMPORT_ABSORB_TORCH_H
