//===- Arrangement.cpp - Any array as the operand of a kernel -------------===//

#include "Arrangement.h"

using namespace llvm;
using namespace poolir;

Axes poolir::memoryOrder(ArrayRef<int64_t> shape, ArrayRef<int64_t> strides,
                         ArrayRef<unsigned> pooled) {
  Axes order, units;
  for (unsigned axis : seq<unsigned>(shape.size())) {
    if (shape[axis] != 1)
      order.push_back(axis);
    else if (!is_contained(pooled, axis))
      units.push_back(axis);
  }
  // The strides of a broadcast say nothing about an order.
  if (none_of(order, [&](unsigned axis) { return strides[axis] == 0; }))
    llvm::sort(order, [&](unsigned a, unsigned b) {
      return std::pair(-std::abs(strides[a]), a) <
             std::pair(-std::abs(strides[b]), b);
    });
  auto isPooled = [&](unsigned axis) { return is_contained(pooled, axis); };
  for (unsigned axis : pooled) {
    if (shape[axis] != 1)
      continue;
    bool hasPooled = any_of(order, isPooled);
    auto follows = [&](unsigned other) {
      return other < axis && isPooled(other) == hasPooled;
    };
    auto *after = find_if(reverse(order), follows).base();
    order.insert(hasPooled && after == order.begin() ? find_if(order, isPooled)
                                                     : after,
                 axis);
  }
  order.insert(order.begin(), units.begin(), units.end());
  return order;
}

Arrangement::Arrangement(ArrayRef<int64_t> shape, ArrayRef<unsigned> memory,
                         ArrayRef<unsigned> pooled, Numbering numbering) {
  Axes nested(memory);
  if (numbering == Numbering::Tensor)
    llvm::sort(nested);
  Axes outer, inner;
  for (unsigned axis : nested) {
    const auto *found = find(pooled, axis);
    if (found == pooled.end()) {
      (shape[axis] == 1 ? outer : inner).push_back(axis);
      continue;
    }
    outer.append(std::exchange(inner, {}));
    spatial.push_back(found - pooled.begin());
  }
  if (numbering != Numbering::None)
    llvm::sort(spatial,
               [&](unsigned a, unsigned b) { return pooled[a] < pooled[b]; });
  // Channels of size 1 should stay the channels, which kernels are kept by.
  Axes longer = filter_to_vector<6>(
      outer, [&](unsigned axis) { return shape[axis] != 1; });
  if (is_sorted(longer))
    llvm::sort(outer);

  layout = inner.empty()       ? Layout::ChannelsFirst
           : longer.size() > 1 ? Layout::Blocked
                               : Layout::ChannelsLast;
  order = outer;
  groups = {unsigned(outer.size())};
  if (layout != Layout::ChannelsLast) {
    groups.push_back(outer.empty() ? 0 : 1);
    groups[0] -= groups[1];
  }
  if (pooled.size() == 1)
    groups.push_back(0);
  for (unsigned number : spatial) {
    order.push_back(pooled[number]);
    groups.push_back(1);
  }
  order.append(inner);
  if (!inner.empty())
    groups.push_back(inner.size());
}

Sizes Arrangement::merge(ArrayRef<int64_t> shape) const {
  ArrayRef<unsigned> rest = order;
  return map_to_vector<6>(groups, [&](unsigned count) {
    int64_t size = 1;
    for (; count > 0; --count)
      size *= shape[rest.consume_front()];
    return size;
  });
}

std::optional<Sizes>
Arrangement::mergeStrides(ArrayRef<int64_t> shape,
                          ArrayRef<int64_t> strides) const {
  Sizes merged(groups.size());
  ArrayRef<unsigned> rest = order;
  // Where an axis would go on if the array were dense there.
  int64_t next = 1;
  for (size_t dim : reverse(seq(groups.size()))) {
    merged[dim] = next;
    bool maySkip = dim + 1 < groups.size();
    for (unsigned count = groups[dim]; count > 0; --count) {
      unsigned axis = rest.consume_back();
      if (shape[axis] == 1)
        continue;
      if (std::exchange(maySkip, false) && strides[axis] > 0)
        merged[dim] = next = strides[axis];
      if (strides[axis] != next)
        return std::nullopt;
      next *= shape[axis];
    }
  }
  return merged;
}
