//===- Detail.h - What all pooling ops share --------------------*- C++ -*-===//

#ifndef POOLIR_DIALECT_POOL_IR_DETAIL_H
#define POOLIR_DIALECT_POOL_IR_DETAIL_H

#include "poolir/Dialect/Pool/IR/PoolOps.h"

namespace poolir::detail {

/// The clause `name` of `op`, or null if it has none of this type.
template <typename AttrT = mlir::Attribute>
AttrT getClause(mlir::Operation *op, llvm::StringRef name) {
  return llvm::dyn_cast_or_null<AttrT>(
      op->getInherentAttr(name).value_or(nullptr));
}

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

/// Whether every kind takes elements of `type` (V5).
bool isElementType(mlir::Type type);
/// The product of the static sizes other than 0, which saturates.
uint64_t staticProduct(llvm::ArrayRef<int64_t> shape);
/// Whether `size` is dynamic, or one that a spatial axis may have.
bool isSpatialSize(int64_t size);

/// Whether `pool.fused` can stand for the op with this name, less its "pool.".
bool isFusableName(llvm::StringRef name);

/// What `getRoles` and `getFusion` rely on.
llvm::LogicalResult verifyStructure(FusedOp op);
/// The operands and the code of the bodies, once the rest has been verified.
llvm::LogicalResult verifyBodies(FusedOp op);
llvm::LogicalResult verifyClauses(PoolingOp op);
llvm::LogicalResult verify(PoolingOp op);

void getEffects(
    PoolingOp op,
    llvm::SmallVectorImpl<mlir::MemoryEffects::EffectInstance> &effects);
mlir::Speculation::Speculatability getSpeculatability(PoolingOp op);
llvm::LogicalResult
reifyResultShapes(PoolingOp op, mlir::OpBuilder &builder,
                  mlir::ReifiedRankedShapedTypeDims &shapes);

void addBytecodeInterface(PoolDialect &dialect);
llvm::LogicalResult readProperties(mlir::DialectBytecodeReader &reader,
                                   mlir::OperationState &state);
void writeProperties(mlir::Operation *op, mlir::DialectBytecodeWriter &writer);

} // namespace poolir::detail

#endif // POOLIR_DIALECT_POOL_IR_DETAIL_H
