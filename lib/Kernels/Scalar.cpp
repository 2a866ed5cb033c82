//===- Scalar.cpp - The scalar strategy -----------------------------------===//
//
//   affine.for %n, %h, %w, %c {
//     %result = the loops over the taps of this one window
//     affine.store %result, %y[%n, %h, %w, %c]
//   }
//
// It is for reading, for debugging, and for upstream's affine passes.
//
//===----------------------------------------------------------------------===//

#include "Kernels/Scalar.h"
#include "Emit/Arithmetic.h"
#include "Emit/Point.h"
#include "Kernels/RaiseToAffine.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "llvm/Support/SaveAndRestore.h"

namespace poolir {

static Values valuesOf(Emitter &b, ArrayRef<Index> indices) {
  return llvm::map_to_vector(indices,
                             [&](const Index &each) { return each.value(b); });
}

/// Transforms the `element` at the coordinates `at` by `body`, if there is one.
static Value runBody(Emitter &b, const FusedBody &body, const Plan &plan,
                     Value element, ArrayRef<Index> at) {
  if (!body)
    return element;
  IRMapping values;
  values.map(body.block->getArgument(0), element);
  for (auto [argument, operand, map] : llvm::zip_equal(
           body.block->getArguments().drop_front(), body.operands, body.maps)) {
    SmallVector<Index> own;
    for (AffineExpr result : map.getResults()) {
      auto dim = dyn_cast<AffineDimExpr>(result);
      own.push_back(dim ? at[dim.getPosition()] : 0);
    }
    values.map(argument,
               isa<MemRefType>(operand.getType())
                   ? memref::LoadOp::create(b, operand, valuesOf(b, own))
                   : operand);
  }
  for (Operation &op : body.block->without_terminator()) {
    if (auto index = dyn_cast<IndexOp>(op))
      values.map(index.getResult(), at[index.getDim()].value(b));
    else
      emitArithmetic(b, op, values, plan.nativeF16);
  }
  return values.lookup(body.getResult());
}

static void emitNest(Emitter &b, PoolingOp op, const Problem &problem,
                     const Plan &plan, const Shape &shape) {
  Fusion fusion = op.getFusion();
  auto read = [&](Value memref, bool isSource, ArrayRef<Index> at) {
    Value element = memref::LoadOp::create(b, memref, valuesOf(b, at));
    return isSource ? runBody(b, fusion.prologue, plan, element, at) : element;
  };
  SmallVector<Span, 0> ranges;
  for (const Index &size : sizesOf(b, op.getDpsInits().front()))
    ranges.push_back({0, size.within(0, kMaxElements)});
  forRanges(b, ranges, [&](ArrayRef<Index> at) {
    Values results = emitPoint(
        b, op, problem, shape, &plan, at,
        [&](Value memref, ArrayRef<Index> from) {
          return read(memref, false, from);
        },
        [&](Value memref, ArrayRef<Index> from) {
          return read(memref, true, from);
        });
    results.front() = runBody(b, fusion.epilogue, plan, results.front(), at);
    for (auto [result, destination] :
         llvm::zip_equal(ArrayRef(results).take_back(op.getNumDpsInits()),
                         op.getDpsInits()))
      memref::StoreOp::create(b, result, destination, valuesOf(b, at));
  });
}

void emitScalar(Emitter &b, PoolingOp op, const Problem &problem,
                const Plan &plan, const Shape &shape) {
  llvm::SaveAndRestore keepsAffine(b.keepsAffine, true);
  Operation *start = arith::ConstantIndexOp::create(b, 0);
  emitNest(b, op, problem, plan, shape);
  SmallVector<Operation *> emitted(llvm::make_pointer_range(
      llvm::make_range(start->getIterator(), b.getInsertionPoint())));
  IRRewriter rewriter(b);
  raiseToAffine(rewriter, emitted);
}

} // namespace poolir
