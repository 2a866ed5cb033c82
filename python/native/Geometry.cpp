//===- Geometry.cpp - The shapes of one call ------------------------------===//

#include "Geometry.h"
#include "poolir/Dialect/Pool/IR/PoolSpec.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <stdexcept>

using namespace llvm;
using namespace poolir;

std::string poolir::spellSizes(ArrayRef<int64_t> sizes) {
  auto spell = [](int64_t size) {
    return size < 0 ? "None" : std::to_string(size);
  };
  return "(" + join(map_range(sizes, spell), ", ") +
         (sizes.size() == 1 ? ",)" : ")");
}

Sizes poolir::sizesAt(ArrayRef<int64_t> shape, ArrayRef<unsigned> axes) {
  return map_to_vector<6>(axes, [&](unsigned axis) { return shape[axis]; });
}

Sizes poolir::resized(ArrayRef<int64_t> shape, ArrayRef<unsigned> axes,
                      ArrayRef<int64_t> sizes) {
  Sizes result(shape);
  for (auto [axis, size] : zip_equal(axes, sizes))
    result[axis] = size;
  return result;
}

Sizes poolir::denseStrides(ArrayRef<int64_t> shape, ArrayRef<unsigned> order) {
  Sizes strides(shape.size());
  int64_t stride = 1;
  for (unsigned axis : reverse(order)) {
    strides[axis] = stride;
    stride *= std::max<int64_t>(shape[axis], 1);
  }
  return strides;
}

template <typename... Values>
[[noreturn]] static void refuse(const char *format, Values &&...values) {
  throw std::invalid_argument(
      formatv(format, std::forward<Values>(values)...).str());
}

/// An empty axis counts as 1, since the strides of the others must still fit.
static bool hasMoreElements(ArrayRef<int64_t> shape, int64_t most) {
  uint64_t elements = 1;
  for (int64_t size : shape)
    elements = SaturatingMultiply<uint64_t>(elements, maxOf(size, 1));
  return elements > uint64_t(most);
}

static void checkSizes(StringRef name, ArrayRef<int64_t> shape,
                       ArrayRef<unsigned> axes) {
  for (unsigned axis : axes)
    if (shape[axis] == 0 || shape[axis] > kMaxExtent)
      refuse(
          "expected {0} to have spatial sizes from 1 to {1}, found shape {2}",
          name, kMaxExtent, spellSizes(shape));
  if (hasMoreElements(shape, kMaxElements))
    refuse("expected {0} to have at most {1} elements, found shape {2}", name,
           kMaxElements, spellSizes(shape));
}

[[noreturn]] static void refuseWindows(ArrayRef<Window> windows,
                                       ArrayRef<int64_t> spatial) {
  auto spell = [&](auto field) {
    return spellSizes(map_to_vector(windows, std::mem_fn(field)));
  };
  refuse("expected a window that fits the padded input, found kernel {0} "
         "spanning {1} for the spatial size {2}, with the pads {3} before and "
         "{4} after",
         spell(&Window::kernel), spell(&Window::span), spellSizes(spatial),
         spell(&Window::padBegin), spell(&Window::padEnd));
}

Sizes Geometry::pooledShape(StringRef name, ArrayRef<int64_t> image,
                            ArrayRef<unsigned> axes,
                            ArrayRef<int64_t> outputSize) const {
  checkSizes(name, image, axes);
  Sizes spatial = sizesAt(image, axes);
  if ((limitsPlane || windows.empty()) && hasMoreElements(spatial, kMaxExtent))
    refuse("expected at most {0} elements in a plane with indices or adaptive "
           "windows, found shape {1}",
           kMaxExtent, spellSizes(image));
  Sizes pooled =
      windows.empty() ? resized(image, axes, outputSize) : Sizes(image);
  for (auto [window, axis] : zip(windows, axes)) {
    if (image[axis] < 0)
      continue;
    pooled[axis] = window.outputSize(image[axis]);
    if (pooled[axis] < 1)
      refuseWindows(windows, spatial);
  }
  checkSizes("the result", pooled, axes);
  return pooled;
}
