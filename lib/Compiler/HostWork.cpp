//===- HostWork.cpp - Poolings that a host does better itself -------------===//

#include "Compiler/HostWork.h"
#include "Import/Absorb/Bridges.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace poolir;

static bool isAmong(Operation *op, ArrayRef<StringRef> names) {
  return llvm::is_contained(names, op->getName().getStringRef());
}

/// Whether the same operands give `op` the same results in every run.
static bool isRepeatable(Operation *op, SymbolTable &symbols) {
  if (isAmong(op, {"util.global.load"})) {
    auto name = op->getAttrOfType<FlatSymbolRefAttr>("global");
    Operation *global = name ? symbols.lookup(name.getAttr()) : nullptr;
    return global && !global->hasAttr("is_mutable");
  }
  if (import::isStablehlo(op))
    return !isAmong(op, {"stablehlo.custom_call", "stablehlo.infeed",
                         "stablehlo.recv", "stablehlo.rng"});
  return isMemoryEffectFree(op) || import::isBridge(op) ||
         isAmong(op, {"torch.vtensor.literal"});
}

DenseSet<Value> poolir::findConstants(ModuleOp module) {
  SymbolTable symbols(module);
  DenseSet<Value> constants;
  auto isConstant = [&](Value value) { return constants.contains(value); };
  module.walk([&](Operation *op) {
    if (op->getNumResults() == 0 ||
        !llvm::all_of(op->getOperands(), isConstant))
      return;
    SetVector<Value> captured;
    getUsedValuesDefinedAbove(op->getRegions(), captured);
    if (llvm::all_of(captured, isConstant) && isRepeatable(op, symbols))
      constants.insert_range(op->getResults());
  });
  return constants;
}

/// Whether `op` is a matrix product or a convolution.
static bool appliesWeights(Operation *op) {
  if (auto structured = dyn_cast<linalg::LinalgOp>(op)) {
    // A sum of squares has two inputs too, but reads both in the same way.
    auto maps = llvm::map_to_vector(
        structured.getDpsInputOperands(), [&](OpOperand *input) {
          return structured.getMatchingIndexingMap(input);
        });
    return structured.getNumReductionLoops() > 0 && !llvm::all_equal(maps);
  }
  if (StringRef name = import::getTorchName(op); name.consume_front("aten."))
    return name.contains("conv") || name.ends_with("mm") || name == "einsum" ||
           name == "linear" || name == "matmul";
  return isAmong(op, {"stablehlo.convolution", "stablehlo.dot",
                      "stablehlo.dot_general", "stablehlo.dynamic_conv",
                      "stablehlo.einsum", "tosa.conv2d", "tosa.conv3d",
                      "tosa.depthwise_conv2d", "tosa.matmul",
                      "tosa.transpose_conv2d"});
}

/// Whether `op` reads only the sizes of its operand, or overwrites `use`.
static bool ignoresElements(Operation *op, OpOperand &use) {
  if (auto structured = dyn_cast<linalg::LinalgOp>(op))
    return !structured.payloadUsesValueFromOperand(&use);
  return isAmong(op, {"tensor.dim", "stablehlo.get_dimension_size", "tosa.dim",
                      "shape.shape_of", "torch.aten.size.int"});
}

namespace {
/// As much as is known of the number of an array's elements.
struct Extent {
  explicit Extent(Value value) {
    RankedTensorType type = import::asTensorType(value.getType());
    for (int64_t size : type ? type.getShape() : import::shapeOf(value))
      if (ShapedType::isDynamic(size))
        ++dynamicSizes;
      else
        staticProduct *= double(size);
  }

  int dynamicSizes = 0;
  double staticProduct = 1;
};
} // namespace

/// Whether `value`, which follows from `pooled`, has the size of `image` again.
static bool isSpread(Extent value, Extent pooled, Extent image) {
  if (image.dynamicSizes > pooled.dynamicSizes)
    return value.dynamicSizes > pooled.dynamicSizes;
  return value.staticProduct >= image.staticProduct &&
         value.staticProduct > pooled.staticProduct;
}

bool poolir::isNormalization(PoolingOp op) {
  if (op.getDirection() != Direction::Forward || op->getNumResults() == 0)
    return false;
  PoolSpec spec = op.getSpec();
  Value result = op->getResult(0);
  if (llvm::any_of(import::shapeOf(result).slice(spec.firstSpatialDim(),
                                                 spec.spatialRank),
                   [](int64_t size) { return size != 1; }))
    return false;

  Extent pooled(result), image(op.getRoles().image);
  SetVector<Value> reached;
  reached.insert(result);
  for (size_t next = 0; next < reached.size(); ++next) {
    Value value = reached[next];
    // A cast may hide sizes, but adds no elements.
    if (!value.getDefiningOp<tensor::CastOp>() &&
        isSpread(Extent(value), pooled, image))
      return true;
    for (OpOperand &use : value.getUses()) {
      Operation *user = use.getOwner();
      // What a region yields goes on in the results of its op.
      if (user->getNumResults() == 0 && user == &user->getBlock()->back())
        reached.insert_range(user->getParentOp()->getResults());
      else if (!appliesWeights(user) && !ignoresElements(user, use))
        reached.insert_range(user->getResults());
    }
  }
  return false;
}

bool poolir::takesFromWeights(PoolingOp op) {
  Operation *source = op->getOperand(0).getDefiningOp();
  while (source && (import::isBridge(source) || import::isReshape(source)))
    source = source->getOperand(0).getDefiningOp();
  return op.getFusion().prologue && source && appliesWeights(source);
}
