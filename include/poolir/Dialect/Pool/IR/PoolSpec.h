//===- PoolSpec.h - What a pooling op computes ------------------*- C++ -*-===//

#ifndef POOLIR_DIALECT_POOL_IR_POOLSPEC_H
#define POOLIR_DIALECT_POOL_IR_POOLSPEC_H

#include "mlir/IR/Attributes.h"
#include "mlir/IR/Block.h"
#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpImplementation.h"
#include "poolir/Dialect/Pool/IR/Kinds.h"
#include "poolir/Dialect/Pool/IR/Plan.h"
#include "poolir/Geometry/Window.h"

#include <optional>

#include "poolir/Dialect/Pool/IR/PoolDialect.h.inc"
#define GET_ATTRDEF_CLASSES
#include "poolir/Dialect/Pool/IR/PoolAttrs.h.inc"

namespace poolir {

/// Far beyond any memory, and small enough that byte offsets cannot overflow.
constexpr int64_t kMaxElements = int64_t(1) << 48;

enum class Direction : uint8_t { Forward, Gradient, Unpool };

/// The operands of a pooling op, named by shape and not by direction.
struct PoolOperands {
  /// The forward input, the input gradient or the unpooled values.
  mlir::Value image;
  /// The forward output, the output gradient or the values to unpool.
  mlir::Value pooled;
  /// Indices in the shape of `pooled`, or null.
  mlir::Value indices = {};
  /// The forward input that a gradient reads, or null.
  mlir::Value savedInput = {};
};

/// Elementwise code in a `pool.fused`. Its block takes an element of the array
/// that it runs over, then one of each operand, and yields one value.
struct FusedBody {
  /// Null if there is no such code.
  mlir::Block *block = nullptr;
  llvm::SmallVector<mlir::Value> operands = {};
  /// For each operand, from the array's coordinates to its own.
  llvm::SmallVector<mlir::AffineMap> maps = {};

  explicit operator bool() const { return block != nullptr; }
  mlir::Value getResult() const { return block->back().getOperand(0); }
};

/// What a `pool.fused` has beyond a plain op.
struct Fusion {
  /// Runs over the operand that is pooled: the input, or the output gradient.
  FusedBody prologue = {};
  /// Runs over the values of the result.
  FusedBody epilogue = {};
  /// Whether the values are dropped, and the one destination takes the indices.
  /// That is then both `pooled` and `indices` among the PoolOperands.
  bool indicesOnly = false;

  explicit operator bool() const { return prologue || epilogue || indicesOnly; }
};

/// A count of taps, or a constant (V2).
struct Divisor {
  std::optional<TapCount> taps;
  /// Applies when `taps` is empty.
  int64_t constant = 1;
};

/// How integers are read and rounded (V5, V7).
struct Quantization {
  bool isUnsigned = false;
  int64_t inputZeroPoint = 0;
  int64_t outputZeroPoint = 0;
  int64_t multiplier = 1;
  int64_t shift = 0;
  IntRounding rounding = IntRounding::HalfAway;

  bool isScaled() const { return multiplier != int64_t(1) << shift; }
  /// Whether a code stands for different values in the input and the output.
  bool requantizes() const {
    return isScaled() || inputZeroPoint != outputZeroPoint;
  }
  /// The codes of an integer type, with both ends included. The greatest
  /// unsigned i64 is -1.
  std::pair<int64_t, int64_t> codeRange(mlir::Type type) const;
};

/// The attributes of any pooling op as plain values. The windows share one
/// SizeRule.
struct PoolSpec {
  PoolSpec(Kind kind, Layout layout, unsigned spatialRank);
  PoolSpec(Kind kind, Layout layout, llvm::ArrayRef<Window> windows);

  Kind kind;
  Layout layout;
  unsigned spatialRank;
  /// One per spatial axis, or none for adaptive pooling.
  llvm::SmallVector<Window, 3> windows;
  /// Without one, padding has no values (G10).
  std::optional<PadMode> padMode;
  /// An f64 or i64 attribute; null stands for zero, or the input zero point.
  mlir::Attribute padValue;
  Divisor divisor;
  double p = 2;
  NanMode nan = NanMode::Propagate;
  /// The fewest taps that are not NaN, if a sum skips those that are (V8).
  int64_t minCount = 1;
  /// An f64 or i64 attribute; null stands for the default of V4.
  mlir::Attribute emptyValue;
  Quantization quantization;
  IndexEncoding indexEncoding = IndexEncoding::Plane;

  bool isAdaptive() const { return windows.empty(); }
  /// Whether the result is one of the taps: max and min.
  bool selects() const { return form() == Form::Selection; }
  Form form() const { return traitsOf(kind).form; }
  bool picksGreatest() const { return traitsOf(kind).picksGreatest; }
  /// Whether NaN taps leave a sum and its divisor (V8).
  bool skipsNans() const { return nan == NanMode::Ignore && !selects(); }
  /// Whether the padding repeats elements of the input.
  bool repeatsInput() const { return padMode && padMode != PadMode::Constant; }
  /// Whether it does, and each of these windows spans what its padding repeats.
  bool spansSources(const Window &window) const;
  /// Whether those elements are taps of the same window, along every axis.
  bool repeatsOwnTaps() const;
  /// Whether the gradient depends on the input, beyond any indices.
  bool isNonlinear() const { return form() != Form::Sum || skipsNans(); }
  /// The rank of the operands.
  unsigned rank() const {
    return spatialRank + (layout == Layout::Blocked ? 3 : 2);
  }
  unsigned firstSpatialDim() const {
    return layout == Layout::ChannelsLast ? 1 : 2;
  }
  /// The spatial axis that an operand's dimension is, if any.
  std::optional<unsigned> axisOf(unsigned dim) const;
  /// The taps in a window. Pooling must not be adaptive.
  int64_t kernelTaps() const;
  /// The value of a window with no valid tap, as an attribute of `type` (V4).
  mlir::TypedAttr getEmptyValue(mlir::Type type) const;
  /// The value of constant padding, as an attribute of `type` (G10).
  mlir::TypedAttr getPadValue(mlir::Type type) const;
};

} // namespace poolir

#endif // POOLIR_DIALECT_POOL_IR_POOLSPEC_H
