//===- Limits.h - Bounds that hold on every machine -------------*- C++ -*-===//
//
// These follow from the specification, the size of the generated code, or the
// instruction sets. What differs between CPUs is in Schedule/Machine.h.
//
//===----------------------------------------------------------------------===//

#ifndef POOLIR_ANALYSIS_LIMITS_H
#define POOLIR_ANALYSIS_LIMITS_H

#include <cstdint>

namespace poolir {

/// The most taps that a float sum adds in one chain. Each addition errs by at
/// most 2^-24, so three axes of such chains stay within the 10^-5 of V6.
constexpr int64_t kSumBlock = 50;

/// The most taps of one axis that are written out instead of looped over.
/// Beyond it, compile time grows faster than the code gains.
constexpr int64_t kMaxUnrolledTaps = 32;
/// The longest reduction of constant length that gets no loop, because the loop
/// would cost as much as its work.
constexpr int64_t kMaxUnrolledRange = 8;
/// The most windows around one element of a border that are written out.
constexpr int64_t kMaxUnrolledCovers = 5;
/// The most vectors at the borders of a gradient's row that each get code of
/// their own.
constexpr int64_t kMaxBorderVectors = 4;
/// The most vectors of a row that stays in registers, and so has no loop.
constexpr int64_t kMaxRowVectors = 40;
/// The most steps of doubling along such a row.
constexpr int64_t kMaxDoublings = 8;

/// The largest stride that is read by loading whole vectors and shuffling them.
/// That takes one load for each unit of stride, so larger ones load each pixel
/// by itself.
constexpr int64_t kMaxShuffledStride = 4;
/// The largest dilation at which the taps of one window fill a vector. They are
/// picked from as many loads.
constexpr int64_t kMaxPickedDilation = 8;
/// The most elements of a pixel for which a vector may hold several pixels.
constexpr int64_t kMaxPackedInner = 32;
/// The most vectors of channels that are reduced side by side. It is the number
/// of registers of the largest register file.
constexpr int64_t kMaxTileVectors = 32;

/// The size of a cache line on every supported CPU, or a divisor of it.
constexpr int64_t kCacheLine = 64;
/// The most cache lines that one step prefetches.
constexpr int64_t kMaxPrefetches = 32;
/// The smallest vector register. Larger ones are made of groups of this size,
/// within which shuffles are cheap.
constexpr int64_t kShuffleBytes = 16;
/// The size and alignment that a streaming store needs.
constexpr int64_t kStreamedBytes = 16;

/// The most scratch space that goes on the stack, which may be a small one of
/// the host's.
constexpr int64_t kMaxStackBytes = int64_t(32) * 1024;
/// The most tasks of one kernel. It must not depend on the number of threads,
/// because the cuts between tasks may change the order of a float sum (V6).
constexpr int64_t kMaxTasks = 64;

/// The combinations that a scan makes for each element.
constexpr int64_t kScanSteps = 3;

} // namespace poolir

#endif // POOLIR_ANALYSIS_LIMITS_H
