//===- Problem.h - What is known of an op at compile time -------*- C++ -*-===//

#ifndef POOLIR_SCHEDULE_PROBLEM_H
#define POOLIR_SCHEDULE_PROBLEM_H

#include "poolir/Dialect/Pool/IR/PoolOps.h"

namespace poolir {

/// The most taps that a float sum adds in one chain. Three axes of such chains
/// stay within the error bound of V6.
constexpr int64_t kSumBlock = 50;
/// The most taps of one axis that are written out, not looped over.
constexpr int64_t kMaxUnrolledTaps = 32;
/// The largest stride that shuffles serve; larger ones gather.
constexpr int64_t kMaxShuffledStride = 4;
/// The most vectors of channels that are reduced side by side.
constexpr int64_t kMaxTileVectors = 32;
constexpr int64_t kCacheLine = 64;
/// The size and alignment that a streaming store needs.
constexpr int64_t kStreamedBytes = 16;
/// The most scratch space that goes on the stack.
constexpr int64_t kMaxStackBytes = int64_t(32) * 1024;

/// Every layout is outer x spatial axes x inner. Sizes may be dynamic.
struct Problem {
  explicit Problem(PoolingOp op);

  PoolSpec spec;
  Direction direction;
  mlir::Type element;
  /// Null without indices.
  mlir::Type indexType;
  llvm::SmallVector<int64_t, 3> input, output;
  /// C, 1 or B.
  int64_t inner = 1;
  /// The sizes of the operands if their dynamic sizes are 1.
  int64_t leastImageBytes = 0, leastPooledBytes = 0;
  /// Whether the pixels of a row follow each other with no gap, in all
  /// operands.
  bool denseRows = true;

  /// An upper bound on the taps of a window along `axis`, or along all.
  int64_t maxTaps(unsigned axis) const;
  int64_t maxTaps() const;
  /// Whether a window may reach outside the input along `axis`.
  bool mayBeCut(unsigned axis) const;

  /// Whether 16-bit floats are compared as integer keys, without widening.
  bool comparesKeys() const;
  /// The type in which taps are combined (V5).
  mlir::Type accumulator() const;
  /// The float type in which V7's quotient rounds exactly, or null if none.
  mlir::FloatType exactQuotient() const;
};

} // namespace poolir

#endif // POOLIR_SCHEDULE_PROBLEM_H
