//===- Fold.cpp - A gradient whose padding repeats the input --------------===//
//
// A task runs the plan's strategy on one band of rows with its padding, in
// scratch space, where no window is cut. With `reflect`, the gradients of the
// padded row
//
//   c b | a b c d | c b
//
// then fold back: b and c each take those of their two copies (B4).
//
//===----------------------------------------------------------------------===//

#include "Analysis/Borders.h"
#include "Analysis/Limits.h"
#include "Emit/Elements.h"
#include "Emit/Padding.h"
#include "Kernels/Backward/Backward.h"
#include "Kernels/Backward/Bands.h"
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

/// Scratch space for `rows` of the first axis, and the `side` of each other.
static View allocateRows(const Kernel &kernel, Task &task, const Index &rows,
                         Index Axis::*side, Type element) {
  const Shape &shape = kernel.shape;
  View view{{},
            0,
            SmallVector<Index>(shape.outer.size()),
            SmallVector<Index>(shape.axes.size())};
  Index size = shape.inner;
  for (size_t axis = shape.axes.size(); axis-- > 0;) {
    view.axisStrides[axis] = size;
    size = size * (axis ? shape.axes[axis].*side : rows);
  }
  view.flat = task.allocate(element, size);
  view.isFull = true;
  return view;
}

/// `first` of the first of `axes`, and the `side` of each other.
static SmallVector<Span, 0> rangesOf(ArrayRef<Axis> axes, const Span &first,
                                     Index Axis::*side) {
  SmallVector<Span, 0> ranges;
  for (const Axis &axis : axes)
    ranges.push_back(ranges.empty() ? first : Span{0, axis.*side});
  return ranges;
}

/// Covers those ranges of the plane at `outer` with vectors.
static void forEachPlaceOf(const Kernel &kernel, ArrayRef<Index> outer,
                           const Span &first, Index Axis::*side,
                           function_ref<void(const Place &, int64_t)> body) {
  forRanges(kernel.b, rangesOf(kernel.leadingAxes(), first, side),
            [&](ArrayRef<Index> row) {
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

/// A bound on how many windows a strategy reads for `rows` of the padded image.
static Index mostWindows(const Kernel &padded, const Index &rows) {
  const Axis &axis = padded.shape.axes.front();
  return minOf(ceilDiv(rows + (padded.plan.rows + axis.window->span()),
                       axis.window->stride) +
                   axis.dilation() + 1,
               axis.output);
}

/// Gives `padded` the numbers of the winners among its band's windows.
static void renumber(const Kernel &kernel, Kernel &padded,
                     ArrayRef<Index> outer) {
  const Axis &axis = padded.shape.axes.front();
  Span windows{0, axis.output};
  View &numbers = padded.indices;
  numbers.offset = 0;
  if (axis.band) {
    windows = axis.covering(*axis.band);
    // A gather also reads, and then masks, some windows that end before a row.
    int64_t stride = axis.window->stride,
            back = ceilDiv(axis.window->span(), stride) + axis.dilation() - 1;
    numbers.offset =
        0 - numbers.axisStrides.front() *
                clampTo<Index>(floorDiv(axis.band->begin, stride) - back, 0,
                               axis.output - 1);
  }
  forEachPlaceOf(kernel, outer, windows, &Axis::output,
                 [&](const Place &place, int64_t pixels) {
                   store(kernel.b, place.lanes,
                         findWinners(kernel, place, pixels), numbers.flat,
                         numbers.at(place));
                 });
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
/// before it has been added already. `sums` counts from the input's first
/// position on those and on this one.
static void foldAxis(const Kernel &kernel, const View &sums, const Band &band,
                     size_t number) {
  Emitter &b = kernel.b;
  const Axis &axis = kernel.shape.axes[number];
  if (!axis.padMode)
    return;
  auto earlier = rangesOf(ArrayRef(kernel.shape.axes).take_front(number),
                          band.own, &Axis::input);
  const Index &stride = sums.axisStrides[number];
  auto fold = [&](const Span &pad, const Index &shift) {
    forRange(b, pad, [&](const Index &position) {
      Index to = axis.source(b, position).position * stride;
      forRanges(b, earlier, [&](ArrayRef<Index> at) {
        Index first = sums.at(SmallVector<Index>(sums.outerStrides.size()), at);
        addRun(kernel, sums.flat, first + (position + shift) * stride,
               first + to, stride);
      });
    });
  };
  Band line = number == 0 ? band
                          : Band{{0, axis.input},
                                 {axis.valid().begin, 0},
                                 {axis.input, axis.valid().end}};
  fold(line.before, line.own.begin);
  fold(line.after, line.own.end - axis.input);
}

/// Whether the pixel at `position` of the input is sure to have no copy. Null
/// means yes.
static Value isUnrepeated(const Kernel &kernel, ArrayRef<Index> position) {
  Emitter &b = kernel.b;
  Value result;
  for (auto [axis, at] : llvm::zip_equal(kernel.shape.axes, position)) {
    Span own{0, axis.input};
    if (axis.padMode == PadMode::Wrap)
      own = {axis.padEnd, axis.input - axis.padBegin};
    else if (axis.padMode == PadMode::Edge)
      own = {1, axis.input - 1};
    else if (axis.padMode)
      own = {axis.padBegin + mirrorGap(*axis.padMode),
             axis.input - axis.padEnd - mirrorGap(*axis.padMode)};
    result =
        both(b, result,
             both(b, isLess(b, own.begin - 1, at), isLess(b, at, own.end)));
  }
  return result;
}

/// Whether such pixels go straight to the result. A vector of several pixels
/// may hold others too, and a scatter adds to its sums.
static bool writesDirectly(const Kernel &kernel) {
  return !kernel.packsPixels() && kernel.plan.strategy != Strategy::Scatter;
}

static void writeSum(const Kernel &kernel, const Place &place, Value sum) {
  Emitter &b = kernel.b;
  kernel.write(place,
               narrowFloat(b, convert(b, sum, kernel.problem.accumulator()),
                           kernel.problem.element, kernel.plan.nativeF16));
}

/// Folds the `sums` of a band, and writes it to the plane at `outer`.
static void finishBand(const Kernel &kernel, ArrayRef<Index> outer, View sums,
                       const Band &band) {
  Emitter &b = kernel.b;
  sums.offset = 0 - band.own.begin * sums.axisStrides.front();
  for (auto [number, axis] : llvm::enumerate(kernel.shape.axes)) {
    sums.offset = sums.offset + axis.padBegin * sums.axisStrides[number];
    foldAxis(kernel, sums, band, number);
  }
  auto copy = [&](const Place &place, int64_t) {
    writeSum(kernel, place, load(b, place.lanes, sums.flat, sums.at(place)));
  };
  if (!writesDirectly(kernel))
    return forEachPlaceOf(kernel, outer, band.own, &Axis::input, copy);
  forRanges(b, rangesOf(kernel.shape.axes, band.own, &Axis::input),
            [&](ArrayRef<Index> at) {
              ifElse(
                  b, isUnrepeated(kernel, at), [] {},
                  [&] {
                    kernel.forEachPlace(outer, at.drop_back(),
                                        {at.back(), at.back() + 1},
                                        {0, kernel.shape.inner}, copy);
                  });
            });
}

void emitFolded(const Kernel &whole, function_ref<void(Kernel &)> emit) {
  Emitter &b = whole.b;
  Problem problem = whole.problem.withoutBorders(typeOfSums(whole));
  bool renumbers = problem.spec.indexEncoding != whole.spec.indexEncoding;
  SmallVector<Index> counts = whole.shape.outer;
  Bands bands(whole, problem.destElement);
  counts.push_back(bands.count);
  whole.forEachTask(counts, [&](const Kernel &kernel, Task &task) {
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
    View sums = padded.image = allocateRows(padded, task, bands.mostRows,
                                            &Axis::input, problem.destElement);
    if (renumbers)
      padded.indices =
          allocateRows(padded, task, mostWindows(padded, bands.mostRows),
                       &Axis::output, b.getI32Type());

    task.enterRest([&](ArrayRef<Index> at) {
      ArrayRef<Index> outer = at.drop_back();
      SmallVector<View *> views = padded.prologue.views();
      views.push_back(&padded.pooled);
      if (padded.indices)
        views.push_back(&padded.indices);
      for (View *view : views)
        view->offset = view->at(outer, {});
      if (writesDirectly(kernel))
        padded.divert = [&](const Place &place, Value sum,
                            function_ref<void()> keep) {
          Place own{outer, place.position, place.channel, place.lanes};
          for (auto [position, axis] :
               llvm::zip_equal(own.position, kernel.shape.axes))
            position = position - axis.padBegin;
          ifElse(
              b, isUnrepeated(kernel, own.position),
              [&] { writeSum(kernel, own, sum); }, keep);
        };
      Band band = bands[at.back()];
      bands.forEachRun(band, [&](const Span &rows, const Index &shift) {
        if (!bands.count.is(1))
          padded.shape.axes.front().band = rows;
        padded.image.offset = 0 - shift * sums.axisStrides.front();
        if (renumbers)
          renumber(kernel, padded, outer);
        emit(padded);
      });
      finishBand(kernel, outer, sums, band);
    });
  });
}

} // namespace poolir
