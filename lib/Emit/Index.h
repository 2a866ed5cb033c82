//===- Index.h - Index arithmetic that folds --------------------*- C++ -*-===//
//
// An Index is a linear form over SSA values, with bounds on its value. It emits
// IR only for what the bounds cannot decide. If i lies in [0, 9], then
// minOf(2 * i, 20) is just 2 * i, and minOf(2 * i, 15) is an arith.minsi. So
// one emitter serves static and dynamic sizes: on static ones, the clamps,
// tails and branches that cannot matter never appear.
//
// Bounds that an emitter states itself are promises. A false one removes a
// check that was needed, so Emitter::checksPromises turns each into a run-time
// assertion for the tests.
//
//===----------------------------------------------------------------------===//

#ifndef POOLIR_EMIT_INDEX_H
#define POOLIR_EMIT_INDEX_H

#include "mlir/IR/Builders.h"
#include "poolir/Geometry/Window.h"

namespace poolir {
// These headers are private to the lowerings.
using namespace mlir;

struct Emitter : ImplicitLocOpBuilder {
  using ImplicitLocOpBuilder::ImplicitLocOpBuilder;

  /// Whether each bound that is promised of an Index is asserted at run time.
  bool checksPromises = false;
  /// Whether loops and branches are left out, because the code will be dropped.
  bool skipsBodies = false;
  /// Whether a loop's begin may only be a maximum, and its end only a minimum,
  /// of affine values. The range of a loop that does not run may be reversed.
  bool keepsAffine = false;
  /// Whether the target has an instruction that rounds to bf16.
  bool roundsToBF16 = false;
  /// The most tasks that the last kernel's loops could be cut into.
  int64_t mostTasks = 1;
};

class Index {
public:
  static constexpr int64_t kUnbounded = int64_t(1) << 62;

  /*implicit*/ Index(int64_t constant = 0)
      : offset(constant), lowest(constant), highest(constant) {}
  /// Wraps an index-typed value, which is promised to lie in [low, high].
  Index(Emitter &b, Value value, int64_t low = -kUnbounded,
        int64_t high = kUnbounded);

  int64_t low() const { return lowest; }
  int64_t high() const { return highest; }
  bool isConstant() const { return lowest == highest; }
  bool is(int64_t constant) const { return isConstant() && lowest == constant; }
  /// The same value, which is promised to lie in [low, high].
  Index within(int64_t low, int64_t high = kUnbounded) const;
  /// Like `within`, but as a term of its own. The bounds of a sum are lost when
  /// more is added to it, and those of a term are not: `(a + pinned) - a` still
  /// has them.
  Index pinned(int64_t low, int64_t high) const;

  /// The same value, with its reciprocal computed here. Loops that divide by it
  /// then multiply instead.
  Index asDivisor() const;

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
    /// (2^64 - 1) / value, or null.
    Value reciprocal = {};
  };

  bool isOneValue() const {
    return terms.size() == 1 && terms[0].factor == 1 && offset == 0;
  }
  Index scaled(int64_t factor) const;
  void checkPromise(int64_t low, int64_t high) const;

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
