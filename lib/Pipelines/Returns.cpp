//===- Returns.cpp - Results that come out of control flow ----------------===//
//
// The C wrapper must know a result's sizes before anything runs, so a dynamic
// one is traced back through the control flow to the values that it starts
// from.
//
//===----------------------------------------------------------------------===//

#include "Pipelines/Returns.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Dominance.h"
#include "mlir/Transforms/CSE.h"
#include "mlir/Transforms/LoopInvariantCodeMotionUtils.h"

using namespace mlir;

/// The values that control flow may pass on as `value`. Others have none.
static SmallVector<Value> getChoices(Value value) {
  if (auto select = value.getDefiningOp<arith::SelectOp>())
    return {select.getTrueValue(), select.getFalseValue()};
  auto branch = dyn_cast<RegionBranchOpInterface>(
      isa<OpResult>(value) ? value.getDefiningOp()
                           : value.getParentBlock()->getParentOp());
  if (!branch)
    return {};
  RegionBranchInverseSuccessorMapping sources;
  branch.getSuccessorInputOperandMapping(sources);
  return llvm::map_to_vector(sources.lookup(value),
                             [](OpOperand *source) { return source->get(); });
}

/// Moves what depends on nothing in a region out of it, and merges equal
/// values, so that the same size is the same value on every path.
static void hoistSizes(func::FuncOp function) {
  function.walk([](RegionBranchOpInterface branch) {
    moveLoopInvariantCode(
        SmallVector<Region *>(llvm::make_pointer_range(branch->getRegions())),
        [&](Value value, Region *) {
          return !branch->isAncestor(value.getParentBlock()->getParentOp());
        },
        [](Operation *op, Region *) { return isPure(op); },
        [&](Operation *op, Region *) { op->moveBefore(branch); });
  });
  IRRewriter rewriter(function.getContext());
  DominanceInfo dominance;
  eliminateCommonSubExpressions(rewriter, dominance, function);
}

/// A dimension of a memref, or an index with the dimension 0.
using Size = std::pair<Value, int64_t>;

/// The sizes that `size` is a copy of on one path or another.
static SmallVector<Size> getSources(Size size) {
  auto [value, dim] = size;
  if (auto query = value.getDefiningOp<memref::DimOp>())
    if (std::optional<int64_t> known = query.getConstantIndex())
      return {{query.getSource(), *known}};
  if (auto alloc = value.getDefiningOp<memref::AllocOp>();
      alloc && alloc.getType().isDynamicDim(dim))
    return {{cast<Value>(alloc.getMixedSizes()[dim]), 0}};
  if (auto conversion = value.getDefiningOp<memref::CastOp>())
    return {{conversion.getSource(), dim}};
  return llvm::map_to_vector(getChoices(value), [&](Value choice) {
    return Size(choice, size.second);
  });
}

/// The one size that `size` is on all paths, if there is one.
static std::optional<Size> findOrigin(Size size) {
  SetVector<Size> seen;
  seen.insert(size);
  std::optional<Size> origin;
  for (size_t next = 0; next < seen.size(); ++next) {
    SmallVector<Size> sources = getSources(seen[next]);
    if (sources.empty() && std::exchange(origin, seen[next]))
      return std::nullopt;
    seen.insert_range(sources);
  }
  return origin;
}

/// Computes `size` outside of all regions, without its buffer if that can be
/// done. Otherwise gives null.
static Value traceSize(ImplicitLocOpBuilder &b, Size size) {
  if (std::optional<Size> origin = findOrigin(size)) {
    auto [value, dim] = *origin;
    auto type = dyn_cast<MemRefType>(value.getType());
    if (type && !type.isDynamicDim(dim))
      return arith::ConstantIndexOp::create(b, type.getDimSize(dim));
    if (value.getParentBlock() != b.getBlock())
      return {};
    return value.getType().isIndex()
               ? value
               : b.createOrFold<memref::DimOp>(value, dim);
  }
  SmallVector<Size> sources = getSources(size);
  Operation *op = size.first.getDefiningOp();
  if (sources.size() == 1)
    return traceSize(b, sources.front());
  if (!isa_and_nonnull<scf::IfOp, arith::SelectOp>(op) ||
      op->getOperand(0).getParentBlock() != b.getBlock())
    return {};
  Value yes = traceSize(b, sources.front()), no = traceSize(b, sources.back());
  if (!yes || !no)
    return {};
  return b.createOrFold<arith::SelectOp>(op->getOperand(0), yes, no);
}

/// Whether control flow chooses the memory that `buffer` views.
static bool isChosen(Value buffer) {
  while (auto view = buffer.getDefiningOp<ViewLikeOpInterface>())
    buffer = view.getViewSource();
  return !getChoices(buffer).empty();
}

static void resolveSizes(func::FuncOp function) {
  auto needsTracing = [](memref::DimOp size) {
    return isChosen(size.getSource());
  };
  if (llvm::none_of(function.getOps<memref::DimOp>(), needsTracing))
    return;
  hoistSizes(function);
  for (memref::DimOp size :
       llvm::filter_to_vector(function.getOps<memref::DimOp>(), needsTracing)) {
    ImplicitLocOpBuilder b(size.getLoc(), size);
    if (Value traced = traceSize(b, {size, 0}))
      size.replaceAllUsesWith(traced);
  }
}

void poolir::copyChosenResults(func::FuncOp function) {
  auto exit = dyn_cast<func::ReturnOp>(function.back().getTerminator());
  if (!exit || !function.isPublic())
    return;
  ImplicitLocOpBuilder b(exit.getLoc(), exit);
  for (OpOperand &result : exit->getOpOperands()) {
    auto type = dyn_cast<MemRefType>(result.get().getType());
    if (!type || !type.getLayout().isIdentity() || !isChosen(result.get()))
      continue;
    SmallVector<Value> sizes;
    for (int64_t dim : llvm::seq(type.getRank()))
      if (type.isDynamicDim(dim))
        sizes.push_back(memref::DimOp::create(b, result.get(), dim));
    Value copy = memref::AllocOp::create(b, type, sizes);
    memref::CopyOp::create(b, result.get(), copy);
    result.set(copy);
  }
  resolveSizes(function);
}
