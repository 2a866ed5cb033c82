//===- Point.h - One element of any pooling op, as scalar code --*- C++ -*-===//
//
// The plain affine lowering and the linalg one wrap this in their own loops.
//
//===----------------------------------------------------------------------===//

#ifndef POOLIR_EMIT_POINT_H
#define POOLIR_EMIT_POINT_H

#include "Emit/Axis.h"
#include "Emit/Loops.h"

namespace poolir {

/// Reads the element of a tensor or memref at some coordinates.
using ElementReader = function_ref<Value(Value, ArrayRef<Index>)>;

/// The element of each destination of `op` at `coordinates`. If given,
/// `readSource` reads the operand that is pooled, and `read` only the others.
Values emitPoint(Emitter &b, PoolingOp op, const Problem &problem,
                 const Shape &shape, const Plan *plan,
                 ArrayRef<Index> coordinates, ElementReader read,
                 ElementReader readSource = nullptr);

/// Where a pixel's elements lie in the whole input, for `tensor` indices.
struct TensorPlace {
  /// The flat number of the outer coordinates.
  Index plane;
  /// The inner coordinate of each lane, as an integer of the indices' type.
  Value inner;
};

/// I2: turns the i32 position within a plane, or tap number, into an index.
Value encodeIndex(Emitter &b, const Problem &problem, const Shape &shape,
                  Value position, const TensorPlace &place, Value isEmpty);

/// The same for the `winner` that a forward kernel has found, in the windows
/// that begin at `starts`. Only a `pad_mode` needs those.
Value encodeWinner(Emitter &b, const Problem &problem, const Shape &shape,
                   Value winner, ArrayRef<Value> starts,
                   const TensorPlace &place, Value isEmpty);

/// An i1 as the byte that holds it, and any other value as it is.
Value widenBoolean(Emitter &b, Value value);

/// A stored index as at least an i32; i8 indices are unsigned.
Value widenIndex(Emitter &b, Value stored);

/// The flat number of `coordinates` among `sizes`.
Index flatten(ArrayRef<Index> coordinates, ArrayRef<Index> sizes);

} // namespace poolir

#endif // POOLIR_EMIT_POINT_H
