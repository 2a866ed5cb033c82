//===- RowNest.cpp - The loops around a row of results --------------------===//

#include "Kernels/Nest/RowNest.h"

namespace poolir {

/// Streaming stores need every tile to begin as aligned as its row.
static int64_t alignmentOf(const Kernel &kernel) {
  return kernel.plan.streaming && kernel.packsPixels() ? kStreamedBytes : 1;
}

RowNest::RowNest(const Kernel &kernel, Index Axis::*size, int64_t granule)
    : columns(kernel.lastAxis().*size, kernel.plan.columnTile,
              granule * alignmentOf(kernel)),
      channels(kernel.shape.inner,
               kernel.packsPixels() ? 0 : kernel.plan.channelTile,
               kernel.plan.width * kernel.plan.unroll),
      counts({columns.count}), kernel(kernel), size(size) {
  counts.append(kernel.shape.outer);
  for (const Axis &axis : kernel.leadingAxes())
    counts.push_back(axis.wanted(size).size());
  counts.back() = ceilDiv(counts.back(), kernel.plan.rows);
  counts.push_back(channels.count);
}

void RowNest::forEachTile(Task &task,
                          function_ref<void(const Span &)> body) const {
  task.enter(1, [&](ArrayRef<Index> tile) { body(columns.tile(tile[0])); });
}

void RowNest::forEachRow(
    Task &task,
    function_ref<void(ArrayRef<Index>, ArrayRef<Index>, const Span &)> body)
    const {
  task.enterRest([&](ArrayRef<Index> at) {
    size_t outer = kernel.shape.outer.size();
    SmallVector<Index> row(at.drop_front(outer).drop_back());
    if (!row.empty())
      row.back() = row.back() * kernel.plan.rows;
    for (auto [axis, position] : llvm::zip_equal(kernel.leadingAxes(), row))
      if (axis.band)
        position =
            (position + axis.band->begin).pinned(0, (axis.*size).high() - 1);
    body(at.take_front(outer), row, channels.tile(at.back()));
  });
}

void withShortWindows(const Kernel &kernel,
                      function_ref<void(const Kernel &)> body) {
  const Problem &problem = kernel.problem;
  bool gains = kernel.reduction().drifts() || (problem.element.isInteger(32) &&
                                               kernel.spec.form() == Form::Sum);
  Kernel bounded = kernel;
  Value areShort;
  for (Axis &axis : bounded.shape.axes) {
    if (axis.window || !gains || axis.output.is(1) ||
        (axis.input.isConstant() && axis.output.isConstant()))
      continue;
    (kernel.isForward() ? axis.mostTaps : axis.mostCovers) = kSumBlock;
    auto [sources, results] = kernel.isForward()
                                  ? std::pair(axis.input, axis.output)
                                  : std::pair(axis.output, axis.input);
    areShort = both(kernel.b, areShort,
                    isLess(kernel.b, sources, results * (kSumBlock - 2)));
  }
  if (!areShort)
    return body(kernel);
  ifElse(kernel.b, areShort, [&] { body(bounded); }, [&] { body(kernel); });
}

} // namespace poolir
