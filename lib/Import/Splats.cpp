//===- Splats.cpp - Constants in place of filled tensors ------------------===//

#include "Import/Splats.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

/// The constant that a fill or a broadcast writes to each element, or null.
static TypedAttr getFilling(Value tensor) {
  auto op = tensor.getDefiningOp<linalg::LinalgOp>();
  if (!op || op->getNumResults() != 1 || op.getNumReductionLoops() > 0 ||
      op.getBlock()->getOperations().size() != 1 ||
      !op.getIndexingMapsArray().back().isPermutation())
    return {};
  Value element = op.getBlock()->getTerminator()->getOperand(0);
  if (auto argument = dyn_cast<BlockArgument>(element);
      argument && argument.getOwner() == op.getBlock())
    element = op.getMatchingOpOperand(argument)->get();
  Attribute constant;
  matchPattern(element, m_Constant(&constant));
  if (auto splat = dyn_cast_or_null<SplatElementsAttr>(constant))
    constant = splat.getSplatValue<Attribute>();
  if (!isa_and_nonnull<FloatAttr, IntegerAttr>(constant))
    return {};
  auto scalar = cast<TypedAttr>(constant);
  return arith::ConstantOp::isBuildableWith(scalar, scalar.getType()) ? scalar
                                                                      : nullptr;
}

void poolir::inlineSplats(Operation *scope) {
  IRRewriter rewriter(scope->getContext());
  scope->walk([&](linalg::GenericOp op) {
    if (op.getNumReductionLoops() > 0 || !op.hasPureTensorSemantics())
      return;
    rewriter.setInsertionPoint(op);
    bool changed = false;
    for (OpOperand *input : op.getDpsInputOperands()) {
      TypedAttr filling = getFilling(input->get());
      if (!filling)
        continue;
      op.getMatchingBlockArgument(input).replaceAllUsesWith(
          arith::ConstantOp::create(rewriter, op.getLoc(), filling));
      changed = true;
    }
    if (changed)
      (void)linalg::deduplicateOperandsAndRemoveDeadResults(
          rewriter, op,
          /*removeOutputs=*/false);
  });
}
