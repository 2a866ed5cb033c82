//===- Index.h - Index arithmetic that folds --------------------*- C++ -*-===//
//
// An Index is a linear form over SSA values. It emits IR only for what it
// cannot work out, so one emitter serves static and dynamic sizes: on static
// ones, the clamps, tails and branches that cannot matter never appear.
//
//===----------------------------------------------------------------------===//

#ifndef POOLIR_EMIT_INDEX_H
#define POOLIR_EMIT_INDEX_H

#include "mlir/IR/Builders.h"
#include "poolir/Geometry/Window.h"

namespace poolir {
// These headers are private to the lowerings.
using namespace mlir;

using Emitter = ImplicitLocOpBuilder;

class Index {
public:
  static constexpr int64_t kUnbounded = int64_t(1) << 62;

  /*implicit*/ Index(int64_t constant = 0)
      : offset(constant), lowest(constant), highest(constant) {}
  /// Wraps an index-typed value that lies in [low, high].
  Index(Emitter &b, Value value, int64_t low = -kUnbounded,
        int64_t high = kUnbounded);

  int64_t low() const { return lowest; }
  int64_t high() const { return highest; }
  bool isConstant() const { return lowest == highest; }
  bool is(int64_t constant) const { return isConstant() && lowest == constant; }
  /// The same value, which the caller knows to lie in [low, high].
  Index within(int64_t low, int64_t high = kUnbounded) const;
  /// Like `within`, but as a value of its own, whose bounds come back when it
  /// is added to another and that other is subtracted again.
  Index pinned(int64_t low, int64_t high) const;

  /// Emits the value as an index, or as an integer of `type`.
  Value value(Emitter &b) const;
  Value value(Emitter &b, Type type) const;

  /// A map from `operands` to `results`.
  static AffineMap toMap(MLIRContext *context, ArrayRef<Index> results,
                         SmallVectorImpl<Value> &operands);

  friend Index operator+(const Index &a, const Index &c);
  friend Index operator*(const Index &a, const Index &c);
  friend Index operator-(const Index &a, const Index &c) { return a + c * -1; }
  /// The divisor is positive; if it is not constant, `a` is not negative.
  friend Index floorDiv(const Index &a, const Index &divisor);
  friend Index minOf(const Index &a, const Index &c);
  friend Index maxOf(const Index &a, const Index &c);

private:
  struct Term {
    Value value;
    int64_t factor, low, high;
  };

  Index scaled(int64_t factor) const;

  Emitter *emitter = nullptr;
  SmallVector<Term, 3> terms;
  int64_t offset = 0;
  int64_t lowest = 0, highest = 0;
};

using Span = Interval<Index>;

/// `a < c` as an i1, which is a constant where the bounds decide it.
Value isLess(Emitter &b, const Index &a, const Index &c);

Index productOf(ArrayRef<Index> factors);

/// The sizes of a tensor or memref, unchecked.
SmallVector<Index> sizesOf(Emitter &b, Value shaped);

} // namespace poolir

#endif // POOLIR_EMIT_INDEX_H
