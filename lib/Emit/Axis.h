//===- Axis.h - The windows of one spatial axis, in IR ----------*- C++ -*-===//

#ifndef POOLIR_EMIT_AXIS_H
#define POOLIR_EMIT_AXIS_H

#include "Emit/Reduction.h"

namespace poolir {

/// Where a tap is read.
struct Source {
  Index position;
  /// Whether the tap holds the `pad_value` instead; null if it never does.
  Value isConstant = {};
};

struct Axis {
  /// Sliding windows if there is a `window`, and adaptive ones otherwise.
  Axis(std::optional<Window> window, const Index &input, const Index &output,
       std::optional<PadMode> mode = std::nullopt);

  std::optional<Window> window;
  Index input, output, padBegin, padEnd;
  /// How far past the input's end a window's last tap can lie.
  int64_t overhang = 0;
  /// Null unless some window may have padding that has values (G10).
  std::optional<PadMode> padMode;
  /// The distance at which such padding repeats itself, if it is so long.
  std::optional<Index> period;
  /// Promises that no adaptive window has more taps, and that no more hold one
  /// position.
  int64_t mostTaps = Index::kUnbounded, mostCovers = Index::kUnbounded;
  /// What one step along this axis adds to an index.
  Index indexWeight = 1;
  /// The positions at which a gradient is wanted, if not at all of them.
  std::optional<Span> band;

  int64_t dilation() const { return window ? window->dilation : 1; }
  /// Whether some window may reach outside the input, or miss it altogether.
  bool mayBeCut() const { return padBegin.high() > 0 || overhang > 0; }
  bool mayBeEmpty() const;
  bool hasOneTap() const { return window ? window->kernel == 1 : input.is(1); }
  /// Whether the only window is the whole input.
  bool isWhole() const;

  /// The results to compute, of which there are `side` in all.
  Span wanted(Index Axis::*side) const {
    return band.value_or(Span{0, this->*side});
  }
  /// The positions that have values, and how far past them a tap can lie.
  Span valid() const;
  int64_t excess() const;
  /// Where the tap at a valid `position` is read.
  Source source(Emitter &b, const Index &position) const;

  /// The position of tap 0 of window `index`, which may be one past the last.
  Index start(const Index &index) const;
  /// The positions from the first tap to the last of some windows.
  Span reach(const Span &windows) const;
  /// The numbers of the valid taps of window `index`.
  Span validTaps(const Index &index) const;
  /// The windows whose span holds one of the `positions`.
  Span covering(const Span &positions) const;
  /// The same two, for loops under `Emitter::keepsAffine`.
  Span affineTaps(const Index &index) const;
  Span affineCovering(const Index &position) const;
  /// The positions that count towards an average's divisor: the input for
  /// `valid`, and its pads too for `padded`. `taps` must not be `kernel`.
  Span countedPositions(TapCount taps) const;
  /// Whether `taps` counts the whole kernel in every window.
  bool isCountUniform(TapCount taps) const;
  Index count(TapCount taps, const Index &index) const;
};

/// Marks an op that came from decomposing another, whose run-time checks stand
/// ahead of it. It needs none of its own.
constexpr llvm::StringLiteral kCheckedAttrName = "pool.checked";

/// The sizes of an op's operands, once they have passed their checks.
struct Shape {
  /// Emits the checks of G7 and of the limits that dynamic sizes need.
  Shape(Emitter &b, PoolingOp op, const Problem &problem);

  SmallVector<Index> outer;
  SmallVector<Axis, 3> axes;
  Index inner = 1;
  /// Whether a check always fails, on sizes that the verifier could not see,
  /// such as those behind a cast. The sizes above then make no sense.
  bool isImpossible = false;

  /// The elements in a plane of the image, and of the pooled operands.
  Index imagePlane() const;
  Index pooledPlane() const;
  /// Sets the axes' index weights, for numbers of taps or places in a plane.
  void weighAxes(bool byTap);
};

/// The counts of the window at `indices`, one for each of `axes`. A constant
/// divisor is a factor only if `withConstant`.
WindowCounts countTaps(Emitter &b, const PoolSpec &spec, ArrayRef<Axis> axes,
                       ArrayRef<Index> indices, bool withConstant = true);

/// The i32 number of valid taps of that window.
Value countValid(Emitter &b, ArrayRef<Axis> axes, ArrayRef<Index> indices);

LogicalResult lowerOutputSize(OutputSizeOp op, PatternRewriter &rewriter);

} // namespace poolir

#endif // POOLIR_EMIT_AXIS_H
