//===- Plan.h - How one kernel is computed ----------------------*- C++ -*-===//
//
// The description of #pool.plan in PoolBase.td says what each field means.
//
//===----------------------------------------------------------------------===//

#ifndef POOLIR_DIALECT_POOL_IR_PLAN_H
#define POOLIR_DIALECT_POOL_IR_PLAN_H

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/OpImplementation.h"

#include "poolir/Dialect/Pool/IR/PoolEnums.h.inc"

namespace poolir {

struct Plan {
  /// Raise this whenever a field is removed or changes its meaning. A stored
  /// plan of another version then leaves only its strategy.
  static constexpr int64_t kVersion = 2;

  Strategy strategy = Strategy::Window;
  LaneAxis lanes = LaneAxis::Channels;
  int64_t width = 1;
  int64_t planes = 0;

  // The size of a step.
  int64_t unroll = 1, rows = 1, columns = 1, taps = 1;
  int64_t unrolledSteps = 1;
  bool unrolledDepth = false, jointRows = false;

  // Techniques.
  int64_t phases = 1, run = 1;
  ScanLine line = ScanLine::Last;
  bool optimistic = false, widened = false, merged = false, peeled = false;

  // Memory and threads.
  int64_t rowTile = 0, columnTile = 0, channelTile = 0;
  int64_t taskBytes = 0, partTaps = 0, prefetch = 0;
  bool streaming = false;

  // The target's instructions.
  bool masked = false, scalable = false;
  bool nativeMax = false, nativeF16 = false, nativeFma = false;
  bool nativeF16Max = false, nativeBF16 = false;

  bool isSparse() const { return line == ScanLine::Sparse; }
};

bool operator==(const Plan &a, const Plan &b);
inline bool operator!=(const Plan &a, const Plan &b) { return !(a == b); }
// NOLINTNEXTLINE(readability-identifier-naming)
llvm::hash_code hash_value(const Plan &plan);

/// Prints the fields that do not have their defaults, as `key = value` pairs.
llvm::raw_ostream &operator<<(llvm::raw_ostream &stream, const Plan &plan);

/// Checks that each field is within its range. `emitError` may be null.
mlir::LogicalResult
verifyPlan(const Plan &plan,
           llvm::function_ref<mlir::InFlightDiagnostic()> emitError);

} // namespace poolir

#endif // POOLIR_DIALECT_POOL_IR_PLAN_H
