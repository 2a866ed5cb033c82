//===- Elementwise.h - The ops that can be fused ----------------*- C++ -*-===//

#ifndef POOLIR_TRANSFORMS_ELEMENTWISE_H
#define POOLIR_TRANSFORMS_ELEMENTWISE_H

#include "Transforms/BodyBuilder.h"

namespace poolir {

/// An op whose result has, at each place, a function of one element of each
/// operand: a parallel linalg op, an arith or math op on tensors, or a reshape
/// that only adds or drops dimensions of size 1.
struct Elementwise {
  /// Fails quietly for other kinds of op. For a near miss, it sets `reason`.
  static FailureOr<Elementwise> match(Operation *op,
                                      std::string *reason = nullptr);

  /// Whether it gives an operand's elements unchanged.
  bool isCopy() const;
  /// Whether it only repeats a smaller operand, which is free to do again.
  bool isBroadcast() const;

  struct Operand {
    OpOperand *use;
    /// From the result's coordinates to the operand's.
    AffineMap map;
  };

  Operation *op;
  /// Those whose elements are read.
  SmallVector<Operand> operands = {};
};

/// The map that reads an array of `type` at the coordinates of an array of
/// `shape`, if the two differ only by dimensions of size 1.
AffineMap matchPositions(ArrayRef<int64_t> shape, ShapedType type);

/// Reshapes a tensor to `shape`, which differs only by dimensions of size 1.
Value reshapeUnitDims(Emitter &b, Value tensor, ArrayRef<int64_t> shape);

/// Writes the code of several elementwise ops into one body.
class Inliner {
public:
  /// The body runs over an array of `shape`. `ops` are to be inlined; the
  /// results of others become operands.
  Inliner(BodyBuilder &body, ArrayRef<int64_t> shape,
          const SetVector<Operation *> &ops)
      : body(body), shape(shape), ops(ops) {}

  /// Says that `element` holds the element of `tensor` at the body's own place.
  void bind(Value tensor, Value element);
  /// The element of `tensor` at the body's own place.
  Value elementOf(Value tensor);

private:
  Value elementOf(Value value, AffineMap map);
  Value inlineOp(const Elementwise &each, AffineMap map);

  BodyBuilder &body;
  ArrayRef<int64_t> shape;
  const SetVector<Operation *> &ops;
  DenseMap<std::pair<Value, AffineMap>, Value> known;
};

} // namespace poolir

#endif // POOLIR_TRANSFORMS_ELEMENTWISE_H
