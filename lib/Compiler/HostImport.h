//===- HostImport.h - Importing only what becomes a kernel ------*- C++ -*-===//

#ifndef POOLIR_COMPILER_HOSTIMPORT_H
#define POOLIR_COMPILER_HOSTIMPORT_H

#include "ABI/Eligibility.h"
#include "Compiler/Source.h"

namespace poolir {

/// A pooling that stays with the host.
struct LeftPooling {
  std::string op;
  std::string problem;
  std::string reason;
};

/// The types of the first operand and the results of `op`.
std::string describeProblem(mlir::Operation *op);

/// Adds `op` to `left`, with a remark.
void leave(mlir::Operation *op, std::string reason,
           std::vector<LeftPooling> &left);

/// Converts the poolings of `host` that should be kernels to pool ops. The
/// others keep the spelling that the host knows best, and are added to `left`.
llvm::LogicalResult importForHost(const Session &session, mlir::ModuleOp host,
                                  const HostLimits &limits,
                                  std::vector<LeftPooling> &left);

/// Fuses the pool ops of `host` that can then still be kernels. The neighbours
/// of the others stay as they are.
llvm::LogicalResult fuseForHost(const Session &session, mlir::ModuleOp host,
                                const HostLimits &limits);

} // namespace poolir

#endif // POOLIR_COMPILER_HOSTIMPORT_H
