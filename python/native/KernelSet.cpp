//===- KernelSet.cpp - One op, for arrays of any size ---------------------===//

#include "KernelSet.h"
#include "Bindings.h"
#include "Guarded.h"

#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

namespace nb = nanobind;
using namespace llvm;
using namespace poolir;
using mlir::ShapedType;

KernelForm::KernelForm(const Arrangement &arrangement, ArrayRef<int64_t> image,
                       ArrayRef<int64_t> pooled)
    : layout(arrangement.layout), spatial(arrangement.spatial),
      image(arrangement.merge(image)), pooled(arrangement.merge(pooled)) {}

bool KernelForm::operator==(const KernelForm &other) const {
  return std::tie(image, pooled, layout, spatial, strided) ==
         std::tie(other.image, other.pooled, other.layout, other.spatial,
                  other.strided);
}

static nb::tuple toTuple(ArrayRef<int64_t> sizes) {
  nb::list items;
  for (int64_t size : sizes)
    items.append(size < 0 ? nb::none() : nb::cast(size));
  return nb::tuple(items);
}

nb::tuple KernelForm::toPython() const {
  return nb::make_tuple(stringifyLayout(layout).str(),
                        toTuple(to_vector_of<int64_t>(spatial)), toTuple(image),
                        toTuple(pooled), strided);
}

SmallVector<int64_t, 40> poolir::slotsFor(const SharedKernel &kernel,
                                          ArrayRef<KernelOperand> operands) {
  SmallVector<int64_t, 40> slots;
  for (const KernelOperand &operand : operands)
    slots.push_back(bit_cast<int64_t>(operand.data));
  for (auto [operand, parameter] :
       zip_equal(operands, kernel->functions.front().signature.arguments))
    for (auto [number, field] : enumerate(parameter.fields))
      if (ShapedType::isDynamic(field))
        slots.push_back(number < parameter.rank
                            ? operand.sizes[number]
                            : operand.strides[number - parameter.rank]);
  return slots;
}

/// The row of a series stays one, and global pooling stays global.
KernelForm KernelSet::opened(KernelForm form, bool keepsChannels) const {
  size_t rank = form.image.size(), count = form.spatial.size();
  size_t channels = form.layout == Layout::ChannelsFirst ? 1 : rank - 1;
  size_t end = form.layout == Layout::ChannelsFirst ? rank : rank - 1;
  bool isGlobal = geometry.windows.empty() &&
                  all_of(ArrayRef(form.pooled).slice(end - count, count),
                         [](int64_t size) { return size == 1; });
  for (size_t dim : seq(rank)) {
    if ((dim == channels && keepsChannels) || (count == 1 && dim + 2 == end))
      continue;
    form.image[dim] = ShapedType::kDynamic;
    if (!isGlobal || dim < end - count || dim >= end)
      form.pooled[dim] = ShapedType::kDynamic;
  }
  return form;
}

SharedKernel
KernelSet::kernelFor(const KernelForm &form,
                     function_ref<SharedKernel(const KernelForm &)> compile) {
  struct AllNodes {};
  Node *node = nullptr;
  auto enter = [&](std::list<Node> &nodes, const KernelForm &wanted,
                   size_t limit) {
    auto found =
        find_if(nodes, [&](const Node &each) { return each.form == wanted; });
    if (found == nodes.end() && nodes.size() >= limit)
      return false;
    node = found == nodes.end() ? &nodes.emplace_back(Node{wanted, {}, {}})
                                : &*found;
    return true;
  };
  {
    Guarded<AllNodes> lock;
    enter(roots, opened(form, /*keepsChannels=*/false), SIZE_MAX);
    if (enter(node->narrower, opened(form, /*keepsChannels=*/true), limits[0]))
      enter(node->narrower, form, limits[1]);
    if (SharedKernel kernel = node->kernel.lock())
      return kernel;
  }
  SharedKernel kernel = compile(node->form);
  Guarded<AllNodes> lock;
  node->kernel = kernel;
  return kernel;
}

/// The kernel, stride, dilation, pads and size rule of each axis.
using Windows = std::vector<std::array<int64_t, 6>>;
using OpenShape = std::vector<std::optional<int64_t>>;

static Geometry readGeometry(const Windows &windows, bool limitsPlane) {
  Geometry geometry{{}, limitsPlane};
  for (auto [kernel, stride, dilation, begin, end, rule] : windows)
    geometry.windows.push_back(
        {kernel, stride, dilation, begin, end, SizeRule(rule)});
  return geometry;
}

static Sizes readShape(const OpenShape &shape) {
  return map_to_vector<6>(shape, [](std::optional<int64_t> size) {
    return size.value_or(ShapedType::kDynamic);
  });
}

static void define(nb::module_ &module) {
  nb::class_<KernelSet> opaque(module, "KernelSet");
  module.def("kernel_set", [](const Windows &windows, bool limitsPlane,
                              size_t mostChannelCounts, size_t mostShapes) {
    return std::make_shared<KernelSet>(readGeometry(windows, limitsPlane),
                                       mostChannelCounts, mostShapes);
  });
  module.def("pooled_shape",
             [](const Windows &windows, bool limitsPlane,
                const std::string &name, const OpenShape &image,
                const std::vector<unsigned> &axes, const OpenShape &sizes) {
               return toTuple(readGeometry(windows, limitsPlane)
                                  .pooledShape(name, readShape(image), axes,
                                               readShape(sizes)));
             });
}

static const Bindings bindings(define);
