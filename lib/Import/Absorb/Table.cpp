//===- Table.cpp - Tensors that are known at compile time -----------------===//

#include "Import/Absorb/Table.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/bit.h"

#include <cmath>
#include <utility>

using namespace poolir::import;

static bool isIdentical(double first, double second) {
  return llvm::bit_cast<uint64_t>(first) == llvm::bit_cast<uint64_t>(second);
}

std::optional<Table> Table::generate(ArrayRef<int64_t> extents,
                                     function_ref<double(Position)> element) {
  int64_t size = 1;
  for (int64_t extent : extents) {
    if (extent < 1 || extent > kMaxSize / size)
      return std::nullopt;
    size *= extent;
  }
  Table table(0);
  table.extents.assign(extents);
  table.values.resize(size);
  SmallVector<int64_t> position(extents.size());
  for (double &value : table.values) {
    value = element(position);
    for (size_t dim = extents.size(); dim > 0; --dim) {
      if (++position[dim - 1] < extents[dim - 1])
        break;
      position[dim - 1] = 0;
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
  // Large tables are mostly runs of one number, which are combined once.
  SmallVector<double> elements(tables.size());
  std::optional<double> result;
  return generate(extents, [&](Position position) {
    for (size_t each = 0; each < tables.size(); ++each) {
      double element = tables[each]->at(position);
      if (!isIdentical(element, std::exchange(elements[each], element)))
        result.reset();
    }
    if (!result)
      result = combine(elements);
    return *result;
  });
}

double Table::at(Position position) const {
  int64_t offset = 0;
  for (size_t dim = 0; dim < extents.size(); ++dim) {
    int64_t extent = extents[dim];
    int64_t index = extent > 1 && dim < position.size() ? position[dim] : 0;
    assert(index >= 0 && index < extent && "expected a position in the table");
    offset = offset * extent + index;
  }
  return values[offset];
}

bool Table::all(function_ref<bool(double)> holds) const {
  for (size_t each = 0; each < values.size(); ++each)
    if ((each == 0 || !isIdentical(values[each], values[each - 1])) &&
        !holds(values[each]))
      return false;
  return true;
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
  // The numbers stay in their order if all dimensions that they vary along do.
  auto varying = llvm::filter_to_vector(
      sources, [&](int dim) { return dim != kNoDim && extent(dim) > 1; });
  if (llvm::is_sorted(varying) &&
      llvm::product_of(own) == int64_t(values.size())) {
    Table same = *this;
    same.extents.assign(own);
    return same;
  }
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
