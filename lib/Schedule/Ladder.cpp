//===- Ladder.cpp - The sizes at which dynamic ones are counted -----------===//

#include "Schedule/Ladder.h"
#include "Analysis/Applicability.h"
#include "Dialect/Pool/IR/Detail.h"

using namespace mlir;

namespace poolir {

/// The sides of one, two or three dynamic axes, beyond one window's span.
constexpr int64_t kSides[][5] = {
    {6, 24, 100, 1000, 20000}, {4, 12, 26, 54, 220}, {3, 7, 14, 28, 56}};
/// A dynamic number of channels.
constexpr int64_t kChannels = 64;
/// A dynamic batch gives about so many elements, and at least so many planes.
constexpr int64_t kElements = int64_t(1) << 18, kPlanes = 64;
/// Adaptive windows of dynamic size are about this long. That is no whole
/// number, so that they differ.
constexpr double kAdaptiveTaps = 2.7;

/// Such an axis is mostly there to give a series the rank of an image, so it is
/// taken to have one element.
static bool isUnpooled(const PoolSpec &spec, unsigned axis) {
  return !spec.isAdaptive() && spec.windows[axis].kernel == 1 &&
         spec.windows[axis].stride == 1;
}

static void setAxis(const PoolSpec &spec, unsigned axis, int64_t side,
                    int64_t &input, int64_t &output) {
  if (spec.isAdaptive()) {
    input = input > 0
                ? input
                : std::max(side + 2, std::max<int64_t>(output, 0) * side / 4);
    output = output > 0 ? output : int64_t(double(input) / kAdaptiveTaps) + 1;
    return;
  }
  const Window &window = spec.windows[axis];
  if (isUnpooled(spec, axis))
    side = 0;
  if (input < 0)
    input = output > 0 ? std::max<int64_t>(window.leastInput(output), 1)
                       : side + window.span();
  output = std::max<int64_t>(window.outputSize(input), 1);
}

/// Huge windows or pads ask for more elements than an array may have. This cuts
/// the dynamic sizes down, so that no product of sizes overflows.
static void limitElements(MutableArrayRef<int64_t> sizes, Value array) {
  ArrayRef<int64_t> shape = cast<ShapedType>(array.getType()).getShape();
  int64_t room = kMaxElements / int64_t(detail::staticProduct(shape));
  for (auto [size, stated] : llvm::zip_equal(sizes, shape))
    if (ShapedType::isDynamic(stated)) {
      size = std::min(size, room);
      room /= std::max<int64_t>(size, 1);
    }
}

static CallSizes rungOf(PoolingOp op, const Problem &problem, int64_t side) {
  const PoolSpec &spec = problem.spec;
  auto shapeOf = [](Value array) {
    return SmallVector<int64_t, 6>(
        cast<ShapedType>(array.getType()).getShape());
  };
  CallSizes sizes{shapeOf(op.getRoles().image), shapeOf(op.getRoles().pooled)};
  double elements = 1, planes = 1;
  for (unsigned dim : llvm::reverse(llvm::seq(spec.rank()))) {
    int64_t &input = sizes.image[dim], &output = sizes.pooled[dim];
    if (std::optional<unsigned> axis = spec.axisOf(dim))
      setAxis(spec, *axis, side, input, output);
    else if (std::max(input, output) >= 0)
      input = output = std::max(input, output);
    else if (dim > 0)
      input = output = kChannels;
    else
      input = output = int64_t(
          std::ceil(std::max(kElements / elements,
                             allowsPacking(problem) ? kPlanes / planes : 1)));
    elements *= double(std::max<int64_t>(input, 1));
    if (dim < spec.firstSpatialDim())
      planes *= double(std::max<int64_t>(input, 1));
  }
  limitElements(sizes.image, op.getRoles().image);
  limitElements(sizes.pooled, op.getRoles().pooled);
  return sizes;
}

SmallVector<CallSizes, 0> ladderOf(PoolingOp op) {
  Problem problem(op);
  size_t dynamicAxes =
      llvm::count_if(llvm::seq(problem.spec.spatialRank), [&](unsigned axis) {
        return std::min(problem.input[axis], problem.output[axis]) < 0 &&
               !isUnpooled(problem.spec, axis);
      });
  if (dynamicAxes == 0)
    return {rungOf(op, problem, 0)};
  return llvm::map_to_vector<0>(kSides[dynamicAxes - 1], [&](int64_t side) {
    return rungOf(op, problem, side);
  });
}

} // namespace poolir
