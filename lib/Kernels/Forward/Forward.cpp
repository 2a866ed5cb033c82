//===- Forward.cpp - The loop nest of a forward op ------------------------===//
//
//   pool.pool2d max channels_last kernel = [2, 2] strides = [2, 2] ...
//
// becomes
//
//   affine.parallel (%task) {
//     affine.for %row, %column, %channel {
//       four vector.load, three maxima, one vector.store
//     }
//   }
//
//===----------------------------------------------------------------------===//

#include "Kernels/Forward/Forward.h"
#include "Kernels/Nest/RowNest.h"

namespace poolir {

void storeWindows(const Kernel &kernel, const Place &place,
                  const PixelGroup &group, const Partial &partial,
                  const WindowCounts &counts) {
  Emitter &b = kernel.b;
  WindowCounts bounded = counts;
  bounded.mostTaps = 1;
  for (const Axis &axis : kernel.shape.axes)
    bounded.mostTaps = std::min(
        kMaxExtent,
        bounded.mostTaps *
            (axis.window
                 ? axis.window->kernel
                 : std::min({axis.mostTaps, axis.input.high(), kMaxExtent})));
  ArrayRef<Index> row = ArrayRef(place.position).drop_back();
  if (needsValidCount(kernel.spec) && kernel.lastAxis().window)
    bounded.valid =
        apply<arith::MulIOp>(b, countValid(b, kernel.leadingAxes(), row),
                             group.count(kernel, TapCount::Valid));
  else if (needsValidCount(kernel.spec))
    bounded.valid = countValid(b, kernel.shape.axes, place.position);
  if (kernel.pooled)
    kernel.write(place, kernel.reduction().finish(partial, bounded));
  if (!kernel.indices)
    return;
  Value position = partial.number;
  if (!kernel.problem.numbersTaps())
    position = apply<arith::AddIOp>(b, position, group.starts);
  Values starts;
  for (auto [axis, index] : llvm::zip_equal(kernel.leadingAxes(), row))
    if (kernel.spec.padMode)
      starts.push_back(axis.start(index).value(b, b.getI32Type()));
  starts.push_back(group.starts);
  TensorPlace within =
      tensorPlace(kernel, place.outer, place.channel, place.lanes);
  store(b, place.lanes,
        encodeWinner(b, kernel.problem, kernel.shape, position, starts, within,
                     counts.isEmpty),
        kernel.indices.flat, kernel.indices.at(place));
}

void emitForward(Kernel &kernel) {
  if (kernel.plan.strategy == Strategy::Window)
    kernel.mergeWholeAxes();
  const Axis &last = kernel.lastAxis();
  if (kernel.plan.partTaps && kernel.shape.axes.size() == 1 && !last.window &&
      last.input.isConstant() && !kernel.indices)
    return emitInParts(kernel);
  forEachWindow(kernel, storeWindows);
}

/// Tells `body` whether the group of rows at `row` is clear of the borders, if
/// the plan asks for that test.
static void withBorderApart(const Kernel &kernel, ArrayRef<Index> row,
                            function_ref<void(bool)> body) {
  if (!kernel.plan.peeled)
    return body(false);
  const Axis &axis = kernel.leadingAxes().back();
  Index begin = axis.start(row.back());
  Index end = begin + (kernel.plan.rows - 1) * axis.window->stride +
              axis.window->span();
  ifElse(
      kernel.b,
      both(kernel.b, isLess(kernel.b, -1, begin),
           isLess(kernel.b, end, axis.input + 1)),
      [&] { body(true); }, [&] { body(false); });
}

void forEachWindow(const Kernel &whole, WindowSink sink) {
  const Plan &plan = whole.plan;
  Reduction reduction = whole.reduction();
  RowNest nest(whole, &Axis::output);
  whole.forEachTask(nest.counts, [&](const Kernel &kernel, Task &task) {
    std::optional<RowBuffer> buffer;
    if (plan.strategy == Strategy::Buffered)
      buffer.emplace(kernel, reduction, kernel.lastAxis(), task, plan.rows,
                     nest.columns.largest, nest.channels.largest);
    NanWatch watch(kernel.b, task);
    kernel.withVectorSize([&](const Kernel &sized) {
      nest.forEachTile(task, [&](const Span &tile) {
        if (buffer)
          buffer->moveTo(tile);
        nest.forEachRow(task, [&](ArrayRef<Index> outer, ArrayRef<Index> row,
                                  const Span &channels) {
          auto reduce = [&](const Reduction &how, NanWatch *watcher) {
            withShortWindows(sized, [&](const Kernel &bounded) {
              withBorderApart(bounded, row, [&](bool isInterior) {
                WindowReducer(bounded, how, sink, watcher, outer, row, tile,
                              channels, isInterior)
                    .reduceRows(buffer ? &*buffer : nullptr);
              });
            });
          };
          if (!plan.optimistic)
            return reduce(reduction, nullptr);
          reduce(reduction.assumingNumbers(), &watch);
          watch.ifSeen([&] { reduce(reduction, nullptr); });
        });
      });
    });
  });
}

} // namespace poolir
