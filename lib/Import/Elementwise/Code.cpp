//===- Code.cpp - A host's elementwise ops, in arith and math -------------===//

#include "Import/Elementwise/Code.h"
#include "Import/Absorb/Evaluator.h"
#include "mlir/IR/TypeUtilities.h"

namespace poolir::import {

Value ScalarBuilder::number(Type type, double value) {
  if (isa<FloatType>(type))
    return arith::ConstantOp::create(*this, getFloatAttr(type, value));
  APInt bits(64, int64_t(value), /*isSigned=*/true);
  return integer(type, bits.trunc(type.getIntOrFloatBitWidth()));
}

Value ScalarBuilder::integer(Type type, const APInt &value) {
  return arith::ConstantOp::create(*this, getIntegerAttr(type, value));
}

Value ScalarBuilder::apply(StringRef name, ValueRange operands) {
  OperationState state(getLoc(), name, operands, operands.front().getType());
  return OpBuilder::create(state)->getResult(0);
}

Value ScalarBuilder::compare(arith::CmpFPredicate predicate, Value a,
                             double b) {
  return arith::CmpFOp::create(*this, predicate, a, number(a.getType(), b));
}

Value ScalarBuilder::select(Value condition, Value a, Value b) {
  return createOrFold<arith::SelectOp>(condition, a, b);
}

Value ScalarBuilder::logistic(Value x) {
  Value one = number(x.getType(), 1);
  Value power = apply("math.exp", apply("arith.negf", x));
  return apply("arith.divf", {one, apply("arith.addf", {power, one})});
}

/// Whether `value` is a tensor of numbers that arith computes with.
static bool holdsNumbers(Value value) {
  RankedTensorType type = asSignless(value.getType());
  if (!type)
    return false;
  Type element = type.getElementType();
  return isa<Float16Type, BFloat16Type, Float32Type, Float64Type>(element) ||
         (isa<IntegerType>(element) &&
          llvm::is_contained({1U, 8U, 16U, 32U, 64U},
                             element.getIntOrFloatBitWidth()));
}

bool ElementCode::addOperand(OpOperand &use, ArrayRef<int> sources) {
  if (!holdsNumbers(use.get()) || int64_t(sources.size()) != type.getRank())
    return false;
  MLIRContext *context = type.getContext();
  ArrayRef<int64_t> shape = asSignless(use.get().getType()).getShape();
  SmallVector<AffineExpr> indices;
  for (auto [own, size] : llvm::enumerate(shape)) {
    size_t dim = llvm::find(sources, int(own)) - sources.begin();
    if (dim < sources.size() && (size != 1 || type.getDimSize(dim) == 1) &&
        succeeded(verifyCompatibleDims({size, type.getDimSize(dim)})))
      indices.push_back(getAffineDimExpr(dim, context));
    else if (size == 1)
      indices.push_back(getAffineConstantExpr(0, context));
    else
      return false;
  }
  operands.push_back(&use);
  maps.push_back(AffineMap::get(type.getRank(), 0, indices, context));
  return true;
}

bool ElementCode::addBroadcastOperand(OpOperand &use) {
  RankedTensorType own = asSignless(use.get().getType());
  if (!own || own.getRank() > type.getRank())
    return false;
  Dims sources(type.getRank() - own.getRank(), kNoDim);
  sources.append(identityDims(own.getRank()));
  return addOperand(use, sources);
}

/// An operand and its dimension that have the size of the result's `dim`.
static std::optional<std::pair<size_t, unsigned>>
findSize(const ElementCode &code, size_t dim) {
  for (auto [number, map] : llvm::enumerate(code.maps))
    if (auto own =
            map.getResultPosition(getAffineDimExpr(dim, map.getContext())))
      return std::pair(number, *own);
  return std::nullopt;
}

std::optional<ElementCode> ElementCode::read(Operation *op) {
  if (op->getNumOperands() == 0 || op->getNumResults() != 1 ||
      op->getNumRegions() > 0)
    return std::nullopt;
  bool isTorch = !getTorchName(op).empty();
  if (!(isTorch || isStablehlo(op)) || !holdsNumbers(op->getResult(0)))
    return std::nullopt;
  std::optional<ElementCode> code;
  if (std::optional<Dims> sources = getUnitReshape(op)) {
    code = ElementCode{asSignless(op->getResult(0).getType())};
    if (!code->addOperand(op->getOpOperand(0), *sources))
      return std::nullopt;
  } else {
    code = isTorch ? readTorchCode(op) : readStablehloCode(op);
  }
  if (!code || code->operands.empty())
    return std::nullopt;
  for (auto [dim, size] : llvm::enumerate(code->type.getShape()))
    if (ShapedType::isDynamic(size) && !code->sizes && !findSize(*code, dim))
      return std::nullopt;
  return code;
}

/// One entry of a tensor of sizes. JAX concatenates the sizes of arguments,
/// which are known before anything runs if they are taken from there.
static Value readSize(ImplicitLocOpBuilder &b, Value sizes, int64_t dim) {
  Operation *op = sizes.getDefiningOp();
  if (isStablehlo(op, "concatenate", shapeOf(sizes).front()))
    op = op->getOperand(dim).getDefiningOp();
  if (isStablehlo(op, "reshape", 1))
    op = op->getOperand(0).getDefiningOp();
  if (isStablehlo(op, "get_dimension_size", 1))
    if (auto own = op->getAttrOfType<IntegerAttr>("dimension");
        own && own.getValue().ult(shapeOf(op->getOperand(0)).size()))
      return b.createOrFold<tensor::DimOp>(op->getOperand(0),
                                           own.getValue().getZExtValue());
  Value place = arith::ConstantIndexOp::create(b, dim);
  return arith::IndexCastOp::create(b, b.getIndexType(),
                                    tensor::ExtractOp::create(b, sizes, place));
}

linalg::GenericOp ElementCode::createGeneric(OpBuilder &builder,
                                             Location loc) const {
  ImplicitLocOpBuilder b(loc, builder);
  auto inputs = llvm::map_to_vector(
      operands, [&](OpOperand *use) { return toSignless(b, loc, use->get()); });
  SmallVector<Value> dynamicSizes;
  for (auto [dim, size] : llvm::enumerate(type.getShape())) {
    if (ShapedType::isStatic(size))
      continue;
    auto found = findSize(*this, dim);
    dynamicSizes.push_back(found ? b.createOrFold<tensor::DimOp>(
                                       inputs[found->first], found->second)
                                 : readSize(b, sizes, dim));
  }
  Value empty = tensor::EmptyOp::create(b, type, dynamicSizes);
  SmallVector<AffineMap> all = maps;
  all.push_back(b.getMultiDimIdentityMap(type.getRank()));
  SmallVector<utils::IteratorType> loops(type.getRank(),
                                         utils::IteratorType::parallel);
  auto writeBody = [&](OpBuilder &inner, Location, ValueRange elements) {
    ScalarBuilder scalars(loc, inner);
    linalg::YieldOp::create(
        scalars, write ? write(scalars, elements.drop_back()) : elements[0]);
  };
  return linalg::GenericOp::create(b, type, inputs, empty, all, loops,
                                   writeBody);
}

static bool onlySqueezes(Operation *op) {
  return llvm::is_contained({"aten.alias", "aten.clone", "aten.contiguous",
                             "aten.detach", "aten.squeeze", "aten.squeeze.dim",
                             "aten.unsqueeze", "prims.squeeze"},
                            getTorchName(op));
}

bool isHostReshape(Operation *op) {
  if (op->getNumOperands() == 0 || op->getNumResults() != 1 ||
      !(isStablehlo(op, "reshape", 1) || onlySqueezes(op) ||
        llvm::is_contained(
            {"aten.flatten.using_ints", "aten.reshape", "aten.view"},
            getTorchName(op))))
    return false;
  RankedTensorType from = asTensorType(op->getOperand(0).getType());
  RankedTensorType to = asTensorType(op->getResult(0).getType());
  return from && to && from.getElementType() == to.getElementType();
}

std::optional<Dims> getUnitReshape(Operation *op) {
  if (!isHostReshape(op))
    return std::nullopt;
  RankedTensorType from = asTensorType(op->getOperand(0).getType());
  if (from.getNumDynamicDims() > 1 && !onlySqueezes(op))
    return std::nullopt;
  return pairSizes(from.getShape(),
                   asTensorType(op->getResult(0).getType()).getShape());
}

TypedAttr getHostConstant(Operation *op) {
  if (op->getNumResults() != 1 || op->getNumOperands() > 0 ||
      !(isStablehlo(op, "constant", 0) ||
        getTorchName(op) == "vtensor.literal") ||
      !holdsNumbers(op->getResult(0)))
    return {};
  RankedTensorType type = asSignless(op->getResult(0).getType());
  auto value = op->getAttrOfType<ElementsAttr>("value");
  if (!value || asSignless(value.getType()) != type)
    return {};
  if (auto integers = dyn_cast<DenseIntElementsAttr>(value))
    return integers.bitcast(type.getElementType());
  return value.getType() == type ? cast<TypedAttr>(value) : TypedAttr();
}

} // namespace poolir::import
