//===- Parts.h - Replacing an op by several ---------------------*- C++ -*-===//

#ifndef POOLIR_TRANSFORMS_PARTS_H
#define POOLIR_TRANSFORMS_PARTS_H

#include "Analysis/Problem.h"
#include "Transforms/BodyBuilder.h"
#include "Transforms/Temporaries.h"
#include "mlir/IR/PatternMatch.h"

namespace poolir {

/// Builds the ops that will replace `op`, ahead of it.
class PartsBuilder {
public:
  /// Emits the run-time checks of the op as the user wrote it, so that they
  /// keep their messages and precede every store.
  PartsBuilder(RewriterBase &rewriter, PoolingOp op);

  PoolingOp add(Direction direction, const PoolSpec &spec,
                const PoolOperands &operands, const Fusion &bodies);
  /// A gradient's saved input. Its own static sizes need not fit the pooled
  /// side's, as those of the image do.
  Value forwardInput();

  /// Replaces the op by the last part, and returns them all.
  SmallVector<PoolingOp> finish();

  Emitter b;
  const Problem problem;
  const PoolOperands roles;
  const Fusion fusion;
  Temporaries temporaries;

private:
  RewriterBase &rewriter;
  PoolingOp op;
  SmallVector<PoolingOp> parts;
};

/// The bodies of a forward sum that stands for an average's gradient. They make
/// each window's share in the accumulator's type, and round the sum of those.
class ShareBodies {
public:
  /// A share is the output gradient over `divisor`.
  ShareBodies(const PartsBuilder &parts, int64_t divisor);

  /// It is valid as long as this object is.
  Fusion fusion;

private:
  BodyBuilder before, after;
};

/// A tensor or memref, cast to a `shape` that the checks have shown it to have.
Value castToShape(Emitter &b, Value array, ArrayRef<int64_t> shape);

/// Adds the parts of the gradient of lp, or of an average that skips NaN.
void splitIntoShares(PartsBuilder &parts);

/// Whether `op` has dynamic sizes that may make its one window the whole image.
bool mayBeGlobal(PoolingOp op, const Problem &problem);
/// Adds a run-time test for that, and a part for each outcome.
void testForGlobal(PartsBuilder &parts);

} // namespace poolir

#endif // POOLIR_TRANSFORMS_PARTS_H
