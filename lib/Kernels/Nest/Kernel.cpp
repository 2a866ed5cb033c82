//===- Kernel.cpp - What the vector emitters share ------------------------===//

#include "Kernels/Nest/Kernel.h"
#include "Emit/Padding.h"
#include "Emit/Point.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"

namespace poolir {

/// An SVE register holds at most 16 times 128 bits.
constexpr int64_t kMaxVectorScale = 16;

SmallVector<View *> Kernel::views() {
  SmallVector<View *> present = {&image, &pooled, &indices};
  llvm::erase_if(present, [](const View *view) { return !*view; });
  present.append(prologue.views());
  present.append(epilogue.views());
  return present;
}

Kernel::Kernel(Emitter &b, const Problem &problem, const Plan &plan,
               Shape shape, const PoolOperands &operands, const Fusion &fusion)
    : b(b), problem(problem), spec(problem.spec), plan(plan),
      shape(std::move(shape)), image(View::of(b, spec, operands.image)),
      pooled(View::of(b, spec, fusion.indicesOnly ? Value() : operands.pooled)),
      indices(View::of(b, spec, operands.indices)),
      prologue(b, spec, plan, fusion.prologue,
               isForward() ? operands.image : operands.pooled),
      epilogue(b, spec, plan, fusion.epilogue,
               isForward() ? operands.pooled : operands.image) {
  assert((spec.form() != Form::Norm || isForward()) &&
         "an lp gradient is decomposed");
  assert((indices || isForward() || !spec.selects()) &&
         "the winners have been found");
  for (View *view : {&image, &pooled, &indices}) {
    view->innerStride = 1;
  }
  for (View *view : views())
    if (view->isFull && packsPixels() && !plan.planes)
      view->axisStrides.back() = problem.inner;
  SmallVector<Index> &outer = this->shape.outer;
  if (outer.size() == 1)
    return;
  channelGroups = outer.back();
  if (!problem.isContiguous || (problem.hasBroadcasts && !outer.front().is(1)))
    return;
  outer = {productOf(outer)};
  for (View *view : views())
    view->outerStrides.erase(view->outerStrides.begin());
}

Kernel::Kernel(const Kernel &other, const Problem &problem, Task &host)
    : b(other.b), problem(problem), spec(problem.spec), plan(other.plan),
      shape(other.shape), image(other.image), pooled(other.pooled),
      indices(other.indices), prologue(other.prologue),
      epilogue(other.epilogue), host(&host) {}

Value Kernel::read(const Place &place) const {
  const View &view = isForward() ? image : pooled;
  Value stored = load(b, place.lanes, view.flat, view.at(place));
  // NumPy takes any byte but 0 for true.
  if (problem.sourceElement.isInteger(1) && !prologue)
    return apply<arith::MinUIOp>(b, stored, 1);
  return widenBoolean(
      b, prologue.evaluate(place, packsPixels() ? problem.inner : 0, stored));
}

Value Kernel::read(ArrayRef<Index> outer, ArrayRef<Source> sources,
                   const Index &channel, Lanes lanes) const {
  return readOrPad(b, problem, sources, lanes, [&] {
    return read({outer, positionsOf(sources), channel, lanes});
  });
}

void Kernel::write(const Place &place, Value value) const {
  const View &view = isForward() ? pooled : image;
  auto keep = [&] {
    Value stored =
        epilogue.evaluate(place, packsPixels() ? problem.inner : 0, value);
    stored =
        convert(b, widenBoolean(b, stored), getElementTypeOrSelf(view.flat));
    if (plan.streaming)
      storeStreaming(b, place.lanes, stored, view.flat, view.at(place));
    else
      store(b, place.lanes, stored, view.flat, view.at(place));
  };
  if (divert)
    divert(place, value, keep);
  else
    keep();
}

void Kernel::mergeWholeAxes() {
  SmallVector<Axis, 3> &axes = shape.axes;
  while (!divert && axes.size() > 1 && axes.back().isWhole() &&
         axes.end()[-2].isWhole()) {
    auto hasGaps = [&](const View *view) {
      ArrayRef<Index> strides = ArrayRef(view->axisStrides).take_back(2);
      return !(strides[0] - strides[1] * axes.back().input).is(0);
    };
    if ((!problem.isContiguous && hasGaps(&image)) ||
        llvm::any_of(
            (isForward() ? prologue : epilogue).views(),
            [&](const View *view) { return !view->isFull && hasGaps(view); }))
      break;
    Index inner = axes.pop_back_val().input;
    axes.back() = Axis(std::nullopt,
                       (axes.back().input * inner).within(1, kMaxExtent), 1);
    for (View *view : views())
      view->axisStrides.erase(view->axisStrides.end() - 2);
  }
  shape.weighAxes(problem.numbersTaps());
}

SmallVector<int64_t> Kernel::pixelWidths(const Index &size,
                                         int64_t unroll) const {
  return groupWidths(size, pixelsPerVector(plan.width, problem.inner), unroll);
}

void Kernel::withVectorSize(function_ref<void(const Kernel &)> body) const {
  if (!isScalable)
    return body(*this);
  Kernel fixed = *this;
  fixed.isScalable = false;
  ifElse(
      b, isLess(b, 1, Index(b, vector::VectorScaleOp::create(b))),
      [&] { body(*this); }, [&] { body(fixed); });
}

void Kernel::forEachVector(
    const Span &range, int64_t unroll,
    function_ref<void(const Index &, Lanes)> body) const {
  int64_t width = plan.width;
  Index size = range.size();
  auto emitGroups = [&](const Span &whole, ArrayRef<int64_t> widths) {
    forEachGroup(
        b, whole, widths,
        [&](const Index &first, int64_t count) { body(first, {count}); },
        plan.unrolledSteps);
  };
  if (isScalable) {
    // A mask serves every tail, whatever the size of the registers.
    Lanes lanes{width, /*scalable=*/true};
    Index step =
        Index(b, vector::VectorScaleOp::create(b), 1, kMaxVectorScale) * width;
    Index whole = size.high() < width * unroll
                      ? 0
                      : floorDiv(size.within(0), step * unroll);
    forRange(b, {0, whole}, [&](const Index &group) {
      body(range.begin + group * step * unroll, {width * unroll, true});
    });
    if (size.isConstant() &&
        size.low() % (kMaxVectorScale * width * unroll) == 0)
      return;
    return forRange(b, {whole * unroll, ceilDiv(size.within(0), step)},
                    [&](const Index &group) {
                      Index first = range.begin + group * step;
                      body(first,
                           lanes.masked(b, minOf(range.end - first, step)));
                    });
  }
  if (!plan.masked || width == 1 || size.low() >= width || size.high() < 2)
    return emitGroups(range, groupWidths(size, width, unroll));
  ifElse(
      b, isLess(b, size, width),
      [&] {
        Lanes lanes{
            std::min<int64_t>(width, llvm::bit_ceil<uint64_t>(size.high()))};
        ifElse(b, isLess(b, 0, size), [&] {
          body(range.begin,
               size.is(lanes.count) ? lanes : lanes.masked(b, size));
        });
      },
      [&] {
        SmallVector<int64_t> widths = groupWidths(size, width, unroll);
        llvm::erase_if(widths, [&](int64_t each) { return each < width; });
        emitGroups({range.begin, range.begin + size.pinned(width, size.high())},
                   widths);
      });
}

void Kernel::forEachPlace(
    ArrayRef<Index> outer, ArrayRef<Index> row, const Span &columns,
    const Span &channels,
    function_ref<void(const Place &, int64_t)> body) const {
  if (packsPixels())
    return forEachGroup(
        b, columns, pixelWidths(columns.size()),
        [&](const Index &column, int64_t pixels) {
          body(Place::inRow(outer, row, column, 0, pixelLanes(pixels)), pixels);
        });
  forRange(b, columns, [&](const Index &column) {
    forEachVector(channels, 1, [&](const Index &channel, Lanes lanes) {
      body(Place::inRow(outer, row, column, channel, lanes), 1);
    });
  });
}

void Kernel::withAllVectors(
    const Span &range, function_ref<void(ArrayRef<Index>, Lanes)> body) const {
  Index size = range.size();
  int64_t width = std::min<int64_t>(
      plan.width, llvm::bit_floor<uint64_t>(maxOf(size.low(), 1)));
  if (isScalable || size.low() < 1 || size.high() > kMaxTileVectors * width)
    return forEachVector(range, plan.unroll, body);
  SmallVector<Index> firsts;
  for (int64_t first = 0; first < size.high(); first += width)
    firsts.push_back(range.begin + minOf(first, size - width));
  body(firsts, {width});
}

void Kernel::zeroRows(ArrayRef<Index> outer, const Span &rows,
                      const Span &channels) const {
  SmallVector<Span, 0> ranges = {rows};
  for (const Axis &axis : ArrayRef(shape.axes).drop_front())
    ranges.push_back({0, axis.input});
  // Each axis that follows the run without a gap makes it longer.
  Span run = channels;
  ArrayRef<Index> strides = image.axisStrides;
  while (!ranges.empty() &&
         ((problem.isContiguous && (channels.size() - shape.inner).is(0)) ||
          (strides[ranges.size() - 1] - run.size()).is(0))) {
    Span range = ranges.pop_back_val();
    run = {run.begin + range.begin * strides[ranges.size()],
           run.begin + range.end * strides[ranges.size()]};
  }
  Type element = getElementTypeOrSelf(image.flat);
  Type bits = b.getIntegerType(element.getIntOrFloatBitWidth());
  forRanges(b, ranges, [&](ArrayRef<Index> position) {
    forEachVector(run, 2, [&](const Index &first, Lanes lanes) {
      store(b, lanes,
            bitcast(b, constant(b, lanes, b.getZeroAttr(bits)), element),
            image.flat, image.at(outer, position) + first);
    });
  });
}

void Kernel::forEachTask(
    ArrayRef<Index> counts,
    function_ref<void(const Kernel &, Task &)> body) const {
  if (host)
    return host->runNest(counts, [&](Task &task) { body(*this, task); });
  Index bytes = productOf(shape.outer) * shape.inner *
                (shape.imagePlane() + shape.pooledPlane()) *
                bytesOf(problem.element);
  poolir::forEachTask(b, counts, bytes, plan.taskBytes, [&](Task &task) {
    Kernel within = *this;
    for (Body *each : {&within.prologue, &within.epilogue})
      each->tabulate(task, channelGroups, shape.inner, shape.outer.size());
    body(within, task);
    // Other threads may otherwise see the task end before its streamed stores.
    if (plan.streaming)
      LLVM::FenceOp::create(b, LLVM::AtomicOrdering::seq_cst);
  });
}

} // namespace poolir
