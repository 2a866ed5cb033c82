//===- Lower.cpp - A host's elementwise ops as linalg, for good -----------===//

#include "Import/Elementwise/Lower.h"
#include "Import/Absorb/Layout.h"
#include "Import/Elementwise/Code.h"
#include "mlir/IR/AttrTypeSubElements.h"

namespace poolir::import {

static Value lowerReshape(OpBuilder &b, Operation *op) {
  Location loc = op->getLoc();
  RankedTensorType from = asSignless(op->getOperand(0).getType());
  RankedTensorType to = asSignless(op->getResult(0).getType());
  if (std::optional<Dims> sources = getUnitReshape(op))
    return regroup(b, loc, toSignless(b, loc, op->getOperand(0)),
                   identityDims(from.getRank()), *sources);
  if (!from.hasStaticShape() || !to.hasStaticShape() ||
      from.getNumElements() != to.getNumElements())
    return {};
  Value flat = regroup(b, loc, toSignless(b, loc, op->getOperand(0)),
                       Dims(from.getRank(), 0), {0});
  return regroup(b, loc, flat, {0}, Dims(to.getRank(), 0),
                 getAsIndexOpFoldResult(b.getContext(), to.getShape()));
}

static Value lowerConcatenation(OpBuilder &b, Operation *op) {
  auto axis = op->getAttrOfType<IntegerAttr>("dimension");
  RankedTensorType type = asTensorType(op->getResult(0).getType());
  if (!axis || !type || !axis.getValue().ult(type.getRank()) ||
      op->getNumOperands() == 0)
    return {};
  uint64_t dim = axis.getValue().getZExtValue();
  auto fits = [&](Type part) {
    RankedTensorType own = asTensorType(part);
    if (!own || own.getRank() != type.getRank())
      return false;
    SmallVector<int64_t> shape(own.getShape());
    shape[dim] = type.getDimSize(dim);
    return type == own.clone(shape);
  };
  if (!llvm::all_of(op->getOperandTypes(), fits) ||
      tensor::ConcatOp::inferResultType(dim, op->getOperandTypes()) != type)
    return {};
  auto parts = llvm::map_to_vector(op->getOperands(), [&](Value part) {
    return toSignless(b, op->getLoc(), part);
  });
  return tensor::ConcatOp::create(b, op->getLoc(), dim, parts);
}

/// The result of `op` from upstream ops, or null.
static Value lower(OpBuilder &b, Operation *op) {
  if (TypedAttr constant = getHostConstant(op))
    return arith::ConstantOp::create(b, op->getLoc(), constant);
  // A view costs no copy.
  if (isHostReshape(op))
    return lowerReshape(b, op);
  if (isStablehlo(op, "concatenate", op->getNumOperands()) &&
      llvm::all_of(op->getOperandTypes(), llvm::IsaPred<RankedTensorType>))
    return lowerConcatenation(b, op);
  std::optional<ElementCode> code = ElementCode::read(op);
  return code ? code->createGeneric(b, op->getLoc()).getResult(0) : Value();
}

static bool alwaysHolds(Operation *op) {
  return getTorchName(op) == "runtime.assert" && op->getNumOperands() == 1 &&
         op->getNumResults() == 0 && getTorchInteger(op->getOperand(0)) == 1;
}

static void eraseTorchTypes(ModuleOp module) {
  AttrTypeReplacer replacer;
  replacer.addReplacement([](Type type) -> std::optional<Type> {
    RankedTensorType builtin =
        isa<TensorType>(type) ? nullptr : asSignless(type);
    return builtin ? std::optional<Type>(builtin) : std::nullopt;
  });
  module.walk([&](Operation *op) {
    replacer.replaceElementsIn(op, /*replaceAttrs=*/false,
                               /*replaceLocs=*/false, /*replaceTypes=*/true);
    if (auto function = dyn_cast<FunctionOpInterface>(op))
      function.setType(replacer.replace(function.getFunctionType()));
  });
  module.walk([](Operation *op) {
    if (isBridge(op) &&
        op->getOperand(0).getType() == op->getResult(0).getType()) {
      op->replaceAllUsesWith(op->getOperands());
      op->erase();
    }
  });
}

void lowerElementwise(ModuleOp module) {
  SmallVector<Operation *> ops;
  module.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (!isStablehlo(op) && getTorchName(op).empty())
      return WalkResult::advance();
    ops.push_back(op);
    return WalkResult::skip();
  });
  IRRewriter rewriter(module.getContext());
  // From the last op on, so that each is read before its operands are lowered.
  for (Operation *op : llvm::reverse(ops)) {
    rewriter.setInsertionPoint(op);
    if (!op->use_empty())
      if (Value lowered = lower(rewriter, op))
        replaceBridged(rewriter, op->getResult(0), lowered);
    if (isShapeHint(op) || alwaysHolds(op) || isUnused(op) ||
        (op->use_empty() && ElementCode::read(op)))
      rewriter.eraseOp(op);
  }
  eraseTorchTypes(module);
}

} // namespace poolir::import
