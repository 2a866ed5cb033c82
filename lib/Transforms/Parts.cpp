//===- Parts.cpp - Replacing an op by several -----------------------------===//

#include "Transforms/Parts.h"
#include "Emit/Axis.h"
#include "Emit/Tidy.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace poolir {

PartsBuilder::PartsBuilder(RewriterBase &rewriter, PoolingOp op)
    : b(op.getLoc(), op, rewriter.getListener()), problem(op),
      roles(op.getRoles()), fusion(op.getFusion()), temporaries(b),
      rewriter(rewriter), op(op) {
  Operation *before = op->getPrevNode();
  [[maybe_unused]] Shape checked(b, op, problem);
  tidyEmitted(rewriter, before, op);
}

PoolingOp PartsBuilder::add(Direction direction, const PoolSpec &spec,
                            const PoolOperands &operands,
                            const Fusion &bodies) {
  PoolingOp part =
      createPoolingOp(b, b.getLoc(), direction, spec, operands, bodies);
  part->setDiscardableAttrs(op->getDiscardableAttrDictionary());
  if (llvm::any_of(op->getOperandTypes(), [](Type type) {
        auto shaped = dyn_cast<ShapedType>(type);
        return shaped && !shaped.hasStaticShape();
      }))
    part->setDiscardableAttr(kCheckedAttrName, b.getUnitAttr());
  return parts.emplace_back(part);
}

Value PartsBuilder::forwardInput() {
  return castToShape(b, roles.savedInput,
                     cast<ShapedType>(roles.image.getType()).getShape());
}

SmallVector<PoolingOp> PartsBuilder::finish() {
  temporaries.release();
  rewriter.replaceOp(op, parts.back()->getResults());
  return parts;
}

ShareBodies::ShareBodies(const PartsBuilder &parts, int64_t divisor)
    : before(parts.b.getLoc(), parts.problem.sourceElement),
      after(parts.b.getLoc(), parts.problem.accumulator()) {
  auto finish = [](BodyBuilder &body, Value result) {
    return result == body.element() ? FusedBody() : body.finish(result);
  };
  Value gradient =
      convert(before.b, before.append(parts.fusion.prologue, before.element()),
              parts.problem.accumulator());
  fusion.prologue = finish(
      before,
      apply<arith::MulFOp>(before.b, gradient,
                           floatLike(before.b, gradient, 1 / double(divisor))));
  fusion.epilogue = finish(after, after.append(parts.fusion.epilogue,
                                               convert(after.b, after.element(),
                                                       parts.problem.element)));
}

Value castToShape(Emitter &b, Value array, ArrayRef<int64_t> shape) {
  Type type = cast<ShapedType>(array.getType()).clone(shape);
  if (type == array.getType())
    return array;
  // Folding would join two casts, even if their sizes contradict each other.
  if (isa<TensorType>(type))
    return tensor::CastOp::create(b, type, array);
  return memref::CastOp::create(b, type, array);
}

} // namespace poolir
