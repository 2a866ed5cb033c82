//===- Convert.cpp - Running an importer ----------------------------------===//

#include "Import/Absorb/Convert.h"
#include "Import/Absorb/Absorb.h"
#include "Import/Absorb/Build.h"
#include "Import/Absorb/Global.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace poolir::import {

/// Erases `last` and the ops that it uses, as far as they are unused.
static void eraseUnused(RewriterBase &rewriter, Operation *last) {
  SetVector<Operation *> waiting;
  waiting.insert(last);
  while (!waiting.empty()) {
    Operation *op = waiting.pop_back_val();
    // A destination can answer for the size of its result.
    auto style = dyn_cast<DestinationStyleOpInterface>(op);
    if (style && llvm::all_of(op->getUsers(), llvm::IsaPred<tensor::DimOp>))
      for (OpResult result : op->getResults())
        rewriter.replaceAllUsesWith(result,
                                    style.getTiedOpOperand(result)->get());
    if (!isUnused(op))
      continue;
    op->walk([&](Operation *each) {
      for (Value operand : each->getOperands())
        if (Operation *source = operand.getDefiningOp();
            source && !op->isAncestor(source))
          waiting.insert(source);
    });
    rewriter.eraseOp(op);
  }
}

static std::optional<Refusal> convert(Operation *op, Importer importer,
                                      RewriterBase &rewriter,
                                      Remarks &remarks) {
  if (op->hasAttr(kKeepAttrName))
    return Refusal{};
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
  ImportPattern(MLIRContext *context, Importer importer)
      : RewritePattern(MatchAnyOpTypeTag(), /*benefit=*/1, context),
        importer(importer) {}

  LogicalResult matchAndRewrite(Operation *op,
                                PatternRewriter &rewriter) const final {
    Remarks unused;
    std::optional<Refusal> refusal = convert(op, importer, rewriter, unused);
    if (refusal && !refusal->reason.empty())
      return rewriter.notifyMatchFailure(op, refusal->reason);
    return success(!refusal);
  }

  Importer importer;
};
} // namespace

void convertAll(Operation *scope, Importer importer, bool explains) {
  // A conversion erases neighbours, which a walk cannot bear.
  Survivors survivors;
  SmallVector<Operation *> ops;
  scope->walk([&](Operation *op) {
    ops.push_back(op);
    survivors.waiting.insert(op);
  });
  IRRewriter rewriter(scope->getContext(), &survivors);
  for (Operation *op : ops) {
    if (!survivors.waiting.contains(op))
      continue;
    std::optional<Refusal> refusal =
        convert(op, importer, rewriter, survivors.remarks);
    if (refusal && !refusal->reason.empty())
      survivors.remarks[op] = "not converted to pool: " + refusal->reason;
  }
  if (explains)
    scope->walk([&](Operation *op) {
      if (auto found = survivors.remarks.find(op);
          found != survivors.remarks.end())
        emitRemark(op->getLoc(), found->second);
    });
}

void addPattern(RewritePatternSet &patterns, Importer importer) {
  patterns.add<ImportPattern>(patterns.getContext(), importer);
}

} // namespace poolir::import
