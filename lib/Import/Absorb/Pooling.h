//===- Pooling.h - A pooling, apart from how it is spelled ------*- C++ -*-===//
//
// An importer describes one op of its dialect as a Pooling, and changes
// nothing. The description then grows over the ops around it (Absorb.h), and at
// last becomes a pool op (Build.h).
//
//===----------------------------------------------------------------------===//

#ifndef POOLIR_IMPORT_ABSORB_POOLING_H
#define POOLIR_IMPORT_ABSORB_POOLING_H

#include "Import/Absorb/Term.h"
#include "poolir/Dialect/Pool/IR/PoolOps.h"

namespace poolir::import {

/// Why something stays as it is. An op that is not even like a pooling has no
/// reason.
struct Refusal {
  std::string reason;
};

/// A value, or the reason that there is none.
template <typename T>
struct OrRefusal : std::optional<T> {
  OrRefusal(T value) : std::optional<T>(std::move(value)) {}
  OrRefusal(Refusal refusal) : refusal(std::move(refusal)) {}

  Refusal refusal;
};

/// One dimension of the tensor that the original op reads.
struct Axis {
  /// The pads may be negative, and then cut the input.
  Window window;
  /// False for the batch and the channels.
  bool isSpatial = false;
  /// Whether there is one window, of the input's own size.
  bool isWhole = false;
  /// The distance that the input's elements are moved apart to, before padding.
  int64_t spread = 1;
  /// The size of the result.
  int64_t outputs = ShapedType::kDynamic;
  /// False where the op is told its number of windows, as in linalg.
  bool takesAllThatFit = true;
  /// The size that tells it, if that is dynamic.
  Size givenOutputs = {};
  /// Whether more windows fit in the input than there are outputs.
  bool hasSurplus = false;

  bool isPadded() const { return window.padBegin > 0 || window.padEnd > 0; }
  /// Makes this an axis that is reduced to one element.
  void makeWhole() {
    isSpatial = isWhole = true;
    outputs = 1;
  }
  /// Whether the result has the input's elements along this axis.
  bool isTrivial() const {
    return window.kernel == 1 && window.stride == 1 && window.padBegin == 0 &&
           window.padEnd == 0 && spread == 1;
  }
  /// The input position after the last tap. The outputs must be static.
  int64_t reach() const {
    return (outputs - 1) * window.stride + window.span() - window.padBegin;
  }
};

/// A tensor, and the axis that each of its dimensions runs along. An axis that
/// it lacks, and a dimension without one, have the size 1.
struct View {
  Value tensor;
  Dims axes;

  /// The dimension along `axis`, or kNoDim.
  int dimOf(size_t axis) const {
    const int *found = llvm::find(axes, int(axis));
    return found == axes.end() ? kNoDim : int(found - axes.begin());
  }
  int64_t sizeOf(size_t axis) const {
    int dim = dimOf(axis);
    return dim == kNoDim ? 1 : shapeOf(tensor)[dim];
  }
};

struct Pooling {
  /// A max, a min or a plain sum, from `input` to a result of the same rank.
  Pooling(Kind kind, Value input, Value result)
      : spec(kind, Layout::ChannelsLast, 2), axes(shapeOf(input).size()),
        input{input, identityDims(axes.size())},
        result{result, identityDims(axes.size())} {
    spec.divisor = {};
  }

  /// What is computed from the taps. The layout and the windows are not set.
  PoolSpec spec;
  Direction direction = Direction::Forward;
  SmallVector<Axis> axes;
  View input, result;
  /// What a max or min gradient finds its winners in, shaped like the result.
  Value forwardInput;
  /// What the op reduces in place of each element of the input.
  Term tap = Term::unknown({});
  /// The value that each window's reduction starts from, if it has one.
  std::optional<double> start;
  /// Whether the op has no windows and only reduces dimensions, as the ops of a
  /// softmax do too.
  bool isPlainReduction = false;
  /// Why the op must stay. This matters only once it is known to be a pooling.
  std::optional<Refusal> objection;
};

/// Describes `op`, if it is a pooling of the importer's dialect.
using Importer = OrRefusal<Pooling> (*)(Operation *op);

/// `value` as a number, given that it is held in `type`, which is read without
/// a sign if the spec says so.
double readAs(const PoolSpec &spec, Type type, double value);

/// Whether combining `value` into any result of `pooling` leaves that result.
bool isNeutral(const Pooling &pooling, Type type, double value);

/// Sets the value that `pooling` starts from to that of a scalar or a tensor,
/// and objects if its elements, or that value, are none that a pool op has.
void setStart(Pooling &pooling, Value start, StringRef unknown);

/// Whether the op adds up integers, and so wraps where a pool op saturates.
bool isIntegerSum(const Pooling &pooling);

/// False if the results of such a sum are wide enough for any input (V9).
bool mayWrap(const Pooling &pooling);

/// Sets the outputs of each axis to the windows that fit in the input, and
/// refuses a result of another type.
std::optional<Refusal> inferOutputs(Pooling &pooling);

/// Whether the parameters are small enough to compute with.
bool isWithinLimits(const Axis &axis);

/// Refuses a tensor whose type no pool op can be made to take.
std::optional<Refusal> checkType(Value tensor);

} // namespace poolir::import

#endif // POOLIR_IMPORT_ABSORB_POOLING_H
