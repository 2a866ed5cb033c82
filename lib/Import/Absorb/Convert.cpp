//===- Convert.cpp - Running an importer ----------------------------------===//

#include "Import/Absorb/Convert.h"
#include "Dialect/Pool/IR/Remarks.h"
#include "Import/Absorb/Absorb.h"
#include "Import/Absorb/Borders.h"
#include "Import/Absorb/Bridges.h"
#include "Import/Absorb/Build.h"
#include "Import/Absorb/Global.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace poolir::import {

static std::optional<Refusal> convert(Operation *op, Importer importer,
                                      RewriterBase &rewriter,
                                      Remarks &remarks) {
  OrRefusal<Pooling> pooling = importer(op);
  if (pooling && pooling->isPlainReduction)
    pooling = asGlobalPooling(*pooling, importer);
  if (pooling && pooling->objection)
    return pooling->objection;
  if (pooling)
    pooling = absorb(*pooling, importer, remarks);
  if (!pooling)
    return pooling.refusal;
  rewriter.setInsertionPoint(op);
  Value old = pooling->result.tensor;
  Value result = build(rewriter, op->getLoc(), *pooling);
  if (auto transposition = result.getDefiningOp<linalg::TransposeOp>())
    noteTransposition(remarks, transposition);
  rewriter.replaceAllUsesWith(old, result);
  eraseUnused(rewriter, old.getDefiningOp());
  return std::nullopt;
}

Converter convertBy(Importer importer) {
  return [=](Operation *op, RewriterBase &rewriter, Remarks &remarks) {
    return convert(op, importer, rewriter, remarks);
  };
}

namespace {
/// Forgets the ops that conversions erase.
struct Survivors : RewriterBase::Listener {
  void notifyOperationErased(Operation *op) override {
    waiting.erase(op);
    remarks.erase(op);
  }

  DenseSet<Operation *> waiting;
  Remarks remarks;
};

struct ImportPattern : RewritePattern {
  ImportPattern(MLIRContext *context, Converter converter)
      : RewritePattern(MatchAnyOpTypeTag(), /*benefit=*/1, context),
        converter(std::move(converter)) {}

  LogicalResult matchAndRewrite(Operation *op,
                                PatternRewriter &rewriter) const final {
    Remarks unused;
    if (op->hasAttr(kKeepAttrName))
      return failure();
    std::optional<Refusal> refusal = converter(op, rewriter, unused);
    if (refusal && !refusal->reason.empty())
      return rewriter.notifyMatchFailure(op, refusal->reason);
    return success(!refusal);
  }

  Converter converter;
};
} // namespace

void convertAll(Operation *scope, const Converter &converter, bool explains) {
  // A conversion erases neighbours, which a walk cannot bear.
  Survivors survivors;
  SmallVector<Operation *> ops;
  scope->walk([&](Operation *op) {
    ops.push_back(op);
    survivors.waiting.insert(op);
  });
  IRRewriter rewriter(scope->getContext(), &survivors);
  for (Operation *op : ops) {
    if (!survivors.waiting.contains(op) || op->hasAttr(kKeepAttrName))
      continue;
    std::optional<Refusal> refusal = converter(op, rewriter, survivors.remarks);
    if (refusal && !refusal->reason.empty())
      survivors.remarks[op] = kRefusalPrefix.str() + refusal->reason;
  }
  SmallVector<PoolingOp> made;
  scope->walk([&](PoolingOp op) {
    if (!survivors.waiting.contains(op))
      made.push_back(op);
  });
  for (PoolingOp op : made)
    absorbBorder(rewriter, op);
  scope->walk([&](Operation *op) {
    if (auto found = survivors.remarks.find(op);
        found != survivors.remarks.end())
      tell(op->getLoc(), Outcome::Left, "import", found->second, explains);
  });
}

void addPattern(RewritePatternSet &patterns, const Converter &converter) {
  patterns.add<ImportPattern>(patterns.getContext(), converter);
}

} // namespace poolir::import
