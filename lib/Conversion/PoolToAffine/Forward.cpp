//===- Forward.cpp - The loop nest of a forward op ------------------------===//

#include "Conversion/PoolToAffine/Forward.h"
#include "Schedule/Schedule.h"

namespace poolir {

static void storeIndices(const Kernel &kernel, const WindowPlace &place,
                         Value position, Value isEmpty) {
  Emitter &b = kernel.b;
  if (kernel.spec.indexEncoding != IndexEncoding::Window)
    position = apply<arith::AddIOp>(b, position, place.group.starts);
  TensorPlace within =
      tensorPlace(kernel, place.outer, place.channel, place.lanes);
  store(b, place.lanes,
        encodeIndex(b, kernel.problem, kernel.shape, position, within, isEmpty),
        kernel.indices.flat, place.in(kernel.indices));
}

void emitForward(Kernel &kernel) {
  Reduction reduction(kernel.b, kernel.problem, kernel.plan,
                      bool(kernel.indices));
  forEachWindow(kernel, reduction,
                [&](const WindowPlace &place, const Partial &partial,
                    const WindowCounts &counts) {
                  if (kernel.pooled)
                    store(kernel.b, place.lanes,
                          reduction.finish(partial.value, counts),
                          kernel.pooled.flat, place.in(kernel.pooled));
                  if (kernel.indices)
                    storeIndices(kernel, place, partial.index, counts.isEmpty);
                });
}

void emitForward(Emitter &b, const Problem &problem, PlanAttr plan,
                 const Shape &shape, const PoolOperands &operands) {
  auto emit = [&](const Problem &problem, PlanAttr plan, const Shape &shape) {
    Kernel kernel(b, problem, plan, shape, operands);
    emitForward(kernel);
  };
  // Models often spell global pooling as a large unpadded window. With dynamic
  // sizes only a run-time test can tell, and it wants another strategy.
  bool mayBeGlobal = !problem.spec.isAdaptive() &&
                     problem.maxTaps() > kMaxUnrolledTaps &&
                     !shape.axes.back().input.isConstant();
  if (!mayBeGlobal || llvm::any_of(shape.axes, std::mem_fn(&Axis::mayBeCut)))
    return emit(problem, plan, shape);
  Problem global = problem;
  Shape whole = shape;
  Value isGlobal;
  for (auto [axis, input, output] :
       llvm::zip(whole.axes, global.input, global.output)) {
    input = axis.window->span();
    output = 1;
    isGlobal = both(b, isGlobal, isLess(b, axis.input, input + 1));
    axis = Axis(axis.window, input, output);
  }
  whole.weighAxes(problem.spec.indexEncoding);
  ifElse(
      b, isGlobal, [&] { emit(global, replan(plan, problem, global), whole); },
      [&] { emit(problem, plan, shape); });
}

void forEachWindow(Kernel &kernel, const Reduction &reduction,
                   WindowSink sink) {
  PlanAttr plan = kernel.plan;
  const Shape &shape = kernel.shape;
  if (plan.getStrategy() == Strategy::Window)
    kernel.mergeWholeAxes();
  WindowReducer reducer(kernel, reduction, kernel.image, sink);

  // The nest: column tiles, outer dimensions, channel tiles, leading axes.
  Tiling columns(kernel.lastAxis().output, plan.getColumnTile());
  Tiling channels(shape.inner, kernel.packsPixels() ? 0 : plan.getChannelTile(),
                  plan.getWidth() * plan.getUnroll());
  SmallVector<Index> counts = {columns.count};
  counts.append(shape.outer);
  counts.push_back(channels.count);
  for (const Axis &axis : kernel.leadingAxes())
    counts.push_back(axis.output);
  counts.back() = ceilDiv(counts.back(), plan.getRows());

  kernel.forEachTask(counts, [&](Task &task) {
    std::optional<RowBuffer> buffer;
    if (plan.getStrategy() == Strategy::Buffered)
      buffer.emplace(kernel, reduction, task, plan.getRows(), columns,
                     channels.largest);
    task.enter(1, [&](ArrayRef<Index> columnTile) {
      Span tile = columns.tile(columnTile[0]);
      if (buffer)
        buffer->moveTo(tile);
      task.enter(shape.outer.size() + 1, [&](ArrayRef<Index> plane) {
        Span channelTile = channels.tile(plane.back());
        task.enterRest([&](ArrayRef<Index> rowGroup) {
          SmallVector<Index> row(rowGroup);
          if (!row.empty())
            row.back() = row.back() * plan.getRows();
          reducer.reduceRows(plane.drop_back(), row, tile, channelTile,
                             buffer ? &*buffer : nullptr);
        });
      });
    });
  });
}

} // namespace poolir
