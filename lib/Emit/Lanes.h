//===- Lanes.h - Elementwise code on scalars and vectors alike --*- C++ -*-===//

#ifndef POOLIR_EMIT_LANES_H
#define POOLIR_EMIT_LANES_H

#include "Emit/Index.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

namespace poolir {

/// The shape of a value. One fixed lane is a scalar.
struct Lanes {
  int64_t count = 1;
  bool scalable = false;
  /// The lanes that loads and stores touch; null for all.
  Value mask = {};

  static Lanes of(Value value);
  bool isScalar() const { return count == 1 && !scalable; }
  Type type(Type element) const;
  /// The same lanes, of which accesses touch only the first `used`.
  Lanes masked(Emitter &b, const Index &used) const;
};

/// `element` in the shape of `value`.
inline Type typeLike(Value value, Type element) {
  return Lanes::of(value).type(element);
}

Value constant(Emitter &b, Lanes lanes, TypedAttr element);
/// A constant in the type of `like`.
Value integerLike(Emitter &b, Value like, int64_t value);
Value floatLike(Emitter &b, Value like, double value);
/// Repeats a scalar in all lanes, and leaves a vector as it is.
Value splat(Emitter &b, Lanes lanes, Value value);
/// The i32 lanes 0, 1, 2...
Value laneNumbers(Emitter &b, Lanes lanes);
/// An i32 constant with a value for each of a fixed number of lanes.
Value laneConstants(Emitter &b, int64_t count,
                    function_ref<int64_t(int64_t)> valueOf);

Value bitcast(Emitter &b, Value value, Type element);
/// The bits of a float or an integer, as an integer.
Value bitsOf(Emitter &b, Value value);
/// Converts between signed integers and floats of any size.
Value convert(Emitter &b, Value value, Type element);

Value compare(Emitter &b, arith::CmpIPredicate predicate, Value a, Value c);
Value compare(Emitter &b, arith::CmpFPredicate predicate, Value a, Value c);
/// Whether a signed integer is below `bound`.
Value isLess(Emitter &b, Value value, int64_t bound);
/// Whether a float is NaN.
Value isNan(Emitter &b, Value value);
Value select(Emitter &b, Value condition, Value yes, Value no);
/// A select by bitwise operations, which a scalar condition cannot turn into a
/// branch.
Value blend(Emitter &b, Value condition, Value yes, Value no);
/// Limits a float to `bound` from the side that `predicate` allows. A NaN
/// becomes the bound.
Value limit(Emitter &b, arith::CmpFPredicate predicate, Value value,
            double bound);
/// The OR or the AND of two conditions, either of which may be null or scalar.
Value either(Emitter &b, Value a, Value c);
Value both(Emitter &b, Value a, Value c);

/// Applies a binary op, first repeating a scalar operand if the other is not.
template <typename OpT>
Value apply(Emitter &b, Value a, Value c) {
  Lanes lanes = Lanes::of(isa<VectorType>(a.getType()) ? a : c);
  Value left = splat(b, lanes, a), right = splat(b, lanes, c);
  return b.createOrFold<OpT>(left, right);
}

/// Applies a binary op to `a` and an integer constant.
template <typename OpT>
Value apply(Emitter &b, Value a, int64_t c) {
  return b.createOrFold<OpT>(a, integerLike(b, a, c));
}

/// The source of a lane whose value does not matter.
constexpr int64_t kAnyLane = -1;
/// Lane `i` of the result is lane `source(i)` of the concatenated `pieces`.
Value shuffle(Emitter &b, ArrayRef<Value> pieces, int64_t count,
              function_ref<int64_t(int64_t)> source);
/// Lane `i` of the result is the lane of `vector` that lane `i` of `sources`
/// names. From AVX2 on, that is one instruction for lanes of 32 bits.
Value permute(Emitter &b, Value vector, Value sources);
/// Cuts a vector into pieces of `count` lanes, which must divide it.
SmallVector<Value> split(Emitter &b, Value whole, int64_t count);
/// Joins scalars, or vectors of one size.
Value concatenate(Emitter &b, ArrayRef<Value> pieces);

/// Transposes the square blocks that `vectors` hold side by side. An entry of a
/// block has `unit` lanes.
void transposeBlocks(Emitter &b, SmallVectorImpl<Value> &vectors,
                     int64_t unit = 1);

/// Accesses to consecutive elements of a one-dimensional memref.
Value load(Emitter &b, Lanes lanes, Value memref, const Index &offset);
void store(Emitter &b, Lanes lanes, Value value, Value memref,
           const Index &offset);
/// Reads each lane at `offset` plus that lane of the integer `offsets`.
Value gather(Emitter &b, Lanes lanes, Value memref, const Index &offset,
             Value offsets);
/// A store that bypasses the caches where its address and size allow.
void storeStreaming(Emitter &b, Lanes lanes, Value value, Value memref,
                    const Index &offset);

} // namespace poolir

#endif // POOLIR_EMIT_LANES_H
