//===- Reduction.h - A pooling kind as widen, combine and finish *- C++ -*-===//
//
// This is the only place in the forward lowerings that knows the kinds.
//
//===----------------------------------------------------------------------===//

#ifndef POOLIR_EMIT_REDUCTION_H
#define POOLIR_EMIT_REDUCTION_H

#include "Analysis/Problem.h"
#include "Emit/Lanes.h"

namespace poolir {

/// The reduction of some taps.
struct Partial {
  Value value;
  /// With indices, an unsigned i32 that grows in the taps' row-major order.
  /// Null stands for 0. For a sum that skips NaN, the count of its terms.
  Value number = {};
};

/// What the result of a window depends on besides its taps. Each value is a
/// scalar, or has the lanes of the result.
struct WindowCounts {
  /// The i32 factors of the divisor.
  SmallVector<Value, 3> factors;
  /// Whether no tap is valid; null if one always is.
  Value isEmpty;
  /// A bound on the valid taps, if one is known that the problem does not show.
  int64_t mostTaps = kMaxExtent;
  /// The i32 count of valid taps, if NaNs leave a divisor that counts others
  /// too.
  Value valid = {};

  /// The product of the factors.
  Value divisor(Emitter &b) const;
};

/// Whether the results need WindowCounts::valid.
inline bool needsValidCount(const PoolSpec &spec) {
  return spec.skipsNans() && !spec.isAdaptive() &&
         spec.divisor.taps.value_or(TapCount::Valid) != TapCount::Valid;
}

/// What is known of the order of some partials. It makes indices cheaper.
enum class Order : uint8_t {
  Any,
  /// All taps of each partial precede those of the next, or are among them.
  RowMajor,
  /// The same, but some partials may be the identity.
  RowMajorWithGaps
};

/// The order that is left of `order` if partials may be the identity.
inline Order withGaps(Order order) {
  return order == Order::Any ? order : Order::RowMajorWithGaps;
}

class Reduction {
public:
  /// The plan, which may be null, tells what the target has instructions for.
  Reduction(Emitter &b, const Problem &problem, const Plan *plan,
            bool withIndices);

  /// The same reduction for taps that are never NaN.
  Reduction assumingNumbers() const;

  /// Whether a partial has a number.
  bool hasNumbers() const { return withIndices || problem.spec.skipsNans(); }
  /// Whether taking a tap twice changes nothing.
  bool isIdempotent() const { return problem.spec.selects(); }
  /// Whether a tap can be taken out again, exactly, by a subtraction.
  bool isInvertible() const {
    return !isIdempotent() && accumulator.isInteger();
  }
  /// Whether long chains of `combine` lose accuracy (V6).
  bool drifts() const { return !isIdempotent() && accumulator.isF32(); }

  Partial widen(Value stored) const;
  /// The reduction of no taps, which loses every tie.
  Partial identity(Lanes lanes) const;
  /// `partial` where `isValid`, and the identity elsewhere.
  Partial keepIf(Value isValid, const Partial &partial) const;
  Partial combine(ArrayRef<Partial> partials, Order order) const;
  /// The element to store.
  Value finish(const Partial &window, const WindowCounts &counts) const;
  /// Takes the NaNs that `window` skipped out of its `counts` (V8). Returns
  /// whether too few taps are left, or null if that cannot be.
  Value leaveOutNans(const Partial &window, WindowCounts &counts) const;
  /// A window's gradient times the reciprocal of its divisor.
  Value share(Value gradient, const WindowCounts &counts) const;
  /// The p-th root of lp.
  Value root(Value value) const;

  Emitter &b;
  const Problem &problem;
  const Type accumulator;
  const bool withIndices;
  const bool nativeF16, nativeFma;
  /// Whether f64 may serve narrower types. Code without a plan goes to a host,
  /// which may lack it or silently narrow it.
  const bool hasDoubles;

private:
  bool doublesTaps() const;
  Value beats(Value challenger, Value holder) const;
  Value selectValue(ArrayRef<Partial> partials) const;
  Partial selectWithIndex(const Partial &first, const Partial &second,
                          Order order) const;
  Value addBytes(ArrayRef<Partial> partials) const;
  Value finishFloat(const Partial &window, WindowCounts counts) const;
  Value finishCode(Value reduced, const WindowCounts &counts) const;

  Partial selectInPieces(ArrayRef<Partial> partials, Order order) const;

  /// The lanes of a register, or 0 without a plan.
  int64_t width;
  bool nativeMax, mayBeNan;
};

} // namespace poolir

#endif // POOLIR_EMIT_REDUCTION_H
