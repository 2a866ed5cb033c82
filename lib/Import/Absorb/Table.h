//===- Table.h - Tensors that are known at compile time ---------*- C++ -*-===//

#ifndef POOLIR_IMPORT_ABSORB_TABLE_H
#define POOLIR_IMPORT_ABSORB_TABLE_H

#include "mlir/Support/LLVM.h"
#include "llvm/ADT/SmallVector.h"

#include <optional>
#include <vector>

namespace poolir::import {
using namespace mlir;

/// For each dimension of one tensor, the dimension of another that it runs
/// along, or kNoDim.
using Dims = SmallVector<int, 6>;
constexpr int kNoDim = -1;

/// The numbers of a tensor. Like a NumPy array that is broadcast, it has the
/// extent 1 along each dimension that the numbers do not depend on, so a splat
/// is one number whatever its rank, and that dimension may be dynamic.
class Table {
public:
  using Position = ArrayRef<int64_t>;

  /// Holds a divisor for each pixel of a 4K image, and takes well under a
  /// second.
  static constexpr int64_t kMaxSize = int64_t(1) << 23;

  Table(double value) : values{value} {}

  /// Fails for extents that are dynamic, zero or too large to go through.
  static std::optional<Table> generate(ArrayRef<int64_t> extents,
                                       function_ref<double(Position)> element);
  /// Applies `combine` to the elements at each position.
  static std::optional<Table>
  zip(ArrayRef<const Table *> tables,
      function_ref<double(ArrayRef<double>)> combine);

  int64_t extent(unsigned dim) const {
    return dim < extents.size() ? extents[dim] : 1;
  }
  double at(Position position) const;
  bool all(function_ref<bool(double)> holds) const;
  /// The one number that all elements are, if they are.
  std::optional<double> getUniform() const;
  /// The table whose dimension i runs along `sources[i]`. Dimensions that are
  /// not named stay at position 0.
  Table rearrange(ArrayRef<int> sources) const;
  /// The extents of the first `rank` dimensions.
  SmallVector<int64_t> getExtents(unsigned rank) const;

private:
  SmallVector<int64_t, 6> extents;
  std::vector<double> values;
};

} // namespace poolir::import

#endif // POOLIR_IMPORT_ABSORB_TABLE_H
