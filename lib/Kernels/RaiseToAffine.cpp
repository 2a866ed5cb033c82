//===- RaiseToAffine.cpp - Making a scalar nest purely affine -------------===//
//
//   %first = arith.maxsi(1 - 2 * %h, 0)
//   scf.for %i = %first to ... { memref.load %x[%h * 2 + %i - 1] }
//
// becomes
//
//   affine.for %i = max (1 - 2 * %h, 0) to ... { affine.load %x[...] }
//
//===----------------------------------------------------------------------===//

#include "Kernels/RaiseToAffine.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::affine;

namespace {
/// How a list of expressions stands for one value.
enum class Of : int8_t { Least = -1, One = 0, Greatest = 1 };

/// Spells index arithmetic as affine expressions.
class Speller {
public:
  explicit Speller(Operation *user) : scope(getAffineScope(user)) {}

  /// A map whose results are `values`, or null. One value may become several
  /// results, of which it is the least or the greatest.
  AffineMap toMap(ValueRange values, Of of);

  SmallVector<Value> operands;

private:
  using List = SmallVector<AffineExpr>;
  List spell(Value value, Of of);
  List spell(AffineExpr expr, AffineApplyOp op, Of of);

  Region *scope;
};
} // namespace

Speller::List Speller::spell(Value value, Of of) {
  if (std::optional<int64_t> constant = getConstantIntValue(value))
    return {getAffineConstantExpr(*constant, value.getContext())};
  if (auto apply = value.getDefiningOp<AffineApplyOp>())
    return spell(apply.getMap().getResult(0), apply, of);
  if (isValidDim(value, scope)) {
    operands.push_back(value);
    return {getAffineDimExpr(operands.size() - 1, value.getContext())};
  }
  Operation *op = value.getDefiningOp();
  if (!(isa_and_nonnull<arith::MinSIOp>(op) && of == Of::Least) &&
      !(isa_and_nonnull<arith::MaxSIOp>(op) && of == Of::Greatest))
    return {};
  List left = spell(op->getOperand(0), of),
       right = spell(op->getOperand(1), of);
  if (left.empty() || right.empty())
    return {};
  left.append(right);
  return left;
}

/// Sums and quotients keep the order of a list, and negative factors turn it.
Speller::List Speller::spell(AffineExpr expr, AffineApplyOp op, Of of) {
  if (auto dim = dyn_cast<AffineDimExpr>(expr))
    return spell(op->getOperand(dim.getPosition()), of);
  auto binary = dyn_cast<AffineBinaryOpExpr>(expr);
  if (!binary)
    return isa<AffineConstantExpr>(expr) ? List{expr} : List{};
  Of leftOf = of;
  if (expr.getKind() != AffineExprKind::Add) {
    auto factor = dyn_cast<AffineConstantExpr>(binary.getRHS());
    if (!factor || expr.getKind() == AffineExprKind::Mod)
      leftOf = Of::One;
    else if (factor.getValue() < 0)
      leftOf = Of(-int(of));
  }
  List results, rights = spell(binary.getRHS(), op, of);
  for (AffineExpr left : spell(binary.getLHS(), op, leftOf))
    for (AffineExpr right : rights)
      results.push_back(getAffineBinaryOpExpr(expr.getKind(), left, right));
  return results;
}

AffineMap Speller::toMap(ValueRange values, Of of) {
  List results;
  for (Value value : values) {
    List own = scope ? spell(value, of) : List();
    if (own.empty())
      return {};
    results.append(own);
  }
  AffineMap map =
      AffineMap::get(operands.size(), 0, results, scope->getContext());
  canonicalizeMapAndOperands(&map, &operands);
  return simplifyAffineMap(map);
}

/// Returns the loop that is left.
static Operation *raise(RewriterBase &rewriter, scf::ForOp loop) {
  Speller from(loop), to(loop);
  AffineMap lower = from.toMap(loop.getLowerBound(), Of::Greatest),
            upper = to.toMap(loop.getUpperBound(), Of::Least);
  if (!lower || !upper || !isOneInteger(loop.getStep()))
    return loop;
  auto raised = AffineForOp::create(
      rewriter, loop.getLoc(), from.operands, lower, to.operands, upper, 1,
      loop.getInitArgs(), [](OpBuilder &, Location, Value, ValueRange) {});
  Block *body = raised.getBody();
  rewriter.mergeBlocks(loop.getBody(), body, body->getArguments());
  rewriter.setInsertionPoint(&body->back());
  rewriter.replaceOpWithNewOp<AffineYieldOp>(&body->back(),
                                             body->back().getOperands());
  rewriter.replaceOp(loop, raised);
  return raised;
}

static void raise(RewriterBase &rewriter, Operation *op) {
  rewriter.setInsertionPoint(op);
  Speller speller(op);
  if (auto load = dyn_cast<memref::LoadOp>(op)) {
    if (AffineMap map = speller.toMap(load.getIndices(), Of::One))
      rewriter.replaceOpWithNewOp<AffineLoadOp>(op, load.getMemRef(), map,
                                                speller.operands);
    return;
  }
  if (auto store = dyn_cast<memref::StoreOp>(op)) {
    if (AffineMap map = speller.toMap(store.getIndices(), Of::One))
      rewriter.replaceOpWithNewOp<AffineStoreOp>(
          op, store.getValue(), store.getMemRef(), map, speller.operands);
    return;
  }
  if (auto loop = dyn_cast<scf::ForOp>(op))
    op = raise(rewriter, loop);
  for (Region &region : op->getRegions())
    for (Operation &nested : llvm::make_early_inc_range(region.getOps()))
      raise(rewriter, &nested);
}

void poolir::raiseToAffine(RewriterBase &rewriter, ArrayRef<Operation *> ops) {
  for (Operation *op : ops)
    raise(rewriter, op);
}
