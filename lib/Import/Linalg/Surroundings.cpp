//===- Surroundings.cpp - The ops that front ends put around pooling ------===//

#include "Import/Linalg/Surroundings.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace poolir;

/// The op's input that `value` is an element of, or else `value`.
static Value lookThroughBody(Value value) {
  auto argument = dyn_cast<BlockArgument>(value);
  auto op = dyn_cast_or_null<linalg::LinalgOp>(
      argument ? argument.getOwner()->getParentOp() : nullptr);
  return op && op.hasPureTensorSemantics()
             ? op.getMatchingOpOperand(argument)->get()
             : value;
}

/// The scalar that `op` writes to each element of its only result, or null.
static Value getYieldedElement(linalg::LinalgOp op) {
  if (!op || op->getNumResults() != 1 || op.getNumReductionLoops() != 0 ||
      !op.getIndexingMapMatchingResult(op->getResult(0)).isIdentity())
    return {};
  return op.getBlock()->getTerminator()->getOperand(0);
}

TypedAttr poolir::getUniformValue(Value value) {
  value = lookThroughBody(value);
  Attribute constant;
  if (matchPattern(value, m_Constant(&constant))) {
    if (auto splat = dyn_cast<SplatElementsAttr>(constant);
        splat && splat.getElementType().isIntOrFloat())
      constant = splat.getSplatValue<Attribute>();
    return isa<FloatAttr, IntegerAttr>(constant) ? cast<TypedAttr>(constant)
                                                 : TypedAttr();
  }
  Operation *op = value.getDefiningOp();
  if (isa_and_nonnull<tensor::CastOp, tensor::SplatOp>(op))
    return getUniformValue(op->getOperand(0));
  Value element = getYieldedElement(dyn_cast_or_null<linalg::LinalgOp>(op));
  return element ? getUniformValue(element) : TypedAttr();
}

bool poolir::isAbsorbed(const PoolSpec &spec, TypedAttr value,
                        TypedAttr soFar) {
  if (!spec.selects())
    return cast<FloatAttr>(value).getValue().isZero();
  if (spec.kind == Kind::Min)
    std::swap(value, soFar);
  if (auto real = dyn_cast<FloatAttr>(value))
    return real.getValue() <= cast<FloatAttr>(soFar).getValue();
  auto read = [&](TypedAttr code) {
    return APSInt(cast<IntegerAttr>(code).getValue(),
                  spec.quantization.isUnsigned);
  };
  return read(value) <= read(soFar);
}

tensor::PadOp poolir::matchAbsorbedPad(const PoolSpec &spec, Value input,
                                       TypedAttr initial) {
  auto pad = input.getDefiningOp<tensor::PadOp>();
  Value padding = pad ? pad.getConstantPaddingValue() : Value();
  TypedAttr stored = padding ? getUniformValue(padding) : TypedAttr();
  if (!stored || pad.getNofold() || !isAbsorbed(spec, stored, initial))
    return {};
  for (auto [dim, low, high] :
       llvm::enumerate(pad.getMixedLowPad(), pad.getMixedHighPad())) {
    for (OpFoldResult each : {low, high}) {
      int64_t amount = getConstantIntValue(each).value_or(-1);
      if (amount < 0 || amount > (spec.axisOf(dim) ? kMaxWindowParameter : 0))
        return {};
    }
    if (pad.getSourceType().getDimSize(dim) == 0)
      return {};
  }
  return pad;
}

/// The division that is all that `user` does, elementwise, to `sum`.
static arith::DivFOp getElementwiseDivision(Operation *user, OpOperand &sum) {
  auto op = dyn_cast<linalg::LinalgOp>(user);
  if (!op)
    return dyn_cast<arith::DivFOp>(user);
  Value element = getYieldedElement(op);
  if (!element || !isMemoryEffectFree(op) ||
      !op.getMatchingIndexingMap(&sum).isIdentity())
    return {};
  auto division = element.getDefiningOp<arith::DivFOp>();
  return division && division->getParentOp() == op ? division : nullptr;
}

std::optional<Division> poolir::matchDivision(Value sum) {
  if (sum.use_empty() || !llvm::all_equal(sum.getUsers()))
    return std::nullopt;
  Operation *user = *sum.user_begin();
  for (OpOperand &use : sum.getUses()) {
    arith::DivFOp division = getElementwiseDivision(user, use);
    if (!division || lookThroughBody(division.getLhs()) != sum ||
        user->getResult(0).getType() != sum.getType())
      return std::nullopt;
  }
  auto divisor = dyn_cast_or_null<FloatAttr>(
      getUniformValue(getElementwiseDivision(user, *sum.use_begin()).getRhs()));
  if (!divisor || !divisor.getValue().isInteger() ||
      divisor.getValue().isZero() ||
      std::abs(divisor.getValueAsDouble()) > INT32_MAX)
    return std::nullopt;
  return Division{user, static_cast<int64_t>(divisor.getValueAsDouble())};
}
