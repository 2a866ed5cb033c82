//===- PoolOps.h - The ops of the pool dialect ------------------*- C++ -*-===//

#ifndef POOLIR_DIALECT_POOL_IR_POOLOPS_H
#define POOLIR_DIALECT_POOL_IR_POOLOPS_H

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/OpDefinition.h"
#include "mlir/Interfaces/DestinationStyleOpInterface.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "poolir/Dialect/Pool/IR/PoolSpec.h"

namespace poolir {
// The inherited methods of DestinationStyleOpInterface name these unqualified.
using mlir::BaseMemRefType, mlir::OpOperand, mlir::TensorType, mlir::Value;
} // namespace poolir

#include "poolir/Dialect/Pool/IR/PoolInterfaces.h.inc"
#define GET_OP_CLASSES
#include "poolir/Dialect/Pool/IR/PoolOps.h.inc"

namespace poolir {

/// The shape that sliding windows pool `input` to. Dynamic sizes stay dynamic,
/// and a size is 0 where no window fits.
llvm::SmallVector<int64_t> inferPooledShape(const PoolSpec &spec,
                                            llvm::ArrayRef<int64_t> input);

/// Creates the op of the right rank and form for `spec` on given destinations.
PoolingOp createPoolingOp(mlir::OpBuilder &builder, mlir::Location loc,
                          Direction direction, const PoolSpec &spec,
                          const PoolOperands &operands);

/// The same, with a copy of the code of `fusion`: a `pool.fused`, unless that
/// is empty.
PoolingOp createPoolingOp(mlir::OpBuilder &builder, mlir::Location loc,
                          Direction direction, const PoolSpec &spec,
                          const PoolOperands &operands, const Fusion &fusion);

/// Pools `input` into new destinations: `tensor.empty` for a tensor and
/// `memref.alloc` for a memref. An `indexType` asks for indices as well.
/// Adaptive pooling needs `adaptiveSizes`, one per spatial axis.
PoolingOp createPool(mlir::OpBuilder &builder, mlir::Location loc,
                     const PoolSpec &spec, mlir::Value input,
                     mlir::Type indexType = {},
                     llvm::ArrayRef<mlir::OpFoldResult> adaptiveSizes = {});

/// Creates the gradient of `forward` for an output gradient, into a new
/// destination. It uses the indices of `forward` if there are any.
PoolingOp createGradient(mlir::OpBuilder &builder, mlir::Location loc,
                         PoolingOp forward, mlir::Value outputGradient);

/// The same op without a `pad_mode`, if it has one that no result depends on.
std::optional<PoolSpec> withoutPadMode(PoolingOp op);

/// Adds the canonical forms that `--canonicalize` applies.
void populateCanonicalizationPatterns(mlir::RewritePatternSet &patterns);

} // namespace poolir

#endif // POOLIR_DIALECT_POOL_IR_POOLOPS_H
