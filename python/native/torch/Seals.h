//===- Seals.h - Indices that are known to be our own -----------*- C++ -*-===//
//
// Checking indices costs a pass over them, which can be half the time of the
// gradient. Those that our forward kernel wrote need none while they stay as
// they are. A seal makes their storage copy-on-write, which PyTorch undoes
// before it lets anything write there, even through `.data` or NumPy.
//
//===----------------------------------------------------------------------===//

#ifndef POOLIR_PYTHON_NATIVE_TORCH_SEALS_H
#define POOLIR_PYTHON_NATIVE_TORCH_SEALS_H

#include "IndexCheck.h"
#include "LibTorch.h"

namespace poolir::libtorch {

/// Records that new, dense `indices` would pass `check`.
void seal(Tensor &indices, std::shared_ptr<const IndexCheck> check);

/// Whether dense `indices` were sealed for the same check, and not written.
bool isSealed(const Tensor &indices, const IndexCheck &check);

} // namespace poolir::libtorch

#endif // POOLIR_PYTHON_NATIVE_TORCH_SEALS_H
