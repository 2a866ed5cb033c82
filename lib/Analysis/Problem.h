//===- Problem.h - What is known of an op at compile time -------*- C++ -*-===//
//
// Every layout is seen as outer dimensions x spatial axes x inner. For example,
// 1x64x56x56 channels-first has the outer sizes 1 and 64, and an inner size
// of 1.
//
//===----------------------------------------------------------------------===//

#ifndef POOLIR_ANALYSIS_PROBLEM_H
#define POOLIR_ANALYSIS_PROBLEM_H

#include "Analysis/Limits.h"
#include "poolir/Dialect/Pool/IR/PoolOps.h"

#include <numeric>

namespace poolir {

/// Marks a gradient whose `plane` indices come from its own search, so that
/// each is a tap of its window, or -1.
constexpr llvm::StringLiteral kSearchedAttrName = "pool.searched";

/// The size of an element of `type` in memory.
inline int64_t bytesOf(mlir::Type type) {
  return ceilDiv<int64_t>(type.getIntOrFloatBitWidth(), 8);
}

/// How many pixels of `inner` elements fill whole vectors of `width` lanes.
inline int64_t pixelsPerVector(int64_t width, int64_t inner) {
  return width / std::gcd(width, inner);
}

struct Problem;
/// Whether f16 maxima, if the target has them, can take the place of keys.
bool allowsF16Maxima(const Problem &problem);

/// Whether an operand of a body, which is read through `map`, lies in memory
/// just as a contiguous `array` does.
bool isLaidOutLike(mlir::Value operand, mlir::AffineMap map, mlir::Value array);

/// The facts about an op that scheduling and emitting depend on. Any size may
/// be ShapedType::kDynamic, which is negative.
struct Problem {
  explicit Problem(PoolingOp op);

  /// The problem that the kernel of `plan` solves.
  Problem under(const Plan &plan) const;
  /// The problem of `count` planes, once they are transposed to be the channels
  /// of one image.
  Problem acrossPlanes(int64_t count) const;

  /// The gradient of the padded image, into scratch space of `sums`.
  Problem withoutBorders(mlir::Type sums) const;
  /// The plain sum by which a gradient adds up its shares.
  Problem ofShares() const;

  PoolSpec spec;
  Direction direction;
  /// The type that is pooled, and that of the results. An i1 is seen as the
  /// unsigned i8 that holds it.
  mlir::Type element, resultElement;
  /// The types in memory of what is read and written. They differ from
  /// those only by a prologue or an epilogue.
  mlir::Type sourceElement, destElement;
  /// Null without indices.
  mlir::Type indexType;
  /// Whether the indices are i32 positions in a plane that need no check
  /// against their windows.
  bool hasOwnPositions = false;
  /// The spatial sizes of the image and of the pooled operands.
  llvm::SmallVector<int64_t, 3> input, output;
  /// The elements in a pixel: C, 1 or B, by the layout.
  int64_t inner = 1;
  /// How many neighbouring planes are treated alike, if dynamic sizes are 1.
  int64_t leastPlanes = 1;
  bool hasDynamicPlanes = false;
  /// The sizes of the operands if their dynamic sizes are 1.
  int64_t leastImageBytes = 0, leastPooledBytes = 0;
  /// Whether the pixels of a row follow each other with no gap, in all
  /// operands.
  bool denseRows = true;
  /// Whether all operands have the identity layout.
  bool isContiguous = true;
  bool hasPrologue = false, hasEpilogue = false;
  /// Whether a body takes a coordinate other than a spatial one, or an operand
  /// that is neither a single number nor laid out like the array that it runs
  /// over.
  bool hasBroadcasts = false;
  /// About how many vector instructions the prologue takes for an element.
  int64_t prologueCost = 0;
  /// Whether floats are compared as integer keys that order as they do.
  bool comparesKeys = false;
  /// Whether f16 is compared as it is.
  bool comparesHalves = false;
  /// Whether narrow elements are compared as f32, all the way.
  bool comparesFloats = false;

  /// An upper bound on the taps of a window along `axis`, or along all.
  int64_t maxTaps(unsigned axis) const;
  int64_t maxTaps() const;
  /// Whether a window may reach outside the input along `axis`.
  bool mayBeCut(unsigned axis) const;
  /// Whether the only window along `axis` is the whole input.
  bool isWhole(unsigned axis) const;
  bool hasBodies() const { return hasPrologue || hasEpilogue; }
  /// Whether a plane is known to have a single window.
  bool hasOneWindow() const {
    return llvm::count(output, 1) == spec.spatialRank;
  }
  /// Whether the op needs no decomposing. A gradient does if it reads the
  /// input.
  bool isOneKernel() const {
    return direction != Direction::Gradient || !spec.isNonlinear() || indexType;
  }
  /// Whether a gradient must add what its padding gets to the sources of that.
  bool foldsBorders() const {
    return direction == Direction::Gradient && spec.repeatsInput();
  }
  /// Whether the kernel numbers a winner among its window's taps, and not in
  /// the plane. Ties in padding that has values need that.
  bool numbersTaps() const {
    bool searches =
        spec.selects() && (direction == Direction::Forward) == bool(indexType);
    return spec.indexEncoding == IndexEncoding::Window ||
           (spec.padMode && searches);
  }
  /// Whether a forward op's partials have a number beside their value.
  bool hasNumbers() const { return indexType || spec.skipsNans(); }
  /// Whether the taps in the padding take instructions that others do not.
  bool masksPadding() const { return !spec.selects() || spec.padMode; }
  /// The least size of the image and the pooled operands together.
  int64_t leastBytes() const { return leastImageBytes + leastPooledBytes; }
  /// How many values a window of a gradient gives to the columns of one row.
  /// Those of max and min differ from tap to tap.
  int64_t sharesPerWindow() const {
    return spec.selects() ? spec.windows.back().kernel : 1;
  }

  /// Whether a scatter cannot make its sums in the destination, and so makes
  /// them in scratch space.
  bool isStaged() const { return hasEpilogue || accumulator() != destElement; }
  /// Whether the values that are combined may be NaN.
  bool mayBeNan() const {
    return llvm::isa<mlir::FloatType>(element) && !comparesKeys;
  }

  /// Whether integer sums are never negative, and so use their sign bit too.
  bool hasNaturalSums() const {
    return spec.quantization.isUnsigned && !spec.quantization.inputZeroPoint;
  }

  /// A bound on the magnitude of an integer result of up to `mostTaps` taps,
  /// before it is scaled and divided.
  double mostMagnitude(int64_t mostTaps = kMaxExtent) const;
  /// The type in which taps are combined (V5).
  mlir::Type accumulator() const;
  /// The float type in which V7's quotient rounds exactly, or null if none,
  /// for windows with up to `mostTaps` valid taps.
  mlir::FloatType exactQuotient(int64_t mostTaps = kMaxExtent) const;
};

} // namespace poolir

#endif // POOLIR_ANALYSIS_PROBLEM_H
