//===- Twins.cpp - A host's elementwise ops as linalg, for a while --------===//

#include "Import/Elementwise/Twins.h"
#include "Import/Elementwise/Code.h"

namespace poolir::import {

/// Holds the number of a twin's original.
constexpr StringLiteral kAttrName = "pool.twin";

/// A fusion of such an op would leave a cast that some hosts refuse.
static bool hasSign(Operation *op) {
  auto isSigned = [](Type type) {
    return isa<TensorType>(type) && type != asSignless(type);
  };
  return llvm::any_of(op->getOperandTypes(), isSigned) ||
         llvm::any_of(op->getResultTypes(), isSigned);
}

static bool hasTwin(Operation *op) {
  return (isa_and_nonnull<SplatElementsAttr>(getHostConstant(op)) ||
          ElementCode::read(op)) &&
         !hasSign(op);
}

Twins::Twins(Operation *scope) : scope(scope), rewriter(scope->getContext()) {
  SmallVector<Operation *> ops;
  scope->walk([&](Operation *op) {
    if (op != scope && hasTwin(op))
      ops.push_back(op);
  });
  // An op is read while those that it depends on are still the host's.
  for (Operation *op : llvm::reverse(ops))
    lift(op);
}

void Twins::lift(Operation *op) {
  rewriter.setInsertionPoint(op);
  std::optional<ElementCode> code = ElementCode::read(op);
  TypedAttr constant = getHostConstant(op);
  if (!code && !constant)
    return;
  Operation *twin =
      code ? code->createGeneric(rewriter, op->getLoc()).getOperation()
           : arith::ConstantOp::create(rewriter, op->getLoc(), constant);
  twin->setDiscardableAttr(kAttrName, rewriter.getIndexAttr(originals.size()));
  replaceBridged(rewriter, op->getResult(0), twin->getResult(0));
  op->remove();
  Original &original = originals.emplace_back(Original{op, {}});
  for (OpOperand *use : code ? code->operands : ArrayRef<OpOperand *>()) {
    Operation *source = use->get().getDefiningOp();
    original.operands.emplace_back(use, use->get().getType());
    use->drop();
    if (isBridge(source))
      eraseUnused(rewriter, source);
  }
}

void Twins::restore(Operation *twin, Original &original) {
  rewriter.setInsertionPoint(twin);
  for (auto [operand, value] :
       llvm::zip(original.operands, twin->getOperands()))
    operand.first->set(bridge(rewriter, twin->getLoc(), value, operand.second));
  Operation *op = rewriter.insert(original.op.release());
  replaceBridged(rewriter, twin->getResult(0), op->getResult(0));
  eraseUnused(rewriter, twin);
}

Twins::~Twins() {
  SmallVector<std::pair<Operation *, uint64_t>> left;
  scope->walk([&](Operation *op) {
    if (auto number = op->getAttrOfType<IntegerAttr>(kAttrName))
      left.emplace_back(op, number.getValue().getLimitedValue());
  });
  for (auto [twin, number] : left)
    if (number < originals.size() && originals[number].op)
      restore(twin, originals[number]);

  // What only the other originals needed goes with them.
  SmallVector<Operation *> sources;
  for (Original &original : originals)
    if (original.op)
      for (Value operand : original.op.get()->getOperands())
        if (operand && operand.getDefiningOp())
          sources.push_back(operand.getDefiningOp());
  originals.clear();
  eraseUnused(rewriter, sources);
}

} // namespace poolir::import
