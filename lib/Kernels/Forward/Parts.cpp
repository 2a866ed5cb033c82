//===- Parts.cpp - One window, shared among tasks -------------------------===//
//
// A few global windows leave threads idle. Each is then cut into parts, which
// tasks reduce as windows of their own into a small temporary.
//
//===----------------------------------------------------------------------===//

#include "Kernels/Forward/Forward.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace poolir {

void emitInParts(const Kernel &kernel) {
  Reduction reduction = kernel.reduction();
  Emitter &b = kernel.b;
  const Shape &shape = kernel.shape;
  const Index &taps = kernel.lastAxis().input;
  int64_t length = std::min(kernel.plan.partTaps, taps.low());
  Index parts = ceilDiv(taps, length);
  auto allocate = [&](Type type) -> Value {
    return memref::AllocOp::create(
        b, MemRefType::get(ShapedType::kDynamic, type),
        (productOf(shape.outer) * parts * shape.inner).value(b));
  };
  Partials partials;
  partials.values = allocate(reduction.accumulator);
  if (reduction.hasNumbers())
    partials.numbers = allocate(b.getI32Type());
  auto offsetOf = [&](ArrayRef<Index> outer, const Index &part,
                      const Index &channel) {
    return (flatten(outer, shape.outer) * parts + part) * shape.inner + channel;
  };

  Kernel split = kernel;
  split.shape.axes.back() =
      Axis(Window{length, length, 1, 0, 0, SizeRule::Ceil}, taps, parts);
  forEachWindow(split, [&](const Kernel &, const Place &place,
                           const PixelGroup &, const Partial &partial,
                           const WindowCounts &) {
    partials.store(b, place.lanes, partial,
                   offsetOf(place.outer, place.position.back(), place.channel));
  });

  SmallVector<Span, 0> planes;
  for (const Index &size : shape.outer)
    planes.push_back({0, size});
  PixelGroup group(kernel, 0, 1);
  WindowCounts counts = countTaps(b, kernel.spec, shape.axes, Index(0));
  forRanges(b, planes, [&](ArrayRef<Index> outer) {
    kernel.forEachPlace(
        outer, {}, {0, 1}, {0, shape.inner}, [&](const Place &place, int64_t) {
          Bundle total = reduceRange(
              reduction, {0, parts}, place.lanes, 1, [&](const Index &part) {
                return Bundle{partials.load(
                    b, place.lanes, offsetOf(outer, part, place.channel))};
              });
          storeWindows(kernel, place, group, total.front(), counts);
        });
  });
  for (Value buffer : {partials.values, partials.numbers})
    if (buffer)
      memref::DeallocOp::create(b, buffer);
}

} // namespace poolir
