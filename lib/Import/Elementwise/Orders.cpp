//===- Orders.cpp - How ops depend on the order of dimensions -------------===//

#include "Import/Elementwise/Orders.h"
#include "Import/Absorb/Convert.h"
#include "Import/Absorb/Evaluator.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/Matchers.h"

namespace poolir::import {

linalg::LinalgOp asParallel(Operation *op) {
  auto each = dyn_cast_or_null<linalg::LinalgOp>(op);
  if (!each || !each.isAllParallelLoops() || op->getNumResults() != 1 ||
      !each.hasPureTensorSemantics() || isa<linalg::MapOp>(op) ||
      !each.getIndexingMapsArray().back().isPermutation())
    return {};
  return each;
}

AffineMap mapOf(linalg::LinalgOp op, OpOperand &use) {
  return op.getMatchingIndexingMap(&use).compose(
      inversePermutation(op.getIndexingMapsArray().back()));
}

Order getOrder(Operation *op) {
  linalg::LinalgOp copy = asParallel(op);
  if (!copy || copy.getNumDpsInputs() != 1 ||
      !llvm::hasSingleElement(*copy.getBlock()) ||
      copy.getBlock()->back().getOperand(0) != copy.getBlock()->getArgument(0))
    return {};
  AffineMap map = mapOf(copy, op->getOpOperand(0));
  Order order(map.getNumDims(), kNoDim);
  std::optional<Dims> dims = getProjection(map);
  ArrayRef<int64_t> shape = shapeOf(op->getResult(0));
  if (!dims || dims->size() != order.size() || !map.isPermutation())
    return {};
  for (auto [source, dim] : llvm::enumerate(*dims))
    order[dim] = source;
  bool keepsSizes =
      applyPermutation(shapeOf(op->getOperand(0)), order) == Order(shape);
  return keepsSizes && !isIdentityPermutation(order) ? order : Order();
}

bool hasNoOrder(Value value) {
  SplatElementsAttr splat;
  return value.getDefiningOp<tensor::EmptyOp>() ||
         matchPattern(value, m_Constant(&splat));
}

bool isJoint(Operation *op) {
  return isa_and_nonnull<tensor::ConcatOp, tensor::ExtractSliceOp,
                         tensor::InsertSliceOp>(op) &&
         shapeOf(op->getOperand(0)).size() == shapeOf(op->getResult(0)).size();
}

bool isFreePooling(Operation *op) {
  return isa_and_nonnull<PoolingOp>(op) && !op->hasAttr(kKeepAttrName);
}

double weigh(Value value) {
  constexpr double kDynamicSize = 16;
  double weight = 1;
  for (int64_t size : shapeOf(value))
    weight *= ShapedType::isDynamic(size) ? kDynamicSize : double(size);
  return weight;
}

} // namespace poolir::import
