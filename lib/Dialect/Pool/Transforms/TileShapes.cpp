//===- TileShapes.cpp - The static tiles of a padded axis -----------------===//
//
// With kernel 3, stride 2 and pads of 1, tiles of 4 outputs have two shapes:
// the first takes 8 inputs and keeps its pad, and the others take 9.
//
//===----------------------------------------------------------------------===//

#include "TileShapes.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Interfaces/LoopLikeInterface.h"
#include "mlir/Interfaces/ValueBoundsOpInterface.h"

using namespace mlir;
using namespace mlir::affine;
using namespace poolir;

/// The two borders and the interior. Each case is a copy of the op.
constexpr size_t kMostCases = 3;
constexpr int64_t kMostIterations = 1 << 16;

static bool operator==(const TileShape &a, const TileShape &c) {
  return std::tie(a.inputs, a.outputs, a.padBegin, a.padEnd) ==
         std::tie(c.inputs, c.outputs, c.padBegin, c.padEnd);
}

static bool isAffineArithmetic(Operation *op) {
  return isa_and_nonnull<AffineApplyOp, AffineMinOp, AffineMaxOp>(op);
}

/// The first value that `value` is computed from and that is no constant.
static Value findVariable(OpFoldResult value) {
  if (getConstantIntValue(value))
    return {};
  Operation *op = cast<Value>(value).getDefiningOp();
  if (!isAffineArithmetic(op))
    return cast<Value>(value);
  for (Value operand : op->getOperands())
    if (Value variable = findVariable(operand))
      return variable;
  return {};
}

static std::optional<int64_t> evaluate(OpFoldResult value, Value variable,
                                       int64_t at) {
  if (std::optional<int64_t> constant = getConstantIntValue(value))
    return constant;
  if (cast<Value>(value) == variable)
    return at;
  Operation *op = cast<Value>(value).getDefiningOp();
  if (!isAffineArithmetic(op))
    return std::nullopt;
  SmallVector<Attribute> operands, results;
  for (Value operand : op->getOperands()) {
    std::optional<int64_t> known = evaluate(operand, variable, at);
    if (!known)
      return std::nullopt;
    operands.push_back(Builder(op).getIndexAttr(*known));
  }
  AffineMap map = op->getAttrOfType<AffineMapAttr>("map").getValue();
  if (failed(map.constantFold(operands, results)))
    return std::nullopt;
  auto numbers = llvm::map_to_vector(
      results, [](Attribute each) { return cast<IntegerAttr>(each).getInt(); });
  return isa<AffineMaxOp>(op) ? *llvm::max_element(numbers)
                              : *llvm::min_element(numbers);
}

/// The values that `variable` takes, if it counts a loop of constant bounds.
static SmallVector<int64_t> iterationsOf(Value variable) {
  if (!variable)
    return {0};
  auto loop =
      dyn_cast<LoopLikeOpInterface>(variable.getParentBlock()->getParentOp());
  auto counters = loop ? loop.getLoopInductionVars() : std::nullopt;
  if (!counters || !llvm::is_contained(*counters, variable))
    return {};
  size_t number = llvm::find(*counters, variable) - counters->begin();
  auto constant = [&](std::optional<SmallVector<OpFoldResult>> values) {
    return values ? getConstantIntValue((*values)[number]).value_or(-1) : -1;
  };
  int64_t begin = constant(loop.getLoopLowerBounds()),
          end = constant(loop.getLoopUpperBounds()),
          step = constant(loop.getLoopSteps());
  SmallVector<int64_t> iterations;
  if (begin >= 0 && step > 0 && std::max(end, step) <= kMaxExtent &&
      (end - begin) / step <= kMostIterations)
    for (int64_t each = begin; each < end; each += step)
      iterations.push_back(each);
  return iterations;
}

/// None if no op has just these windows, as when they are all padding.
static std::optional<TileShape> shapeOf(Window window, int64_t input,
                                        int64_t offset, int64_t size) {
  if (offset < 0 || size < 1 || size > window.outputSize(input) - offset)
    return std::nullopt;
  int64_t begin = offset * window.stride - window.padBegin;
  int64_t end = begin + (size - 1) * window.stride + window.span();
  int64_t inputs = std::min(end, input) - std::max<int64_t>(begin, 0);
  window.padBegin = std::max<int64_t>(-begin, 0);
  window.padEnd = std::clamp<int64_t>(end - input, 0, window.padEnd);
  if (inputs < 1 || window.outputSize(inputs) != size)
    return std::nullopt;
  return TileShape{inputs, size, window.padBegin, window.padEnd};
}

static Value compare(ImplicitLocOpBuilder &b, arith::CmpIPredicate predicate,
                     OpFoldResult left, OpFoldResult right) {
  return b.createOrFold<arith::CmpIOp>(
      predicate, getValueOrCreateConstantIndexOp(b, b.getLoc(), left),
      getValueOrCreateConstantIndexOp(b, b.getLoc(), right));
}

/// A case for each run of iterations whose tiles have one shape, or none.
static SmallVector<TileCase> casesOfLoop(ImplicitLocOpBuilder &b,
                                         const Window &window, int64_t input,
                                         Extent tile) {
  Value variable = findVariable(tile.offset);
  SmallVector<TileCase> cases;
  SmallVector<int64_t> firsts;
  for (int64_t at : iterationsOf(variable)) {
    std::optional<TileShape> shape =
        shapeOf(window, input, evaluate(tile.offset, variable, at).value_or(-1),
                evaluate(tile.size, variable, at).value_or(-1));
    if (cases.empty() || !shape || !(*shape == *cases.back().shape)) {
      if (!shape || cases.size() == kMostCases)
        return {};
      cases.push_back({{}, shape});
      firsts.push_back(at);
    }
  }
  for (size_t next = 1; next < cases.size(); ++next)
    cases[next - 1].condition = compare(b, arith::CmpIPredicate::slt, variable,
                                        b.getIndexAttr(firsts[next]));
  return cases;
}

static std::optional<int64_t> upperBoundOf(OpFoldResult value) {
  return ValueBoundsConstraintSet::computeConstantBound(
      presburger::BoundType::UB, value, nullptr, /*closedUB=*/true);
}

/// Tiles of the largest size that lie inside the input.
static std::optional<TileCase> interiorCase(ImplicitLocOpBuilder &b,
                                            const Window &window,
                                            OpFoldResult input, Extent tile) {
  std::optional<int64_t> most = upperBoundOf(tile.size);
  if (!most || *most < 1 || *most > kMaxExtent)
    return std::nullopt;
  int64_t inputs = (*most - 1) * window.stride + window.span();
  if (inputs > getConstantIntValue(input).value_or(kMaxExtent))
    return std::nullopt;
  AffineExpr offset, size, length;
  bindDims(b.getContext(), offset, size, length);
  AffineExpr begin = offset * window.stride - window.padBegin;
  // Even in a branch that is never taken, a slice must not lie outside. So
  // each limit has a comparison of its own, which folds the branch away should
  // a later pass learn that it fails.
  Value fits = arith::ConstantIntOp::create(b, 1, /*width=*/1);
  for (AffineExpr limit : {begin, length - begin - inputs, size - *most}) {
    OpFoldResult slack = makeComposedFoldedAffineApply(
        b, b.getLoc(), AffineMap::get(3, 0, limit),
        {tile.offset, tile.size, input});
    if (upperBoundOf(slack).value_or(0) < 0)
      return std::nullopt;
    fits = b.createOrFold<arith::AndIOp>(
        compare(b, arith::CmpIPredicate::sge, slack, b.getIndexAttr(0)), fits);
  }
  return TileCase{fits, TileShape{inputs, *most, 0, 0}};
}

SmallVector<TileCase> poolir::findTileCases(ImplicitLocOpBuilder &b,
                                            const Window &window,
                                            OpFoldResult input, Extent tile) {
  SmallVector<TileCase> cases;
  if (std::optional<int64_t> known = getConstantIntValue(input))
    cases = casesOfLoop(b, window, *known, tile);
  if (!cases.empty())
    return cases;
  if (std::optional<TileCase> interior = interiorCase(b, window, input, tile))
    cases.push_back(*interior);
  cases.emplace_back();
  return cases;
}
