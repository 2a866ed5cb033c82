//===- Instructions.h - The instructions of a kernel's blocks ---*- C++ -*-===//

#ifndef POOLIR_SCHEDULE_INSTRUCTIONS_H
#define POOLIR_SCHEDULE_INSTRUCTIONS_H

#include "Schedule/Control.h"
#include "Schedule/Machine.h"

namespace poolir {

/// About what one run of each scope's own block executes, once LLVM has hoisted
/// what it can and chosen instructions. It leaves out what depends on
/// addresses.
llvm::SmallVector<Tally, 0> countInstructions(const Control &control,
                                              const Machine &machine);

/// The bytes of a number or a vector, with an index as eight.
int64_t sizeInBytes(mlir::Type type);

/// Whether `op` selects between the very values that its condition compares,
/// which is one instruction with that comparison.
bool isMinOrMax(mlir::Operation *op);

/// Adds the instructions of `op`, which is a `vector.shuffle`, to `tally`.
void countShuffle(mlir::Operation *op, const Machine &machine, Tally &tally);

/// The vectors that one run of `block` must keep in memory.
double countSpills(mlir::Block &block, const Machine &machine);

/// The cycles from the values that a loop's `body` takes to those that it
/// gives.
double countChain(mlir::Block &body);

} // namespace poolir

#endif // POOLIR_SCHEDULE_INSTRUCTIONS_H
