//===- Scan.h - Windows of any size at one cost -----------------*- C++ -*-===//
//
// Cut an axis into blocks of k - 1 taps. A window of k taps is then a suffix of
// one block and a prefix of the next (van Herk; Gil and Werman). With k = 4:
//
//   taps       a    b    c  |  d    e    f  | ...
//   suffixes  abc   bc   c
//   prefixes                   d    de  def
//   windows   abcd bcde cdef
//
// That is three steps for each element, whatever k is. Nothing is subtracted
// and no partial holds a tap from outside its window, so V6 holds. Scratch
// space is one block for each axis.
//
//===----------------------------------------------------------------------===//

#ifndef POOLIR_KERNELS_SCAN_SCAN_H
#define POOLIR_KERNELS_SCAN_SCAN_H

#include "Kernels/Nest/Kernel.h"
#include "Kernels/Scan/Runs.h"

namespace poolir {

/// Lowers a forward op, or the gradient of an average, by the scan strategy.
void emitScan(const Kernel &kernel);

/// Reduces windows along a leading axis, as their rows arrive one by one.
class RowScan {
public:
  /// Windows have `taps` rows of up to `length` elements. It serves `streams`
  /// such sequences of rows at once.
  RowScan(const Reduction &reduction, Task &task, int64_t width, int64_t taps,
          const Index &length, const Index &streams, Order order);

  /// Takes row `number` of `stream` from `elements` of `line`. If `isWanted`
  /// holds or is null, it leaves there the window that ends with this row. Rows
  /// before the first count as the identity. It may touch less than a vector
  /// beyond the elements.
  void push(const Index &number, const Index &stream, const Partials &line,
            const Span &elements, Value isWanted) const;

private:
  void settle(const Index &step, const Index &first, const Index &count) const;

  const Reduction &reduction;
  Lanes lanes;
  Order order;
  int64_t blockRows;
  Index pitch;
  /// Holds the suffixes of the last block. Each gives way to a row of the
  /// current block once its window is done.
  Partials block;
  /// The prefix of the current block. Of a long sum it has only the last rows,
  /// and the others are `settled`, in f64, and `rounded` from that.
  Partials running, settled, rounded;
};

/// Reduces windows along a line that is wholly in scratch space.
class LineScan {
public:
  /// Windows have `taps` taps, which lie `distance` elements apart, within up
  /// to `length` elements.
  LineScan(const Reduction &reduction, Task &task, int64_t width, int64_t taps,
           int64_t distance, const Index &length, Order order);

  /// How many elements it may read before the line and after it.
  int64_t slack() const { return step + lanes.count; }
  /// Replaces each of the `starts` of `line` by the window that starts there.
  /// A long scan calls `meanwhile` with the number of each vector's first
  /// window.
  void reduce(const Partials &line, const Span &starts,
              function_ref<void(const Index &)> meanwhile) const;

private:
  /// The reductions of the taps that a scan has passed. Of a long sum, `recent`
  /// has only the last steps.
  struct Carry {
    Bundle recent, earlier;
  };

  double cost() const;
  bool subtracts() const {
    return reduction.isInvertible() && step == lanes.count;
  }
  void subtractPrefixes(const Partials &line, const Span &starts,
                        function_ref<void(const Index &)> meanwhile) const;
  void forEachStep(const Index &steps,
                   function_ref<void(const Index &, Carry &)> body) const;
  Partial accumulate(Partial vector, Carry &carry, bool isBackward) const;

  const Reduction &reduction;
  Lanes lanes;
  Order order;
  int64_t distance;
  /// The elements in a block, and from one vector of a scan to the next. That
  /// is a whole number of taps, so some lanes may be left to the next vector.
  int64_t blockSize, step;
  Lanes carryLanes;
  /// Takes the scan's place where it is cheaper.
  std::optional<Runs> runs;
  /// Holds the suffixes of a block, or the runs.
  Partials scratch;
};

} // namespace poolir

#endif // POOLIR_KERNELS_SCAN_SCAN_H
