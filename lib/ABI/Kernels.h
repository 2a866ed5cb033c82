//===- Kernels.h - Poolings that a host runs on its own threads -*- C++ -*-===//
//
// docs/hosts.md describes the ABI.
//
//===----------------------------------------------------------------------===//

#ifndef POOLIR_ABI_KERNELS_H
#define POOLIR_ABI_KERNELS_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/OwningOpRef.h"

namespace poolir {

/// The nested module that `--pool-outline-kernels` puts the kernels in.
constexpr llvm::StringLiteral kKernelsModuleName = "pool_kernels";

/// What a kernel asks of its caller.
struct KernelNeeds {
  /// The number of tasks of each phase.
  llvm::SmallVector<int64_t> tasks;
  /// A function in no module. It takes an index for each `?` of the operands,
  /// asserts that they fit, and gives the bytes of shared and of local scratch.
  mlir::OwningOpRef<mlir::func::FuncOp> scratch;
};

/// Gives a function of loops over tasks the parameters `shared`, `local`,
/// `phase`, `begin` and `end`, and makes it run just those tasks, with no
/// allocation.
llvm::FailureOr<KernelNeeds> makeKernel(mlir::func::FuncOp function);

/// A function in no module that tells a C caller the `needs`. It takes a phase,
/// a memref for its tasks and the two sizes of scratch, and the dynamic sizes.
mlir::func::FuncOp createQuery(const KernelNeeds &needs, llvm::StringRef name);

} // namespace poolir

#endif // POOLIR_ABI_KERNELS_H
