//===- Reductions.cpp - PyTorch's reductions as global pooling ------------===//
//
//   %s = torch.aten.sum.dim_IntList %x, [2, 3]
//   %y = torch.aten.div.Scalar %s, height * width   =>   pool.pool2d avg
//
//===----------------------------------------------------------------------===//

#include "Import/Absorb/Build.h"
#include "Import/Absorb/Global.h"
#include "Import/Torch/TorchPooling.h"

#include <cmath>

namespace poolir::import {

namespace {
struct Reduction {
  Kind kind;
  Value input, result;
  Divisor divisor = {};
  double p = 2;
  /// For each dimension of the input.
  SmallVector<bool> isReduced = {};
  /// The dimension of the input that each of the result is.
  Dims kept = {};
};

struct Schema {
  StringLiteral name;
  Kind kind;
  unsigned operands;
  /// The place of the dimensions, which `keepdim` follows.
  unsigned dims = 1;
};
} // namespace

constexpr Schema kSchemas[] = {{"aten.mean.dim", Kind::Avg, 4},
                               {"aten.sum.dim_IntList", Kind::Avg, 4},
                               {"aten.amax", Kind::Max, 3},
                               {"aten.amin", Kind::Min, 3},
                               {"aten.max.dim", Kind::Max, 3},
                               {"aten.min.dim", Kind::Min, 3},
                               {"aten.linalg_vector_norm", Kind::Lp, 5, 2}};

static bool readDims(Value dims, Value keepsDims, Reduction &reduction) {
  int64_t rank = asTensorType(reduction.input.getType()).getRank();
  reduction.isReduced.assign(rank, false);
  for (Value entry : getTorchList(dims).value_or(SmallVector<Value>{dims})) {
    std::optional<int> dim = getTorchDim(entry, rank);
    if (!dim)
      return false;
    reduction.isReduced[*dim] = true;
  }
  std::optional<int64_t> keeps = getTorchInteger(keepsDims);
  for (int dim : llvm::seq<int>(rank))
    if (keeps != 0 || !reduction.isReduced[dim])
      reduction.kept.push_back(dim);
  return keeps && llvm::is_contained(reduction.isReduced, true) &&
         int64_t(reduction.kept.size()) ==
             asTensorType(reduction.result.getType()).getRank();
}

static std::optional<Reduction> describe(Operation *op) {
  StringRef name = getTorchName(op);
  const Schema *schema = llvm::find_if(
      kSchemas, [&](const Schema &each) { return each.name == name; });
  if (schema == std::end(kSchemas) ||
      op->getNumOperands() != schema->operands || op->getNumResults() == 0 ||
      !asTensorType(op->getOperand(0).getType()) ||
      !asTensorType(op->getResult(0).getType()))
    return std::nullopt;
  Reduction reduction{schema->kind, op->getOperand(0), op->getResult(0)};
  if (name == "aten.mean.dim")
    reduction.divisor = {TapCount::Valid};
  if (schema->kind == Kind::Lp)
    reduction.p = getTorchNumber(op->getOperand(1)).value_or(0);
  bool hasIndices = llvm::any_of(op->getResults().drop_front(), [](Value each) {
    return !getTorchReaders(each).empty();
  });
  if (hasIndices || !(reduction.p > 0) || std::isinf(reduction.p) ||
      !readDims(op->getOperand(schema->dims), op->getOperand(schema->dims + 1),
                reduction))
    return std::nullopt;
  return reduction;
}

/// The one op that reads `value`, if that is its first operand.
static Operation *getOnlyReader(Value value) {
  SmallVector<Operation *> readers = getTorchReaders(value);
  return readers.size() == 1 && readers[0]->getOperand(0) == value ? readers[0]
                                                                   : nullptr;
}

/// `first`, with the reduction that goes on from it.
static std::optional<Reduction> joinNext(Reduction first) {
  Operation *reader = getOnlyReader(first.result);
  std::optional<Reduction> next = reader ? describe(reader) : std::nullopt;
  if (!next || next->kind != first.kind || first.kind == Kind::Lp ||
      next->divisor.taps != first.divisor.taps)
    return std::nullopt;
  for (auto [dim, isReduced] : llvm::zip(first.kept, next->isReduced))
    first.isReduced[dim] |= isReduced;
  for (int &dim : next->kept)
    dim = first.kept[dim];
  first.kept = next->kept;
  first.result = next->result;
  return first;
}

/// Takes in a division of a sum by its number of taps, or by a whole constant.
static void absorbDivision(Reduction &sum) {
  Operation *op = getOnlyReader(sum.result);
  if (sum.kind != Kind::Avg || sum.divisor.taps ||
      getTorchName(op) != "aten.div.Scalar" || op->getNumOperands() != 2 ||
      op->getResultTypes() != TypeRange(sum.result.getType()))
    return;
  std::optional<Product> taps = Product{1};
  for (auto [dim, isReduced] : llvm::enumerate(sum.isReduced))
    if (isReduced && taps)
      taps = taps->times(Product::ofSize(sum.input, int(dim)));
  std::optional<int64_t> constant = getTorchInteger(op->getOperand(1));
  if (taps && taps == Product::evaluate(op->getOperand(1)))
    sum.divisor = {TapCount::Valid};
  else if (constant && *constant >= 1 && *constant <= INT32_MAX)
    sum.divisor.constant = *constant;
  else
    return;
  sum.result = op->getResult(0);
}

/// Whether the result is spread over the input's shape again.
static bool isNormalization(const Reduction &reduction) {
  constexpr size_t kMaxVisited = 32;
  auto shapeOf = [](Value value) {
    RankedTensorType type = asTensorType(value.getType());
    return type ? type.getShape() : ArrayRef<int64_t>();
  };
  SetVector<Value> reached;
  reached.insert(reduction.result);
  for (size_t next = 0; next < std::min(reached.size(), kMaxVisited); ++next) {
    for (Operation *user : reached[next].getUsers()) {
      for (Value result : user->getResults()) {
        if (shapeOf(result) == shapeOf(reduction.input))
          return true;
        if (pairSizes(shapeOf(result), shapeOf(reduction.result)))
          reached.insert(result);
      }
    }
  }
  return false;
}

static bool reducesImage(const Reduction &reduction) {
  return reducesImage(asTensorType(reduction.input.getType()).getShape(),
                      reduction.isReduced,
                      [&] { return isNormalization(reduction); });
}

static std::optional<Refusal> replace(Operation *op, const Reduction &reduction,
                                      RewriterBase &rewriter) {
  // Nothing is built before the checks pass, so they look at stand-ins.
  Block standIns;
  Location loc = op->getLoc();
  Pooling pooling(
      reduction.kind,
      standIns.addArgument(asSignless(reduction.input.getType()), loc),
      standIns.addArgument(asSignless(reduction.result.getType()), loc));
  Type element = asTensorType(reduction.input.getType()).getElementType();
  pooling.spec.quantization.isUnsigned =
      element.isUnsignedInteger() || element.isInteger(1);
  pooling.result.axes = reduction.kept;
  for (auto [axis, isReduced] : llvm::zip(pooling.axes, reduction.isReduced))
    if (isReduced)
      axis.makeWhole();
  if (!pooling.spec.selects()) {
    if (!isa<FloatType>(element))
      return Refusal{"an integer sum wraps"};
    pooling.spec.divisor = reduction.divisor;
    pooling.spec.p = reduction.p;
    pooling.start = 0;
  }
  std::optional<Refusal> refusal = checkType(pooling.input.tensor);
  refusal = refusal ? refusal : inferOutputs(pooling);
  refusal = refusal ? refusal : checkBuildable(pooling);
  if (refusal)
    return refusal;
  rewriter.setInsertionPoint(op);
  pooling.input.tensor = toSignless(rewriter, loc, reduction.input);
  replaceBridged(rewriter, reduction.result, build(rewriter, loc, pooling));
  eraseUnused(rewriter, reduction.result.getDefiningOp());
  return std::nullopt;
}

std::optional<Refusal> convertReduction(Operation *op, RewriterBase &rewriter) {
  std::optional<Reduction> alone = describe(op);
  if (!alone)
    return Refusal{};
  Reduction chain = *alone;
  for (size_t link = 0; link < chain.isReduced.size(); ++link)
    chain = joinNext(chain).value_or(chain);
  for (Reduction each : {chain, *alone}) {
    if (!reducesImage(each))
      continue;
    absorbDivision(each);
    return replace(op, each, rewriter);
  }
  if (chain.isReduced.size() < 3 || isNormalization(chain))
    return Refusal{};
  return Refusal{kNoImage.str()};
}

} // namespace poolir::import
