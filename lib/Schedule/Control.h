//===- Control.h - How often each block of a kernel runs --------*- C++ -*-===//
//
// This interprets the integers that decide a kernel's loops, branches and
// addresses, and nothing of its data. A condition on data counts as false: the
// emitters test data only for rare cases, such as a NaN.
//
//===----------------------------------------------------------------------===//

#ifndef POOLIR_SCHEDULE_CONTROL_H
#define POOLIR_SCHEDULE_CONTROL_H

#include "Schedule/Integers.h"

namespace poolir {

/// The function's body, a loop's body, or one side of a branch.
struct Scope {
  enum class Role : uint8_t { Function, Loop, Then, Else };

  Role role = Role::Function;
  mlir::Block *block = nullptr;
  /// Scopes are numbered from the outside in, and the function is 0.
  unsigned parent = 0;
  /// The innermost loop that holds the block, which may be this scope, or 0.
  unsigned loop = 0;
  /// The loops around the block.
  unsigned depth = 0;
  /// The ops of the block.
  int64_t size = 0;
  llvm::SmallVector<unsigned, 4> children;

  bool isLoop() const { return role == Role::Loop; }
};

/// How often a scope is reached in one call, and how often its block runs.
struct Frequency {
  double entries = 0, runs = 0;
  /// The fewest and the most iterations that a loop was seen to have.
  int64_t fewest = INT64_MAX, most = 0;

  double trips() const { return entries > 0 ? runs / entries : 0; }
};

/// How an integer changes with each loop around it, from the outermost on.
struct Motion {
  /// Its value in the middle of all loops.
  int64_t middle = 0;
  /// From there to the next iteration, and on average over all of them.
  llvm::SmallVector<int64_t, 8> steps;
  llvm::SmallVector<double, 8> strides;
};

class Control {
public:
  explicit Control(mlir::Block &function);

  llvm::ArrayRef<Scope> scopes() const { return all; }
  /// Whether the bounds of a loop are constants.
  bool hasFixedBounds(unsigned scope) const { return loops[scope].isFixed; }

  /// Runs the function on arguments of the given `shapes`. Long loops are
  /// sampled, with about `samples` iterations in all of a nest.
  llvm::SmallVector<Frequency> run(const Shapes &shapes, int64_t samples);

  /// Asks `follow` for an integer that is used in `scope`, and returns its
  /// number there. One that depends on data has none.
  std::optional<unsigned> watch(mlir::Value value, unsigned scope);
  /// The motion of each watched integer, after a `run` that gave `frequencies`.
  llvm::SmallVector<Motion, 0> follow(llvm::ArrayRef<Frequency> frequencies);

private:
  /// What depends on a loop's counter, which tells how closely to sample it.
  enum class Influence : uint8_t { None, Bounds, Branches };

  /// What the interpreter needs of a loop or a branch.
  struct Decision {
    Integers::Slot counter = 0;
    llvm::SmallVector<Integers::Slot, 2> begins, ends;
    /// A branch's condition, or the next counter of a loop with uneven steps.
    std::optional<Integers::Slot> choice;
    bool isFixed = false;
    Influence influence = Influence::None;
    /// The deepest nest of loops, from this one inwards, that decide branches.
    unsigned branchingLevels = 0;
    /// How many of the loop's instructions control depends on.
    size_t controlSteps = 0;
    /// The mean step of the counter in the last run.
    double meanStep = 1;
  };

  unsigned addScope(Scope::Role role, mlir::Block &block, unsigned parent);
  void addChildren(unsigned scope);
  void addLoop(mlir::Operation *op, unsigned parent);
  Integers::Slot decisive(std::optional<Integers::Slot> slot,
                          Influence influence = Influence::Bounds);
  static int64_t samplesOf(const Decision &loop, double samples);
  std::pair<int64_t, int64_t> bounds(const Decision &loop) const;
  void runBlock(unsigned scope, double weight, double samples);
  void runLoop(unsigned scope, double weight, double samples);
  void runUneven(unsigned scope, double weight, double samples);
  void runIteration(unsigned scope, int64_t counter, double weight,
                    double samples);

  Integers integers;
  llvm::SmallVector<Scope, 0> all;
  llvm::SmallVector<Decision, 0> loops;
  llvm::SmallVector<Frequency> counted;
  llvm::SmallVector<std::pair<Integers::Slot, unsigned>> watched;
};

} // namespace poolir

#endif // POOLIR_SCHEDULE_CONTROL_H
