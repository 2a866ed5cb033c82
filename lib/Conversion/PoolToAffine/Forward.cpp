//===- Forward.cpp - The loop nest of a forward op ------------------------===//

#include "Conversion/PoolToAffine/Forward.h"
#include "Conversion/PoolToAffine/RowNest.h"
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
                    kernel.write(place.lanes,
                                 reduction.finish(partial.value, counts),
                                 kernel.pooled, place.in(kernel.pooled));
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
  if (plan.getStrategy() == Strategy::Window)
    kernel.mergeWholeAxes();

  const Axis &last = kernel.lastAxis();
  if (plan.getRowTile() && kernel.shape.axes.size() == 1 && !last.window &&
      last.input.isConstant() && !reduction.withIndices)
    return forEachWindowInParts(kernel, reduction, sink);

  RowNest nest(kernel, &Axis::output);
  kernel.forEachTask(nest.counts, [&](Task &task) {
    std::optional<RowBuffer> buffer;
    if (plan.getStrategy() == Strategy::Buffered)
      buffer.emplace(kernel, reduction, kernel.lastAxis(), task, plan.getRows(),
                     nest.columns.largest, nest.channels.largest);
    NanWatch watch(kernel.b);
    nest.forEachTile(task, [&](const Span &tile) {
      if (buffer)
        buffer->moveTo(tile);
      nest.forEachRow(task, [&](ArrayRef<Index> outer, ArrayRef<Index> row,
                                const Span &channels) {
        auto reduce = [&](const Reduction &how, NanWatch *watcher) {
          WindowReducer(kernel, how, sink, watcher)
              .reduceRows(outer, row, tile, channels,
                          buffer ? &*buffer : nullptr);
        };
        if (!plan.getOptimistic())
          return reduce(reduction, nullptr);
        reduce(reduction.assumingNumbers(), &watch);
        watch.ifSeen([&] { reduce(reduction, nullptr); });
      });
    });
  });
}

} // namespace poolir
