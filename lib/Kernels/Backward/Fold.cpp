//===- Fold.cpp - A gradient whose padding repeats the input --------------===//
//
// A task runs the plan's strategy on one plane with its padding, in scratch
// space, where no window is cut. With `reflect`, the gradients of the padded
// row
//
//   c b | a b c d | c b
//
// then fold back: b and c each take those of their two copies (B4).
//
//===----------------------------------------------------------------------===//

#include "Analysis/Limits.h"
#include "Emit/Elements.h"
#include "Emit/Padding.h"
#include "Kernels/Backward/Backward.h"
#include "Kernels/Backward/Indices.h"
#include "Kernels/Nest/Pixels.h"
#include "mlir/IR/TypeUtilities.h"

namespace poolir {
using namespace arith;

/// The type in which the copies of an element add up accurately (B3).
static Type typeOfSums(const Kernel &kernel) {
  int64_t additions = 0;
  for (const Axis &axis : kernel.shape.axes) {
    int64_t pads = axis.padBegin.high() + axis.padEnd.high();
    bool spreads = axis.padMode != PadMode::Edge;
    additions += spreads ? ceilDiv(pads, maxOf(axis.input.low() - 1, 1)) : pads;
  }
  return additions > kSumBlock ? kernel.b.getF64Type()
                               : kernel.problem.accumulator();
}

/// One plane of scratch space, with the `side` of each of the kernel's axes.
static View allocatePlane(const Kernel &kernel, Task &task, Index Axis::*side,
                          Type element) {
  const Shape &shape = kernel.shape;
  View view{{},
            0,
            SmallVector<Index>(shape.outer.size()),
            SmallVector<Index>(shape.axes.size())};
  Index size = shape.inner;
  for (size_t axis = shape.axes.size(); axis-- > 0;) {
    view.axisStrides[axis] = size;
    size = size * (shape.axes[axis].*side);
  }
  view.flat = task.allocate(element, size);
  view.isFull = true;
  return view;
}

/// Covers the plane at `outer`, whose axes have the size `side`, with vectors.
static void forEachPlaceOf(const Kernel &kernel, ArrayRef<Index> outer,
                           Index Axis::*side,
                           function_ref<void(const Place &, int64_t)> body) {
  SmallVector<Span, 0> rows;
  for (const Axis &axis : kernel.leadingAxes())
    rows.push_back({0, axis.*side});
  forRanges(kernel.b, rows, [&](ArrayRef<Index> row) {
    kernel.forEachPlace(outer, row, {0, kernel.lastAxis().*side},
                        {0, kernel.shape.inner}, body);
  });
}

/// The number of the first tap that repeats the element which each index at
/// `place` names, or -1.
static Value findWinners(const Kernel &kernel, const Place &place,
                         int64_t pixels) {
  Emitter &b = kernel.b;
  Values starts;
  for (auto [axis, at] : llvm::zip(kernel.leadingAxes(), place.position))
    starts.push_back(axis.start(at).value(b, b.getI32Type()));
  starts.push_back(PixelGroup(kernel, place.position.back(), pixels).starts);
  auto [position, isValid] = decodeAt(
      kernel, place,
      load(b, place.lanes, kernel.indices.flat, kernel.indices.at(place)),
      starts);
  Value none = integerLike(b, position.front(), -1),
        number = integerLike(b, none, 0);
  for (auto [axis, start, at] :
       llvm::zip_equal(kernel.shape.axes, starts, position)) {
    Value tap = findTap(b, axis, start, at);
    isValid = both(b, isValid, compare(b, CmpIPredicate::ne, tap, none));
    number =
        apply<AddIOp>(b, apply<MulIOp>(b, number, axis.window->kernel), tap);
  }
  return select(b, isValid, number, none);
}

/// Adds `count` elements at `from` to those at `to`, each exactly once.
static void addRun(const Kernel &kernel, Value flat, const Index &from,
                   const Index &to, const Index &count) {
  Emitter &b = kernel.b;
  Index done = 0;
  for (int64_t width : groupWidths(count, kernel.plan.width)) {
    Index vectors = floorDiv(count - done, width);
    forRange(b, {0, vectors}, [&](const Index &vector) {
      Index at = done + vector * width;
      Value addend = load(b, {width}, flat, from + at);
      store(b, {width},
            AddFOp::create(b, load(b, {width}, flat, to + at), addend), flat,
            to + at);
    });
    done = done + vectors * width;
  }
}

/// Adds the padding of the axis `number` to its sources. That of the axes
/// before it has been added already.
static void foldAxis(const Kernel &kernel, const View &sums, size_t number) {
  Emitter &b = kernel.b;
  const Axis &axis = kernel.shape.axes[number];
  if (!axis.padMode)
    return;
  SmallVector<Span, 0> before;
  for (const Axis &each : ArrayRef(kernel.shape.axes).take_front(number))
    before.push_back({each.padBegin, each.padBegin + each.input});
  const Index &stride = sums.axisStrides[number];
  auto fold = [&](const Index &position) {
    Index from = (position + axis.padBegin) * stride;
    Index to = (axis.source(b, position).position + axis.padBegin) * stride;
    forRanges(b, before, [&](ArrayRef<Index> at) {
      Index first = sums.at(SmallVector<Index>(sums.outerStrides.size()), at);
      addRun(kernel, sums.flat, first + from, first + to, stride);
    });
  };
  forRange(b, {axis.valid().begin, 0}, fold);
  forRange(b, {axis.input, axis.valid().end}, fold);
}

/// Writes the plane at `outer` from the padded `sums`.
static void writePlane(const Kernel &kernel, ArrayRef<Index> outer, View sums) {
  Emitter &b = kernel.b;
  sums.offset = sums.at(
      outer, llvm::map_to_vector(kernel.shape.axes, [](const Axis &axis) {
        return axis.padBegin;
      }));
  forEachPlaceOf(kernel, outer, &Axis::input, [&](const Place &place, int64_t) {
    Value sum = convert(b, load(b, place.lanes, sums.flat, sums.at(place)),
                        kernel.problem.accumulator());
    kernel.write(place, narrowFloat(b, sum, kernel.problem.element,
                                    kernel.plan.nativeF16));
  });
}

void emitFolded(const Kernel &whole, function_ref<void(Kernel &)> emit) {
  Emitter &b = whole.b;
  Problem problem = whole.problem.withoutBorders(typeOfSums(whole));
  bool renumbers = problem.spec.indexEncoding != whole.spec.indexEncoding;
  whole.forEachTask(whole.shape.outer, [&](const Kernel &kernel, Task &task) {
    Kernel padded(kernel, problem, task);
    padded.epilogue.clear();
    llvm::fill(padded.shape.outer, 1);
    for (auto [axis, window] :
         llvm::zip_equal(padded.shape.axes, problem.spec.windows))
      axis =
          Axis(window,
               (axis.padBegin + axis.input + axis.padEnd).pinned(1, kMaxExtent),
               axis.output);
    padded.shape.weighAxes(problem.numbersTaps());
    View sums = padded.image =
        allocatePlane(padded, task, &Axis::input, problem.destElement);
    if (renumbers)
      padded.indices =
          allocatePlane(padded, task, &Axis::output, b.getI32Type());

    task.enterRest([&](ArrayRef<Index> outer) {
      SmallVector<View *> views = padded.prologue.views();
      views.push_back(&padded.pooled);
      if (padded.indices)
        views.push_back(&padded.indices);
      for (View *view : views)
        view->offset = view->at(outer, {});
      if (renumbers)
        forEachPlaceOf(kernel, outer, &Axis::output,
                       [&](const Place &place, int64_t pixels) {
                         store(b, place.lanes,
                               findWinners(kernel, place, pixels),
                               padded.indices.flat, padded.indices.at(place));
                       });
      emit(padded);
      for (size_t axis : llvm::seq(kernel.shape.axes.size()))
        foldAxis(kernel, sums, axis);
      writePlane(kernel, outer, sums);
    });
  });
}

} // namespace poolir
