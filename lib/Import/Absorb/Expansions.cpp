//===- Expansions.cpp - Poolings that torch-mlir has taken apart ----------===//
//
// These are dozens of ops, which change between its releases. They are not
// converted, so a guess from their one gather or scatter is enough.
//
//===----------------------------------------------------------------------===//

#include "Import/Absorb/Expansions.h"
#include "Dialect/Pool/IR/Detail.h"
#include "Import/Absorb/Bridges.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace poolir::import {

/// The most values to look at around an op.
constexpr size_t kMaxVisited = 48;

static bool isNamed(Operation *op, ArrayRef<StringRef> names) {
  return llvm::is_contained(names, op->getName().getStringRef());
}

static ArrayRef<int64_t> sizesOf(Value value) {
  RankedTensorType type = asTensorType(value.getType());
  return type ? type.getShape() : ArrayRef<int64_t>();
}

static uint64_t countElements(Value value) {
  return detail::staticProduct(sizesOf(value));
}

static bool holdsIndices(Value value) {
  RankedTensorType type = asTensorType(value.getType());
  return type && type.getRank() >= 3 && type.getElementType().isInteger(64);
}

/// Whether the body of a linalg op reads an image at computed places.
static bool looksUp(Operation *op) {
  auto generic = dyn_cast_or_null<linalg::GenericOp>(op);
  return generic && llvm::any_of(generic.getBody()->getOps<tensor::ExtractOp>(),
                                 [](tensor::ExtractOp each) {
                                   return each.getIndices().size() >= 2;
                                 });
}

/// Whether a linalg op loops over a window, and looks up its taps.
static bool searchesWindows(Operation *op) {
  return looksUp(op) && cast<linalg::GenericOp>(op).getNumReductionLoops() > 0;
}

static bool reduces(Operation *op) {
  auto structured = dyn_cast<linalg::LinalgOp>(op);
  return structured
             ? structured.getNumReductionLoops() > 0 &&
                   structured.getNumDpsInputs() == 1
             : isNamed(op, {"stablehlo.reduce", "torch.aten.mean.dim",
                            "torch.aten.sum.dim_IntList", "tosa.reduce_sum"});
}

static bool slices(Operation *op) {
  return isNamed(op, {"stablehlo.slice", "tensor.extract_slice",
                      "torch.aten.select.int", "torch.aten.slice.Tensor",
                      "tosa.slice"});
}

/// Whether `op` gathers windows into dimensions of their own, which are then
/// reduced, or cut into their taps.
static bool gathersWindows(Operation *op) {
  // The channels, and the windows and taps along two axes.
  constexpr size_t kLeastRank = 5;
  if (!looksUp(op) &&
      !isNamed(op, {"stablehlo.gather", "torch.aten.index.Tensor",
                    "torch.aten.index.Tensor_hacked_twin", "tosa.gather"}))
    return false;
  SetVector<Value> reached(op->result_begin(), op->result_end());
  bool hasWindows = false;
  for (size_t next = 0; next < std::min(reached.size(), kMaxVisited); ++next) {
    Value value = reached[next];
    hasWindows |= sizesOf(value).size() >= kLeastRank;
    if (hasWindows && (llvm::any_of(value.getUsers(), reduces) ||
                       llvm::count_if(value.getUsers(), slices) >= 2))
      return true;
    // In between, the windows are only masked and reshaped.
    for (Operation *user : value.getUsers())
      if (user->getNumResults() == 1 &&
          countElements(user->getResult(0)) == countElements(value))
        reached.insert(user->getResult(0));
  }
  return false;
}

/// Whether `image` has the planes of `pooled`, each higher and wider.
static bool enlarges(ArrayRef<int64_t> image, ArrayRef<int64_t> pooled) {
  size_t rank = pooled.size();
  return image.size() == rank && image[0] == pooled[0] &&
         image[rank - 2] > pooled[rank - 2] && image.back() > pooled.back();
}

/// Whether `op` is a scatter, or a linalg op that stands in for one by reading
/// each index at many places.
static bool scatters(Operation *op) {
  if (auto generic = dyn_cast<linalg::GenericOp>(op))
    return generic.hasIndexSemantics() &&
           llvm::any_of(generic.getDpsInputOperands(), [&](OpOperand *input) {
             return holdsIndices(input->get()) &&
                    !generic.getMatchingIndexingMap(input)
                         .isProjectedPermutation(/*allowZeroInResults=*/true);
           });
  return op->getName().getStringRef().ends_with(".scatter") ||
         getTorchName(op).contains("index_put");
}

/// Whether `op` writes values where the indices of a pooling point.
static bool scattersByIndices(Operation *op) {
  if (op->getNumResults() != 1 || !scatters(op))
    return false;
  Value image = op->getResult(0);
  if (sizesOf(image).size() < 3 && image.hasOneUse() &&
      image.user_begin()->getNumResults() == 1)
    image = image.user_begin()->getResult(0);
  SetVector<Value> reached(op->operand_begin(), op->operand_end());
  for (size_t next = 0; next < std::min(reached.size(), kMaxVisited); ++next) {
    Value value = reached[next];
    Operation *source = value.getDefiningOp();
    if (holdsIndices(value) &&
        (searchesWindows(source) || getTorchName(source).contains("max_pool") ||
         isBridge(source) || enlarges(sizesOf(image), sizesOf(value))))
      return true;
    RankedTensorType type = asTensorType(value.getType());
    if (source && !(type && isa<FloatType>(type.getElementType())))
      reached.insert_range(source->getOperands());
  }
  return false;
}

Refusal refuseExpansion(Operation *op) {
  StringRef what;
  if (searchesWindows(op))
    what = "indices or adaptive windows";
  else if (gathersWindows(op))
    what = "adaptive windows";
  else if (scattersByIndices(op))
    what = "unpooling or a gradient";
  else
    return {};
  return {("it looks like torch-mlir's expansion of " + what +
           ": export the torch dialect, with output_type=\"raw\" and "
           "decomposition_table={}, for --convert-torch-to-pool")
              .str()};
}

} // namespace poolir::import
