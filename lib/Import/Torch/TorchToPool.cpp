//===- TorchToPool.cpp - The poolings of torch-mlir's torch dialect -------===//
//
//   %y, %i = torch.aten.max_pool2d_with_indices %x, [3, 3], [2, 2], ...
//
// becomes
//
//   %0 = torch_c.to_builtin_tensor %x
//   %1:2 = pool.pool2d max channels_first kernel = [3, 3] ... ins(%0)
//   %y = torch_c.from_builtin_tensor %1#0
//   %i = torch_c.from_builtin_tensor %1#1
//
//===----------------------------------------------------------------------===//

#include "Import/Absorb/Convert.h"
#include "Import/Absorb/Expansions.h"
#include "Import/Absorb/Layout.h"
#include "Import/Torch/TorchPooling.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "poolir/Passes.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/Threading.h"

namespace poolir::import {

namespace {
class TorchOpMaker {
public:
  TorchOpMaker(OpBuilder &builder, Location loc, const TorchPooling &pooling);

  PoolingOp createOp();
  /// A result of that op in the rank of the original's.
  Value unlift(Value result) { return regroup(b, loc, result, all, groups); }

private:
  Value lift(Value tensor);
  Value sizeOf(Value tensor, int dim);
  Value asIndex(Value integer, unsigned depth = 0);
  Value getResultSize(int dim);

  OpBuilder &b;
  Location loc;
  const TorchPooling &pooling;
  /// The pool op's dimension that each of the torch tensors is, and all of its.
  Dims groups, all;
  IRMapping builtins;
};
} // namespace

TorchOpMaker::TorchOpMaker(OpBuilder &builder, Location loc,
                           const TorchPooling &pooling)
    : b(builder), loc(loc), pooling(pooling),
      all(identityDims(pooling.spec.rank())) {
  groups = all;
  if (pooling.spatialRank == 1)
    groups.erase(groups.begin() + 2);
  if (asTensorType(pooling.source.getType()).getRank() < int(groups.size()))
    groups.erase(groups.begin());
  builtins.map(pooling.source, toSignless(b, loc, pooling.source));
}

Value TorchOpMaker::lift(Value tensor) {
  if (!tensor)
    return {};
  Value builtin = builtins.lookupOrNull(tensor);
  return regroup(b, loc, builtin ? builtin : toSignless(b, loc, tensor), groups,
                 all);
}

Value TorchOpMaker::sizeOf(Value tensor, int dim) {
  if (!builtins.contains(tensor))
    builtins.map(tensor, toSignless(b, loc, tensor));
  return b.createOrFold<tensor::DimOp>(loc, builtins.lookup(tensor), dim);
}

/// Arithmetic on sizes is done again in arith, which needs no host to lower it.
Value TorchOpMaker::asIndex(Value integer, unsigned depth) {
  constexpr unsigned kMaxDepth = 8;
  if (std::optional<Product> known = Product::evaluate(integer)) {
    Value index = arith::ConstantIndexOp::create(b, loc, known->factor);
    for (auto [tensor, dim] : known->sizes)
      index = b.createOrFold<arith::MulIOp>(loc, sizeOf(tensor, dim), index);
    return index;
  }
  Operation *op = integer.getDefiningOp();
  StringRef name = llvm::StringSwitch<StringRef>(getTorchName(op))
                       .Case("aten.add.int", "arith.addi")
                       .Case("aten.sub.int", "arith.subi")
                       .Case("aten.mul.int", "arith.muli")
                       .Case("aten.floordiv.int", "arith.floordivsi")
                       .Default("");
  Type index = b.getIndexType();
  if (name.empty() || op->getNumOperands() != 2 || depth == kMaxDepth) {
    Operation *cast = b.create(loc, b.getStringAttr("torch_c.to_i64"), integer,
                               b.getI64Type());
    return arith::IndexCastOp::create(b, loc, index, cast->getResult(0));
  }
  SmallVector<Value> operands = {asIndex(op->getOperand(0), depth + 1),
                                 asIndex(op->getOperand(1), depth + 1)};
  return b.create(loc, b.getStringAttr(name), operands, index)->getResult(0);
}

Value TorchOpMaker::getResultSize(int dim) {
  const PoolSpec &spec = pooling.spec;
  std::optional<unsigned> axis = spec.axisOf(groups[dim]);
  if (!axis)
    return sizeOf(pooling.source, dim);
  if (pooling.forwardInput)
    return sizeOf(pooling.forwardInput, dim);
  if (!pooling.sizes.empty())
    return asIndex(pooling.sizes[dim + pooling.sizes.size() - groups.size()]);
  if (spec.isAdaptive())
    return arith::ConstantIndexOp::create(b, loc, 1);
  return OutputSizeOp::create(b, loc, sizeOf(pooling.source, dim),
                              spec.windows[*axis]);
}

PoolingOp TorchOpMaker::createOp() {
  SmallVector<Value> sizes(groups.size()), destinations;
  for (Value result : pooling.results) {
    RankedTensorType type = asSignless(result.getType());
    SmallVector<Value> dynamicSizes;
    for (auto [dim, size] : llvm::enumerate(sizes))
      if (type.isDynamicDim(dim))
        dynamicSizes.push_back(size = size ? size : getResultSize(int(dim)));
    Value empty = tensor::EmptyOp::create(b, loc, type, dynamicSizes);
    destinations.push_back(regroup(b, loc, empty, groups, all));
  }
  PoolOperands operands{lift(pooling.source), destinations.front()};
  if (pooling.direction != Direction::Forward)
    std::swap(operands.image, operands.pooled);
  operands.indices =
      destinations.size() == 2 ? destinations.back() : lift(pooling.indices);
  if (!pooling.indices && pooling.spec.selects())
    operands.savedInput = lift(pooling.forwardInput);
  return createPoolingOp(b, loc, pooling.direction, pooling.spec, operands);
}

/// Whether the result's type has the output size that the op is given.
static bool hasGivenSizes(const TorchPooling &pooling) {
  ArrayRef<int64_t> shape =
      asTensorType(pooling.results.front().getType()).getShape();
  return llvm::all_of(
      llvm::zip(pooling.sizes, shape.take_back(pooling.spatialRank)),
      [](auto each) {
        auto [given, size] = each;
        return ShapedType::isDynamic(size) ||
               getTorchInteger(given).value_or(size) == size;
      });
}

/// Builds the op where nothing sees it, and asks its verifier.
static std::optional<Refusal> check(Location loc, const TorchPooling &pooling) {
  if (!hasGivenSizes(pooling))
    return Refusal{"the result type does not follow from the input"};
  std::optional<Refusal> refusal;
  // The handler is the context's, which other threads may be using.
  ScopedDiagnosticHandler note(
      loc.getContext(), [&, own = llvm::get_threadid()](Diagnostic &each) {
        if (llvm::get_threadid() != own)
          return failure();
        refusal = Refusal{each.str()};
        return success();
      });
  Block scratch;
  OpBuilder builder(loc.getContext());
  builder.setInsertionPointToStart(&scratch);
  Operation *op = TorchOpMaker(builder, loc, pooling).createOp();
  (void)op->getName().verifyInvariants(op);
  return refusal;
}

static std::optional<Refusal> convertTorch(Operation *op,
                                           RewriterBase &rewriter, Remarks &) {
  if (getTorchName(op).empty())
    return Refusal{};
  MLIRContext *context = op->getContext();
  if (!context->allowsUnregisteredDialects() &&
      !context->getLoadedDialect("torch_c"))
    return Refusal{"the host has not loaded the dialect torch_c"};
  if (Refusal refusal = refuseExpansion(op); !refusal.reason.empty())
    return refusal;
  OrRefusal<TorchPooling> pooling = describeTorchPooling(op);
  if (!pooling)
    return pooling.refusal.reason.empty() ? convertReduction(op, rewriter)
                                          : pooling.refusal;
  if (std::optional<Refusal> refusal = check(op->getLoc(), *pooling))
    return refusal;
  absorbNorm(*pooling);
  absorbPad(*pooling);

  rewriter.setInsertionPoint(op);
  TorchOpMaker maker(rewriter, op->getLoc(), *pooling);
  PoolingOp made = maker.createOp();
  Operation *last = pooling->results.front().getDefiningOp();
  for (auto [old, result] : llvm::zip(pooling->results, made->getResults()))
    replaceBridged(rewriter, old, maker.unlift(result));
  eraseUnused(rewriter, last);
  return std::nullopt;
}

} // namespace poolir::import

namespace poolir {
#define GEN_PASS_DEF_CONVERTTORCHTOPOOL
#include "poolir/Passes.h.inc"

void populateTorchToPoolPatterns(mlir::RewritePatternSet &patterns) {
  import::addPattern(patterns, import::convertTorch);
}

namespace {
struct TorchToPoolPass : impl::ConvertTorchToPoolBase<TorchToPoolPass> {
  using Base::Base;

  void runOnOperation() override {
    import::convertAll(getOperation(), import::convertTorch, remarks);
  }
};
} // namespace
} // namespace poolir
