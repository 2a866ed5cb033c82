//===- Unpool.cpp - Writing values at their indices -----------------------===//
//
//   output = 0;  for each value, in row-major order: output[its index] = value
//
// The order decides between repeated indices (I3), so the stores are scalar.
//
//===----------------------------------------------------------------------===//

#include "Emit/Point.h"
#include "Kernels/Backward/Backward.h"
#include "Kernels/Backward/Indices.h"

namespace poolir {
using namespace arith;

/// I3 for the value at `window` and `channel`.
static void unpoolOne(const Kernel &kernel, ArrayRef<Index> outer,
                      ArrayRef<Index> window, const Index &channel) {
  Emitter &b = kernel.b;
  const Shape &shape = kernel.shape;
  auto read = [&](const View &view) {
    return load(b, {}, view.flat, view.at(outer, window) + channel);
  };
  auto toIndices = [&](ArrayRef<Value> values) {
    return llvm::map_to_vector(values, [&](Value value) {
      return Index(b, IndexCastOp::create(b, b.getIndexType(), value));
    });
  };
  auto write = [&](Value isValid, const Index &offset) {
    ifElse(b, isValid, [&] {
      store(b, {}, read(kernel.pooled), kernel.image.flat, offset);
    });
  };
  Value index = widenIndex(b, read(kernel.indices));
  if (kernel.spec.indexEncoding != IndexEncoding::Tensor) {
    Values starts;
    for (auto [axis, at] : llvm::zip_equal(shape.axes, window))
      starts.push_back(axis.start(at).value(b, b.getI32Type()));
    Decoded decoded = decode(kernel, index, starts);
    return write(decoded.isValid,
                 kernel.image.at(outer, toIndices(decoded.position)) + channel);
  }
  SmallVector<Index> sizes = shape.outer;
  for (const Axis &axis : shape.axes)
    sizes.push_back(axis.input);
  sizes.push_back(shape.inner);
  SmallVector<Index> at = toIndices(unflatten(b, index, sizes));
  ArrayRef<Index> pixel = ArrayRef(at).drop_back();
  write(isBelow(b, index, productOf(sizes)),
        kernel.image.at(pixel.take_front(outer.size()),
                        pixel.drop_front(outer.size())) +
            at.back());
}

void emitUnpool(const Kernel &kernel) {
  Emitter &b = kernel.b;
  const Shape &shape = kernel.shape;
  // A tensor index may name any plane, so then one task does them all.
  bool crosses = kernel.spec.indexEncoding == IndexEncoding::Tensor;
  SmallVector<Index> counts = crosses ? SmallVector<Index>{1} : shape.outer;
  kernel.forEachTask(counts, [&](const Kernel &, Task &task) {
    task.enterRest([&](ArrayRef<Index> own) {
      SmallVector<Span, 0> ranges;
      for (auto [dim, size] : llvm::enumerate(shape.outer))
        ranges.push_back(crosses ? Span{0, size}
                                 : Span{own[dim], own[dim] + 1});
      forRanges(b, ranges, [&](ArrayRef<Index> outer) {
        kernel.zeroRows(outer, {0, shape.axes.front().input}, {0, shape.inner});
      });
      for (const Axis &axis : shape.axes)
        ranges.push_back({0, axis.output});
      ranges.push_back({0, shape.inner});
      forRanges(b, ranges, [&](ArrayRef<Index> at) {
        size_t outer = shape.outer.size();
        unpoolOne(kernel, at.take_front(outer),
                  at.drop_front(outer).drop_back(), at.back());
      });
    });
  });
}

} // namespace poolir
