//===- Detail.h - What all pooling ops share --------------------*- C++ -*-===//

#ifndef POOLIR_DIALECT_POOL_IR_DETAIL_H
#define POOLIR_DIALECT_POOL_IR_DETAIL_H

#include "poolir/Dialect/Pool/IR/PoolOps.h"

namespace poolir::detail {

/// The attributes that spell `spec`, leaving out those at their default.
mlir::NamedAttrList toAttributes(mlir::Builder &builder, Direction direction,
                                 const PoolSpec &spec);
/// Adds the `rounding` or `auto_pad` attribute that spells `rule`.
void addSizeRule(mlir::Builder &builder, mlir::NamedAttrList &attrs,
                 SizeRule rule);
SizeRule getSizeRule(mlir::Operation *op);

void build(mlir::OpBuilder &builder, mlir::OperationState &state,
           Direction direction, const PoolSpec &spec,
           const PoolOperands &operands);
mlir::ParseResult parse(mlir::OpAsmParser &parser, mlir::OperationState &state,
                        Direction direction);
void print(mlir::OpAsmPrinter &printer, PoolingOp op);

llvm::LogicalResult verifyClauses(PoolingOp op);
llvm::LogicalResult verify(PoolingOp op);

void getEffects(
    PoolingOp op,
    llvm::SmallVectorImpl<mlir::MemoryEffects::EffectInstance> &effects);
llvm::LogicalResult
reifyResultShapes(PoolingOp op, mlir::OpBuilder &builder,
                  mlir::ReifiedRankedShapedTypeDims &shapes);

llvm::LogicalResult readProperties(mlir::DialectBytecodeReader &reader,
                                   mlir::OperationState &state);
void writeProperties(mlir::Operation *op, mlir::DialectBytecodeWriter &writer);

} // namespace poolir::detail

#endif // POOLIR_DIALECT_POOL_IR_DETAIL_H
