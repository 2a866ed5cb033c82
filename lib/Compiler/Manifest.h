//===- Manifest.h - What an object says of its kernels ----------*- C++ -*-===//
//
// docs/hosts.md describes the fields.
//
//===----------------------------------------------------------------------===//

#ifndef POOLIR_COMPILER_MANIFEST_H
#define POOLIR_COMPILER_MANIFEST_H

#include "Compiler/HostImport.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace llvm {
class Module;
} // namespace llvm

namespace poolir {

/// On a kernel's declaration: the number of tasks of each phase.
constexpr llvm::StringLiteral kPhasesAttrName = "pool.phases";
/// There too: the bytes of shared and of local scratch, or -1 where they depend
/// on dynamic sizes.
constexpr llvm::StringLiteral kScratchAttrName = "pool.scratch_bytes";

/// Adds to `object` a JSON string that describes the kernels, which `host`
/// declares with those attributes, and the poolings that are `left`.
void embedManifest(llvm::Module &object, mlir::ModuleOp host,
                   llvm::ArrayRef<mlir::func::FuncOp> declarations,
                   llvm::ArrayRef<LeftPooling> left, bool isFreestanding);

} // namespace poolir

#endif // POOLIR_COMPILER_MANIFEST_H
