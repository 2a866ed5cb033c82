//===- VerifyFusion.cpp - Checks of what pool.fused adds ------------------===//

#include "Bodies.h"
#include "Detail.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace poolir;

LogicalResult poolir::detail::verifyStructure(FusedOp op) {
  if (!isFusableName(op.getPooling()))
    return op.emitOpError()
           << "expected the name of a forward or gradient op, found "
           << op.getPoolingAttr();
  bool isForward = op.getDirection() == Direction::Forward;
  if (isForward && (op.getInput() || op.getSavedIndices()))
    return op.emitOpError("expected 'input' and 'indices' only on a gradient, "
                          "found one on a forward op");
  if (op.getDests().size() > 1 && (!isForward || op.getIndicesOnly()))
    return op.emitOpError("expected one destination, found two");
  for (Region &region : op->getRegions())
    if (region.front().empty() || !isa<YieldOp>(region.front().back()) ||
        region.front().back().getNumOperands() != 1)
      return op.emitOpError(
          "expected a body to end with a 'pool.yield' of one value");
  if (op.getIndicesOnly() &&
      (!isForward || cast<PoolingOp>(*op).getFusion().epilogue))
    return op.emitOpError(
        "expected 'indices_only' only on a forward op with no "
        "epilogue, found it elsewhere");
  return success();
}

/// Checks a further operand of a body that runs over `array`.
static LogicalResult verifyOperand(FusedOp op, ShapedType array, Type type,
                                   AffineMap map) {
  auto shaped = dyn_cast<ShapedType>(type);
  auto memref = dyn_cast<MemRefType>(type);
  bool fits = isa<TensorType>(array) ? isa<RankedTensorType>(type)
                                     : memref && memref.isStrided();
  if (shaped ? !fits || !isFusableElement(shaped.getElementType())
             : !isBodyNumber(type))
    return op.emitOpError()
           << "expected a number, or an array of the same kind as " << array
           << " with f32, f64, f16, bf16, i1, i8, i16, i32 or i64 elements, "
           << "found " << type;
  int64_t rank = shaped ? shaped.getRank() : 0;
  if (map.getNumDims() != array.getRank() || map.getNumResults() != rank ||
      map.getNumSymbols() != 0)
    return op.emitOpError() << "expected a map from " << array.getRank()
                            << " to " << rank << " coordinates for " << type
                            << ", found " << AffineMapAttr::get(map);
  for (auto [dim, result] : llvm::enumerate(map.getResults())) {
    auto coordinate = dyn_cast<AffineDimExpr>(result);
    int64_t size = shaped.getDimSize(dim);
    if (coordinate ? failed(verifyCompatibleDims(
                         {size, array.getDimSize(coordinate.getPosition())}))
                   : !(result == 0) || size == 0)
      return op.emitOpError()
             << "expected dimension " << dim << " of " << type
             << " to be read at 0, or along a dimension of " << array
             << " of the same size, found the map " << AffineMapAttr::get(map);
  }
  return success();
}

/// Checks a body that runs over `array`, and turns `from` into `to`.
static LogicalResult verifyBody(FusedOp op, StringRef name,
                                const FusedBody &body, ShapedType array,
                                Type from, Type to) {
  if (body.maps.size() != body.operands.size())
    return op.emitOpError()
           << "expected a map for each of the " << body.operands.size()
           << " operands of the " << name << ", found " << body.maps.size();
  if (!isFusableElement(array.getElementType()))
    return op.emitOpError()
           << "expected the " << name << " to run over f32, f64, "
           << "f16, bf16, i1, i8, i16, i32 or i64, found " << array;
  SmallVector<Type> arguments = {from};
  for (auto [operand, map] : llvm::zip_equal(body.operands, body.maps)) {
    if (failed(verifyOperand(op, array, operand.getType(), map)))
      return failure();
    arguments.push_back(getElementTypeOrSelf(operand));
  }
  if (!llvm::equal(body.block->getArgumentTypes(), arguments) ||
      body.getResult().getType() != to)
    return op.emitOpError() << "expected the " << name << " to take ("
                            << arguments << ") and yield " << to << ", found ("
                            << body.block->getArgumentTypes() << ") and "
                            << body.getResult().getType();
  for (Operation &inner : body.block->without_terminator()) {
    if (auto index = dyn_cast<IndexOp>(inner)) {
      IntegerAttr dim = index.getDimAttr();
      if (dim && dim.getValue().uge(array.getRank()))
        return op.emitOpError() << "expected a 'pool.index' below "
                                << array.getRank() << ", found " << dim;
    } else if (failed(inner.getName().verifyInvariants(&inner))) {
      return failure();
    } else if (getScalarDomain(&inner) == Domain::Unknown) {
      return op.emitOpError()
             << "expected the " << name << " to hold arith and math ops that "
             << "are defined on every value, found " << inner.getName();
    }
  }
  return success();
}

LogicalResult poolir::detail::verifyBodies(FusedOp op) {
  auto pooling = cast<PoolingOp>(*op);
  Fusion fusion = pooling.getFusion();
  auto source = cast<ShapedType>(op.getSource().getType());
  auto dest = cast<ShapedType>(op.getDests().front().getType());
  Type element = pooling.getElementType();
  // Those that only yield their element are checked like any other.
  fusion.prologue.block = &op.getPrologue().front();
  fusion.epilogue.block = &op.getEpilogue().front();
  return failure(
      failed(verifyBody(op, "prologue", fusion.prologue, source,
                        source.getElementType(), element)) ||
      failed(verifyBody(op, "epilogue", fusion.epilogue, dest,
                        pooling.getResultElementType(),
                        fusion.indicesOnly ? element : dest.getElementType())));
}
