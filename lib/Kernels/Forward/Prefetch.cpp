//===- Prefetch.cpp - Fetching the input ahead ----------------------------===//

#include "Kernels/Forward/Prefetch.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/TypeUtilities.h"

namespace poolir {

void prefetchInput(const Kernel &kernel, ArrayRef<Index> outer,
                   ArrayRef<Index> firstRow, size_t rows, const Index &first,
                   int64_t width) {
  Emitter &b = kernel.b;
  int64_t ahead = kernel.plan.prefetch;
  if (!ahead || !kernel.lastAxis().window || kernel.problem.inner < 1)
    return;
  ArrayRef<Axis> axes = kernel.leadingAxes();
  int64_t pace =
      std::min(kernel.lastAxis().window->stride * axes.back().window->stride,
               kMaxPrefetches) *
      int64_t(rows) * std::min(kernel.problem.inner, kMaxExtent);
  int64_t line = kCacheLine / bytesOf(getElementTypeOrSelf(kernel.image.flat));
  int64_t planes = axes.size() > 1
                       ? std::min(axes.front().window->kernel, kMaxPrefetches)
                       : 1;
  int64_t lines =
      std::min(ceilDiv(width * pace, line), kMaxPrefetches / planes);
  SmallVector<Index> starts;
  for (auto [axis, index] : llvm::zip_equal(axes, firstRow))
    starts.push_back(axis.start(index));
  const View &image = kernel.image;
  Index planeStep = image.axisStrides.front() * axes.front().dilation();
  Index end = image.end(kernel.shape.outer,
                        image.axisStrides.front() * axes.front().input);
  Index offset =
      minOf(image.at(outer, starts) + ahead,
            end - kernel.lastAxis().output * pace - planeStep * (planes - 1)) +
      first * pace;
  for (int64_t plane = 0; plane < planes; ++plane) {
    for (int64_t number = 0; number < lines; ++number)
      memref::PrefetchOp::create(b, image.flat,
                                 (offset + number * line).value(b),
                                 /*isWrite=*/false, /*localityHint=*/3,
                                 /*isDataCache=*/true);
    offset = offset + planeStep;
  }
}

void prefetchTap(const Kernel &kernel, ArrayRef<Index> outer,
                 ArrayRef<Index> row, const Index &column,
                 ArrayRef<Index> channels, Lanes lanes) {
  if (!kernel.plan.prefetch)
    return;
  int64_t line = kCacheLine / bytesOf(kernel.problem.sourceElement);
  for (int64_t lane = 0; lane < int64_t(channels.size()) * lanes.count;
       lane += line) {
    Index channel = channels[lane / lanes.count] + lane % lanes.count;
    Index offset =
        kernel.image.at(Place::inRow(outer, row, column, channel, lanes));
    memref::PrefetchOp::create(kernel.b, kernel.image.flat,
                               (offset + kernel.plan.prefetch).value(kernel.b),
                               /*isWrite=*/false, /*localityHint=*/3,
                               /*isDataCache=*/true);
  }
}

} // namespace poolir
