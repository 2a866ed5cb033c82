//===- Tidy.cpp - Cleaning up after an emitter ----------------------------===//

#include "Emit/Tidy.h"
#include "mlir/IR/Dominance.h"
#include "mlir/IR/Iterators.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "mlir/Transforms/CSE.h"

using namespace mlir;

void poolir::tidyEmitted(RewriterBase &rewriter, Operation *before,
                         Operation *end) {
  for (Operation *next = end->getPrevNode(); next != before;) {
    Operation *op = std::exchange(next, next->getPrevNode());
    if (isOpTriviallyDead(op)) {
      rewriter.eraseOp(op);
      continue;
    }
    if (op->getNumRegions() == 0)
      continue;
    op->walk<WalkOrder::PostOrder, ReverseIterator>([&](Operation *nested) {
      if (nested != op && isOpTriviallyDead(nested))
        rewriter.eraseOp(nested);
    });
    DominanceInfo dominance;
    eliminateCommonSubExpressions(rewriter, dominance, op);
  }
}
