//===- Wrapper.h - The C calling convention ---------------------*- C++ -*-===//
//
// A wrapper takes the arguments, then the results, then an int64_t for every
// `?` among their types. Memrefs are plain pointers.
//
//===----------------------------------------------------------------------===//

#ifndef POOLIR_ABI_WRAPPER_H
#define POOLIR_ABI_WRAPPER_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinTypes.h"

namespace poolir {

/// On a wrapper: the type that the function had on memrefs.
constexpr llvm::StringLiteral kSignatureAttrName = "pool.signature";
/// On a wrapper: the message of each status, from 1 up.
constexpr llvm::StringLiteral kChecksAttrName = "pool.checks";

/// The status of a wrapper that could not allocate.
constexpr int32_t kOutOfMemory = -1;
/// The status of an object that has no variant for the CPU.
constexpr int32_t kUnsupportedCpu = -2;

/// `int32_t(int64_t *slots)` calls the wrapper with one slot for each of its
/// parameters. A float is passed as the bits of a double.
constexpr llvm::StringLiteral kPackedSuffix = ".packed";
/// `int32_t(int64_t *slots)` fills in the slots of the results' sizes.
constexpr llvm::StringLiteral kSizesSuffix = ".sizes";

/// Whether a wrapper takes a parameter of `type`: a number of C, or a memref of
/// those or of 16-bit floats.
bool canPass(mlir::Type type);

/// Reports why `function`, on memrefs, can have no wrapper.
mlir::LogicalResult verifySignature(mlir::func::FuncOp function);

/// The sizes of `type`, then any strides and offset that its layout spells out.
/// Each dynamic one is a parameter.
llvm::SmallVector<int64_t> getLayoutFields(mlir::MemRefType type);

/// Adds the two entry points above for `wrapper`, whose last parameters are the
/// `resultSizes`. Those may depend on its other parameters by pure ops alone.
void addPackedEntries(mlir::func::FuncOp wrapper,
                      llvm::ArrayRef<mlir::Value> resultSizes);

} // namespace poolir

#endif // POOLIR_ABI_WRAPPER_H
