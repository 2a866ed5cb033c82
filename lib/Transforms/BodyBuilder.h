//===- BodyBuilder.h - Writing a prologue or an epilogue --------*- C++ -*-===//

#ifndef POOLIR_TRANSFORMS_BODYBUILDER_H
#define POOLIR_TRANSFORMS_BODYBUILDER_H

#include "Emit/Index.h"
#include "poolir/Dialect/Pool/IR/PoolOps.h"

namespace poolir {

/// Builds a block that stands in no op, for `createPoolingOp` to copy.
class BodyBuilder {
public:
  /// The body will transform elements of `type`.
  BodyBuilder(Location loc, Type type);

  /// The element that the body transforms.
  Value element() const { return body.block->getArgument(0); }
  /// The element of a further operand, or that operand if it is a number.
  Value read(Value operand, AffineMap map);
  /// Copies the code of `other`, to transform `value`. An empty body keeps it.
  Value append(const FusedBody &other, Value value);
  /// Ends the block. The result is valid as long as this builder is.
  FusedBody finish(Value result);

  /// Inserts at the block's end.
  Emitter b;

private:
  Region region;
  FusedBody body;
};

} // namespace poolir

#endif // POOLIR_TRANSFORMS_BODYBUILDER_H
