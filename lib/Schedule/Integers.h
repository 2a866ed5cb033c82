//===- Integers.h - A kernel's index arithmetic as a program ----*- C++ -*-===//
//
// Each integer that is asked for becomes a few instructions, in the list of the
// innermost loop that it depends on. Entering an iteration runs that one list.
//
//===----------------------------------------------------------------------===//

#ifndef POOLIR_SCHEDULE_INTEGERS_H
#define POOLIR_SCHEDULE_INTEGERS_H

#include "mlir/IR/AffineExpr.h"
#include "mlir/IR/Operation.h"
#include "llvm/ADT/SmallBitVector.h"

namespace poolir {

/// The sizes of each argument of a function. Those of a number are empty.
using Shapes = llvm::SmallVector<llvm::SmallVector<int64_t, 6>, 4>;

class Integers {
public:
  using Slot = uint32_t;

  /// Makes `value` the counter of `loop`. Loops are numbered from 1, and an
  /// inner one has a greater number than those around it.
  Slot addCounter(mlir::Value value, unsigned loop);

  /// Where `value` will be found, unless it depends on data.
  std::optional<Slot> find(mlir::Value value);
  std::optional<Slot> find(mlir::AffineExpr expr, mlir::ValueRange operands);

  /// The loops whose counters `slot` depends on, by their numbers.
  const llvm::SmallBitVector &loopsOf(Slot slot) const { return uses[slot]; }
  /// How many instructions the list of `loop` has so far.
  size_t steps(unsigned loop) const {
    return loop < lists.size() ? lists[loop].size() : 0;
  }

  /// Computes all that depends on no loop.
  void start(const Shapes &shapes);
  /// Runs the first `count` instructions of `loop`.
  void step(unsigned loop, size_t count);

  int64_t &operator[](Slot slot) { return values[slot]; }
  int64_t operator[](Slot slot) const { return values[slot]; }

private:
  enum class Code : uint8_t;
  struct Instruction {
    Code code;
    Slot result, a, b, c;
  };
  /// The product of an argument's sizes in [begin, end).
  struct Size {
    Slot slot;
    unsigned argument, begin, end;
  };

  Slot addSlot(int64_t value);
  Slot emit(Code code, Slot a, Slot b, Slot c = 0);
  std::optional<Slot> translate(mlir::OpResult value);
  std::optional<Slot> addSize(mlir::Value memref, unsigned begin, unsigned end);

  llvm::SmallVector<int64_t, 0> values = {0};
  llvm::SmallVector<llvm::SmallBitVector, 0> uses = {{}};
  llvm::SmallVector<llvm::SmallVector<Instruction, 0>, 0> lists;
  llvm::SmallVector<Size, 0> sizes;
  llvm::DenseMap<mlir::Value, std::optional<Slot>> known;
};

} // namespace poolir

#endif // POOLIR_SCHEDULE_INTEGERS_H
