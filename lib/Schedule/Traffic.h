//===- Traffic.h - What a kernel's accesses ask of the caches ---*- C++ -*-===//
//
// The bytes that some loops touch are their footprint. A loop whose iteration
// fits a cache fetches its whole footprint once. Otherwise each iteration
// fetches its own again, and the same question is asked of the loops within.
//
//===----------------------------------------------------------------------===//

#ifndef POOLIR_SCHEDULE_TRAFFIC_H
#define POOLIR_SCHEDULE_TRAFFIC_H

#include "Schedule/Control.h"
#include "Schedule/Machine.h"

namespace poolir {

class Traffic {
public:
  /// Finds the accesses, and has `control` watch their addresses.
  explicit Traffic(Control &control);

  /// Adds split accesses, stalls and conflicts to the tallies of `blocks`, and
  /// returns the cache lines that one call moves.
  Tally count(const Machine &machine, const Shapes &shapes,
              llvm::ArrayRef<Frequency> frequencies,
              llvm::ArrayRef<Motion> motions,
              llvm::MutableArrayRef<Tally> blocks) const;

  struct Buffer {
    mlir::Value memref;
    /// The number of the watched size of an allocation.
    std::optional<unsigned> size;
    /// The number of its last store so far.
    std::optional<unsigned> lastStore = {};
    bool isStreamed = false;
  };

  struct Access {
    unsigned scope, buffer, address;
    int64_t bytes, elementBytes;
    bool isStore;
    /// The store to its buffer that last comes before it in the code.
    std::optional<unsigned> lastStore;
  };

private:
  void addScope(unsigned scope, Control &control);
  void add(mlir::Operation *op, unsigned scope, Control &control);
  void countStall(const Access &load, const Motion &motion,
                  llvm::ArrayRef<Frequency> frequencies, Tally &block) const;

  llvm::ArrayRef<Scope> scopes;
  llvm::SmallVector<Buffer> buffers;
  llvm::SmallVector<Access, 0> accesses;
};

} // namespace poolir

#endif // POOLIR_SCHEDULE_TRAFFIC_H
