//===- Table.cpp - Tensors that are known at compile time -----------------===//

#include "Import/Absorb/Table.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/SmallVectorExtras.h"

#include <cmath>

using namespace poolir::import;

/// Holds a divisor for each pixel of a 4K image, and takes well under a second.
constexpr int64_t kMaxTableSize = int64_t(1) << 23;

std::optional<Table> Table::generate(ArrayRef<int64_t> extents,
                                     function_ref<double(Position)> element) {
  int64_t size = 1;
  for (int64_t extent : extents) {
    if (extent < 1 || extent > kMaxTableSize / size)
      return std::nullopt;
    size *= extent;
  }
  Table table(0);
  table.extents.assign(extents);
  table.values.resize(size);
  SmallVector<int64_t> position(extents.size());
  for (double &value : table.values) {
    value = element(position);
    for (size_t dim : llvm::reverse(llvm::seq(extents.size()))) {
      if (++position[dim] < extents[dim])
        break;
      position[dim] = 0;
    }
  }
  return table;
}

std::optional<Table>
Table::zip(ArrayRef<const Table *> tables,
           function_ref<double(ArrayRef<double>)> combine) {
  SmallVector<int64_t> extents;
  for (const Table *table : tables) {
    extents.resize(std::max(extents.size(), table->extents.size()), 1);
    for (auto [all, own] : llvm::zip(extents, table->extents)) {
      if (all != 1 && own != 1 && all != own)
        return std::nullopt;
      all = std::max(all, own);
    }
  }
  SmallVector<double> elements(tables.size());
  return generate(extents, [&](Position position) {
    for (auto [element, table] : llvm::zip(elements, tables))
      element = table->at(position);
    return combine(elements);
  });
}

double Table::at(Position position) const {
  int64_t offset = 0;
  for (auto [dim, extent] : llvm::enumerate(extents)) {
    int64_t index = extent > 1 && dim < position.size() ? position[dim] : 0;
    assert(index >= 0 && index < extent && "expected a position in the table");
    offset = offset * extent + index;
  }
  return values[offset];
}

bool Table::all(function_ref<bool(double)> holds) const {
  return llvm::all_of(values, holds);
}

std::optional<double> Table::getUniform() const {
  double first = values.front();
  auto isSame = [&](double value) {
    return value == first || (std::isnan(value) && std::isnan(first));
  };
  return all(isSame) ? std::optional(first) : std::nullopt;
}

Table Table::rearrange(ArrayRef<int> sources) const {
  auto own = llvm::map_to_vector(
      sources, [&](int dim) { return dim == kNoDim ? 1 : extent(dim); });
  SmallVector<int64_t> from(extents.size());
  auto element = [&](Position position) {
    for (auto [dim, index] : llvm::zip(sources, position))
      if (dim != kNoDim && extent(dim) > 1)
        from[dim] = index;
    return at(from);
  };
  std::optional<Table> table = generate(own, element);
  assert(table && "expected each dimension to be named at most once");
  return *table;
}

mlir::SmallVector<int64_t> Table::getExtents(unsigned rank) const {
  return llvm::map_to_vector(llvm::seq(rank),
                             [&](unsigned dim) { return extent(dim); });
}
