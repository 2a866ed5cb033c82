//===- Elementwise.cpp - The ops that can be fused ------------------------===//

#include "Transforms/Elementwise.h"
#include "Dialect/Pool/IR/Bodies.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Transforms/RegionUtils.h"

namespace poolir {

static SmallVector<unsigned> longDims(ArrayRef<int64_t> shape) {
  return llvm::filter_to_vector(llvm::seq<unsigned>(shape.size()),
                                [&](unsigned dim) { return shape[dim] != 1; });
}

AffineMap matchPositions(ArrayRef<int64_t> shape, ShapedType type) {
  SmallVector<unsigned> from = longDims(shape), to = longDims(type.getShape());
  if (from.size() != to.size())
    return {};
  MLIRContext *context = type.getContext();
  SmallVector<AffineExpr> results(type.getRank(),
                                  getAffineConstantExpr(0, context));
  for (auto [source, target] : llvm::zip_equal(from, to)) {
    if (failed(verifyCompatibleDims({shape[source], type.getDimSize(target)})))
      return {};
    results[target] = getAffineDimExpr(source, context);
  }
  return AffineMap::get(shape.size(), 0, results, context);
}

/// Groups each dimension of size 1 with a neighbour that is longer.
static SmallVector<ReassociationIndices>
groupUnitDims(ArrayRef<int64_t> shape) {
  SmallVector<ReassociationIndices> groups;
  int64_t next = 0;
  SmallVector<unsigned> dims = longDims(shape);
  for (unsigned dim : dims) {
    int64_t end = dim == dims.back() ? int64_t(shape.size()) : dim + 1;
    groups.push_back(
        llvm::to_vector<2>(llvm::seq(std::exchange(next, end), end)));
  }
  return groups;
}

Value reshapeUnitDims(Emitter &b, Value tensor, ArrayRef<int64_t> shape) {
  auto type = cast<RankedTensorType>(tensor.getType());
  if (type.getShape() == shape)
    return tensor;
  if (llvm::is_contained(type.getShape(), 1))
    tensor = tensor::CollapseShapeOp::create(b, tensor,
                                             groupUnitDims(type.getShape()));
  SmallVector<int64_t> squeezed =
      llvm::filter_to_vector(shape, [](int64_t size) { return size != 1; });
  tensor = b.createOrFold<tensor::CastOp>(type.clone(squeezed), tensor);
  if (squeezed.size() == shape.size())
    return tensor;
  return tensor::ExpandShapeOp::create(b, type.clone(shape), tensor,
                                       groupUnitDims(shape));
}

/// From the coordinates of the result of `op` to those of its loops.
static AffineMap loopsOf(linalg::LinalgOp op) {
  return inversePermutation(op.getIndexingMapsArray().back());
}

static std::string describeUnsafe(Operation *op) {
  return (op->getName().getStringRef() +
          " is not arithmetic on vectors that is defined for every value")
      .str();
}

/// Says what keeps a parallel linalg op from fusing, or else fills in `each`.
static std::string describeLinalg(linalg::LinalgOp op, Elementwise &each) {
  if (op->getNumResults() != 1)
    return "it has several results";
  if (!op.getIndexingMapsArray().back().isPermutation())
    return "it does not write each element of its result once";
  for (Operation &inner : op.getBlock()->without_terminator())
    if (!isa<linalg::IndexOp>(inner) &&
        getScalarDomain(&inner) != Domain::Total)
      return describeUnsafe(&inner);
  auto result = cast<ShapedType>(op->getResult(0).getType());
  for (OpOperand &use : op->getOpOperands()) {
    if (!op.payloadUsesValueFromOperand(&use))
      continue;
    AffineMap map = op.getMatchingIndexingMap(&use).compose(loopsOf(op));
    if (!map.isProjectedPermutation(/*allowZeroInResults=*/true))
      return "it reads an operand at a shifted or strided place";
    SmallVector<unsigned> dims;
    for (AffineExpr expr : map.getResults())
      if (auto dim = dyn_cast<AffineDimExpr>(expr);
          dim && result.getDimSize(dim.getPosition()) != 1)
        dims.push_back(dim.getPosition());
    if (!llvm::is_sorted(dims) &&
        dims.size() == longDims(result.getShape()).size())
      return "it transposes an operand of its own size";
    each.operands.push_back({&use, map});
  }
  return "";
}

/// Whether an op on tensors is arithmetic on their elements.
static bool isArithmeticOnTensors(Operation *op) {
  StringRef dialect = op->getName().getDialectNamespace();
  return (dialect == "arith" || dialect == "math") &&
         OpTrait::hasElementwiseMappableTraits(op) && op->getNumResults() == 1;
}

FailureOr<Elementwise> Elementwise::match(Operation *op, std::string *reason) {
  auto result = op && op->getNumResults()
                    ? dyn_cast<RankedTensorType>(op->getResult(0).getType())
                    : RankedTensorType();
  if (!result)
    return failure();
  Elementwise each{op};
  std::string why;
  if (auto linalgOp = dyn_cast<linalg::LinalgOp>(op)) {
    if (!linalgOp.isAllParallelLoops() || !linalgOp.hasPureTensorSemantics())
      return failure();
    why = describeLinalg(linalgOp, each);
  } else if (isa<tensor::ExpandShapeOp, tensor::CollapseShapeOp>(op)) {
    // If the sizes other than 1 match in number, only unit dimensions changed.
    AffineMap map = matchPositions(
        result.getShape(), cast<ShapedType>(op->getOperand(0).getType()));
    if (!map)
      return failure();
    each.operands.push_back({&op->getOpOperand(0), map});
  } else if (isArithmeticOnTensors(op)) {
    AffineMap same =
        AffineMap::getMultiDimIdentityMap(result.getRank(), op->getContext());
    for (OpOperand &use : op->getOpOperands()) {
      if (isa<UnrankedTensorType>(use.get().getType()))
        return failure();
      each.operands.push_back({&use, isa<TensorType>(use.get().getType())
                                         ? same
                                         : same.getSubMap({})});
    }
  } else {
    return failure();
  }
  auto isStorable = [](Type type) {
    return isFusableElement(getElementTypeOrSelf(type));
  };
  if (why.empty() && (!isStorable(result) ||
                      !llvm::all_of(each.operands, [&](Operand operand) {
                        return isStorable(operand.use->get().getType());
                      })))
    why =
        "its elements are not all f32, f64, f16, bf16, i1, i8, i16, i32 or i64";
  if (why.empty() && isArithmeticOnTensors(op) &&
      getDomain(op) != Domain::Total)
    why = describeUnsafe(op);
  auto isEncoded = [](Type type) {
    auto tensor = dyn_cast<RankedTensorType>(type);
    return tensor && tensor.getEncoding();
  };
  if (isEncoded(result) || llvm::any_of(op->getOperandTypes(), isEncoded))
    why = "one of its tensors has an encoding";
  if (why.empty())
    return each;
  if (reason)
    *reason = why;
  return failure();
}

bool Elementwise::isCopy() const {
  if (auto linalgOp = dyn_cast<linalg::LinalgOp>(op))
    return linalgOp.getBlock()->without_terminator().empty();
  return !isArithmeticOnTensors(op);
}

bool Elementwise::isBroadcast() const {
  size_t rank =
      longDims(cast<ShapedType>(op->getResult(0).getType()).getShape()).size();
  return isCopy() && llvm::all_of(operands, [&](Operand operand) {
           auto type = dyn_cast<ShapedType>(operand.use->get().getType());
           return !type ||
                  longDims(type.getShape()).size() < std::max<size_t>(rank, 1);
         });
}

void Inliner::bind(Value tensor, Value element) {
  known[{tensor, matchPositions(shape, cast<ShapedType>(tensor.getType()))}] =
      element;
}

Value Inliner::elementOf(Value tensor) {
  AffineMap map = matchPositions(shape, cast<ShapedType>(tensor.getType()));
  assert(map && "the tensor has an element for each place");
  return elementOf(tensor, map);
}

Value Inliner::elementOf(Value value, AffineMap map) {
  if (Value element = known.lookup({value, map}))
    return element;
  Attribute constant;
  if (matchPattern(value, m_Constant(&constant)) &&
      isa<SplatElementsAttr>(constant))
    constant = cast<SplatElementsAttr>(constant).getSplatValue<Attribute>();
  FailureOr<Elementwise> producer = Elementwise::match(value.getDefiningOp());
  Value element;
  if (isa_and_nonnull<IntegerAttr, FloatAttr>(constant))
    element = arith::ConstantOp::create(body.b, cast<TypedAttr>(constant));
  else if (succeeded(producer) &&
           (ops.contains(producer->op) || producer->isBroadcast()))
    element = inlineOp(*producer, map);
  else
    element = body.read(value, map);
  return known[{value, map}] = element;
}

Value Inliner::inlineOp(const Elementwise &each, AffineMap map) {
  Emitter &b = body.b;
  auto linalgOp = dyn_cast<linalg::LinalgOp>(each.op);
  IRMapping mapping;
  for (auto [use, operandMap] : each.operands)
    mapping.map(linalgOp ? Value(linalgOp.getMatchingBlockArgument(use))
                         : use->get(),
                elementOf(use->get(), operandMap.compose(map)));
  if (!linalgOp && each.isCopy())
    return mapping.lookup(each.op->getOperand(0));
  if (!linalgOp) {
    Value result = b.clone(*each.op, mapping)->getResult(0);
    result.setType(getElementTypeOrSelf(result));
    return result;
  }

  visitUsedValuesDefinedAbove(each.op->getRegions(), [&](OpOperand *use) {
    mapping.map(use->get(), elementOf(use->get(), map.getSubMap({})));
  });
  for (Operation &inner : linalgOp.getBlock()->without_terminator()) {
    auto index = dyn_cast<linalg::IndexOp>(inner);
    if (!index) {
      b.clone(inner, mapping);
      continue;
    }
    auto dim = dyn_cast<AffineDimExpr>(
        loopsOf(linalgOp).compose(map).getResult(index.getDim()));
    mapping.map(index.getResult(),
                dim ? IndexOp::create(b, dim.getPosition()).getResult()
                    : Index(0).value(b));
  }
  return mapping.lookup(linalgOp.getBlock()->back().getOperand(0));
}

} // namespace poolir
