//===- Kernel.cpp - What the vector emitters share ------------------------===//

#include "Conversion/PoolToAffine/Kernel.h"
#include "Schedule/Schedule.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace poolir {

Index View::at(ArrayRef<Index> outer, ArrayRef<Index> position) const {
  Index sum = offset;
  for (auto [index, stride] : llvm::zip_equal(outer, outerStrides))
    sum = sum + index * stride;
  for (auto [index, stride] : llvm::zip(position, axisStrides))
    sum = sum + index * stride;
  return sum;
}

static View makeView(Emitter &b, const PoolSpec &spec, Value memref) {
  if (!memref)
    return {};
  auto type = cast<MemRefType>(memref.getType());
  SmallVector<Index> sizes = sizesOf(b, memref), strides;
  View view;
  if (type.getLayout().isIdentity()) {
    for (size_t dim = 0; dim < sizes.size(); ++dim)
      strides.push_back(productOf(ArrayRef(sizes).drop_front(dim + 1)));
  } else {
    auto metadata = memref::ExtractStridedMetadataOp::create(b, memref);
    auto known = [&](int64_t constant, Value value) {
      return ShapedType::isStatic(constant) ? Index(constant) : Index(b, value);
    };
    auto [staticStrides, staticOffset] = type.getStridesAndOffset();
    view.offset = known(staticOffset, metadata.getOffset());
    for (auto [constant, value] :
         llvm::zip_equal(staticStrides, metadata.getStrides()))
      strides.push_back(known(constant, value));
  }
  Index extent = view.offset + 1;
  for (auto [size, stride] : llvm::zip_equal(sizes, strides))
    extent = extent + (size - 1) * stride;
  extent = maxOf(extent, 0);
  OpFoldResult size = extent.isConstant()
                          ? OpFoldResult(b.getIndexAttr(extent.low()))
                          : extent.value(b);
  view.flat = memref::ReinterpretCastOp::create(
      b,
      MemRefType::get(extent.isConstant() ? extent.low() : ShapedType::kDynamic,
                      type.getElementType(), AffineMap(),
                      type.getMemorySpace()),
      memref, b.getIndexAttr(0), size, {b.getIndexAttr(1)});
  view.outerStrides.assign(
      ArrayRef(strides).take_front(spec.firstSpatialDim()));
  view.axisStrides.assign(
      ArrayRef(strides).slice(spec.firstSpatialDim(), spec.spatialRank));
  return view;
}

SmallVector<View *> Kernel::views() {
  SmallVector<View *> present = {&image, &pooled, &indices, &savedInput};
  llvm::erase_if(present, [](const View *view) { return !*view; });
  return present;
}

Kernel::Kernel(Emitter &b, const Problem &problem, PlanAttr plan, Shape shape,
               const PoolOperands &operands)
    : b(b), problem(problem), spec(problem.spec), plan(plan),
      shape(std::move(shape)), image(makeView(b, spec, operands.image)),
      pooled(makeView(b, spec, operands.pooled)),
      indices(makeView(b, spec, operands.indices)),
      savedInput(makeView(b, spec, operands.savedInput)) {
  for (Value operand :
       {operands.image, operands.pooled, operands.indices, operands.savedInput})
    isContiguous &=
        !operand ||
        cast<MemRefType>(operand.getType()).getLayout().isIdentity();
  for (View *view : views())
    if (packsPixels())
      view->axisStrides.back() = problem.inner;
  if (!isContiguous || this->shape.outer.size() == 1)
    return;
  this->shape.outer = {productOf(this->shape.outer)};
  for (View *view : views())
    view->outerStrides.erase(view->outerStrides.begin());
}

void Kernel::mergeWholeAxes() {
  SmallVector<Axis, 3> &axes = shape.axes;
  while (axes.size() > 1 && axes.back().isWhole() && axes.end()[-2].isWhole()) {
    auto hasGaps = [&](const View &view) {
      ArrayRef<Index> strides = ArrayRef(view.axisStrides).take_back(2);
      return view && !(strides[0] - strides[1] * axes.back().input).is(0);
    };
    if (!isContiguous && (hasGaps(image) || hasGaps(savedInput)))
      break;
    Index inner = axes.pop_back_val().input;
    axes.back() = Axis(std::nullopt,
                       (axes.back().input * inner).within(1, kMaxExtent), 1);
    for (View *view : views())
      view->axisStrides.erase(view->axisStrides.end() - 2);
  }
  shape.weighAxes(spec.indexEncoding);
}

SmallVector<int64_t> Kernel::pixelWidths(const Index &size,
                                         int64_t unroll) const {
  return groupWidths(size, pixelsPerVector(plan.getWidth(), problem.inner),
                     unroll);
}

void Kernel::forEachVector(
    const Span &range, int64_t unroll,
    function_ref<void(const Index &, Lanes)> body) const {
  if (!plan.getScalable())
    return forEachGroup(
        b, range, groupWidths(range.size(), plan.getWidth(), unroll),
        [&](const Index &first, int64_t width) { body(first, {width}); },
        maxUnrolledGroups());

  // A mask serves every tail, whatever the size of the registers.
  Lanes lanes{plan.getWidth(), /*scalable=*/true};
  Index step = Index(b, vector::VectorScaleOp::create(b), 1, 16) * lanes.count;
  forRange(b, {0, ceilDiv(range.size().within(0), step)},
           [&](const Index &group) {
             Index first = range.begin + group * step;
             lanes.mask = vector::CreateMaskOp::create(
                 b, cast<VectorType>(lanes.type(b.getI1Type())),
                 ValueRange(minOf(range.end - first, step).value(b)));
             body(first, lanes);
           });
}

void Kernel::withAllVectors(
    const Span &range, function_ref<void(ArrayRef<Index>, Lanes)> body) const {
  Index size = range.size();
  int64_t width = std::min<int64_t>(
      plan.getWidth(), llvm::bit_floor<uint64_t>(maxOf(size.low(), 1)));
  if (plan.getScalable() || size.low() < 1 ||
      size.high() > kMaxTileVectors * width)
    return forEachVector(range, plan.getUnroll(), body);
  SmallVector<Index> firsts;
  for (int64_t first = 0; first < size.high(); first += width)
    firsts.push_back(range.begin + minOf(first, size - width));
  body(firsts, {width});
}

void Kernel::write(Lanes lanes, Value value, const View &view,
                   const Index &offset) const {
  if (plan.getStreaming())
    storeStreaming(b, lanes, value, view.flat, offset);
  else
    store(b, lanes, value, view.flat, offset);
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
         ((isContiguous && (channels.size() - shape.inner).is(0)) ||
          (strides[ranges.size() - 1] - run.size()).is(0))) {
    Span range = ranges.pop_back_val();
    run = {range.begin * strides[ranges.size()],
           range.end * strides[ranges.size()]};
  }
  Type bits = b.getIntegerType(problem.element.getIntOrFloatBitWidth());
  forRanges(b, ranges, [&](ArrayRef<Index> position) {
    forEachVector(run, 2, [&](const Index &first, Lanes lanes) {
      store(
          b, lanes,
          bitcast(b, constant(b, lanes, b.getZeroAttr(bits)), problem.element),
          image.flat, image.at(outer, position) + first);
    });
  });
}

void Kernel::forEachTask(ArrayRef<Index> counts,
                         function_ref<void(Task &)> body) const {
  Index bytes = productOf(shape.outer) * shape.inner *
                (shape.imagePlane() + shape.pooledPlane()) *
                (problem.element.getIntOrFloatBitWidth() / 8);
  poolir::forEachTask(b, counts, bytes, plan.getTaskBytes(), [&](Task &task) {
    body(task);
    // Other threads may otherwise see the task end before its streamed stores.
    if (plan.getStreaming())
      LLVM::FenceOp::create(b, LLVM::AtomicOrdering::seq_cst);
  });
}

} // namespace poolir
