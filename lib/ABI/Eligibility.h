//===- Eligibility.h - Which poolings can be kernels ------------*- C++ -*-===//

#ifndef POOLIR_ABI_ELIGIBILITY_H
#define POOLIR_ABI_ELIGIBILITY_H

#include "mlir/IR/BuiltinOps.h"
#include "poolir/Dialect/Pool/IR/PoolOps.h"

namespace poolir {

/// What a host cannot give to a kernel.
struct HostLimits {
  /// Whether it has no libm and small stacks, and lays out arrays itself.
  bool isFreestanding = false;
  /// The element types that it replaces by others, as MLIR spells them.
  llvm::ArrayRef<std::string> retypes = {};
  /// Whether the target multiplies and adds, and rounds, in one instruction.
  bool hasFma = false;
};

/// The type of a kernel's parameter for an operand of `type`.
mlir::Type toBuffer(mlir::Type type);

/// Why `op` cannot be a kernel of `host`. It is empty if it can.
std::string whyNoKernel(PoolingOp op, mlir::ModuleOp host,
                        const HostLimits &limits);

/// Does the work of `--pool-outline-kernels`, and leaves the other ops without
/// a remark. The func dialect must be loaded.
llvm::LogicalResult outlineKernels(mlir::ModuleOp host,
                                   const HostLimits &limits);

} // namespace poolir

#endif // POOLIR_ABI_ELIGIBILITY_H
