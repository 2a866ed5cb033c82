//===- Problem.cpp - One call from PyTorch, with its sizes ----------------===//
//
// A call that PyTorch might refuse is handed back, so that the errors are its
// own. docs/pytorch.md explains each reason.
//
//===----------------------------------------------------------------------===//

#include "Problem.h"
#include "Seals.h"
#include "Threads.h"

#include <sys/mman.h>
#include <unistd.h>

using namespace llvm;
using namespace poolir;
using namespace poolir::libtorch;

constexpr char kChecked[] = "PyTorch checks these arguments";
/// The member of c10::ScalarType that indices have.
constexpr int32_t kInt64 = 4;
/// From this many windows over each element, PyTorch's gradient of a maximum
/// beats ours. It follows each index, where we compare or check them.
constexpr int64_t kMaxOverlap = 16;
/// From here on a new tensor asks for huge pages, as NumPy's arrays do.
/// Otherwise its page faults can take several times as long as the kernel.
constexpr int64_t kHugePagesFromBytes = 4 << 20;

/// Whether PyTorch gives the results of such a batch of images the format
/// channels_last. The axes must lie in that order without overlap. Where the
/// strides leave it open, as for one channel of one pixel, they do not.
static bool suggestsChannelsLast(const Tensor &tensor) {
  ArrayRef<int64_t> sizes = tensor.sizes(), strides = tensor.strides();
  int64_t reach = strides[1] * sizes[1];
  for (size_t axis : reverse(seq<size_t>(2, sizes.size()))) {
    if (strides[axis] < reach)
      return false;
    reach = strides[axis] * sizes[axis];
  }
  return strides[1] != 0 && strides[0] >= reach && reach != strides[1];
}

static bool hasStrides(const Tensor &tensor, ArrayRef<int64_t> strides) {
  for (auto [size, found, wanted] :
       zip_equal(tensor.sizes(), tensor.strides(), strides))
    if (size != 1 && found != wanted)
      return false;
  return true;
}

/// Whether the taps of a window that starts in the padding all miss the input.
static bool hasEmptyWindow(const Window &window, int64_t input,
                           int64_t output) {
  int64_t cut = std::min(output, ceilDiv(window.padBegin, window.stride));
  return any_of(seq(cut), [&](int64_t number) {
    int64_t start = number * window.stride - window.padBegin;
    return window.tapsWithin<int64_t>(start, {0, input}).size() == 0;
  });
}

libtorch::Problem::Problem(const Plan &plan, const Call &call)
    : plan(plan), call(call), image(call.input().sizes()),
      isChannelsLast(plan.keepsChannelsLast && image.size() == plan.rank + 2 &&
                     suggestsChannelsLast(call.input())) {}

const char *libtorch::Problem::findShapes() {
  const Tensor &input = call.input();
  if (image.size() != plan.rank + 1 && image.size() != plan.rank + 2)
    return kChecked;
  if (is_contained(image, 0))
    return "empty";
  append_range(axes, seq<unsigned>(image.size() - plan.rank, image.size()));
  append_range(order, seq<unsigned>(image.size()));
  if (isChannelsLast)
    std::rotate(order.begin() + 1, order.begin() + 2, order.end());
  // PyTorch has rules of its own for one volume whose axes are in another
  // order. And it takes a mean in less time than a copy.
  if (plan.isMean ? !hasStrides(input, denseStrides(image, order))
                  : plan.rank == 3 && image.size() == 4 &&
                        (input.strides()[0] < *max_element(input.strides()) ||
                         suggestsChannelsLast(input)))
    return "unusual strides";

  const Geometry &geometry = plan.kernels->geometry;
  const Tensor &first = call.arguments.front().tensor;
  if (first.sizes().size() != image.size())
    return kChecked;
  Sizes asked = plan.isMean       ? Sizes(plan.rank, 1)
                : call.isBackward ? sizesAt(first.sizes(), axes)
                                  : Sizes(call.outputSize());
  if (geometry.windows.empty() &&
      (asked.size() != plan.rank || *min_element(asked) < 1))
    return kChecked;
  pooled = geometry.pooledShape("x", image, axes, asked);
  for (auto [window, axis] : zip(geometry.windows, axes)) {
    if (plan.needsWholeWindow && image[axis] < window.kernel)
      return kChecked;
    if (hasEmptyWindow(window, image[axis], pooled[axis]))
      return "a window holds only padding";
  }
  auto fits = [&](const Tensor &tensor, int32_t dtype) {
    return tensor.dtype() == dtype && tensor.sizes() == ArrayRef(pooled);
  };
  if (call.isBackward &&
      (!fits(first, input.dtype()) ||
       (plan.hasIndices && !fits(call.arguments.back().tensor, kInt64))))
    return kChecked;
  return nullptr;
}

const char *libtorch::Problem::weigh() const {
  auto taps = double(product_of(pooled)), elements = double(product_of(image));
  for (const Window &window : plan.kernels->geometry.windows)
    taps *= double(window.kernel);
  if (std::max(taps, elements) < double(plan.leastWork))
    return "small";
  if (call.isBackward && plan.hasIndices && taps >= kMaxOverlap * elements)
    return "PyTorch scatters faster";
  return nullptr;
}

IndexCheck libtorch::Problem::indexCheck() const {
  int64_t channels = isChannelsLast ? image[1] : 1;
  IndexCheck check{product_of(ArrayRef(image).drop_back(plan.rank)) / channels,
                   channels,
                   {}};
  ArrayRef<Window> windows = plan.kernels->geometry.windows;
  for (auto [number, axis] : enumerate(axes)) {
    Window window = windows.empty() ? Window{0, 0} : windows[number];
    check.axes.push_back({image[axis], pooled[axis], window.kernel,
                          window.stride, window.padBegin, window.dilation});
  }
  return check;
}

static Tensor allocate(int32_t dtype, ArrayRef<int64_t> sizes,
                       ArrayRef<int64_t> strides) {
  Tensor tensor = Tensor::allocate(dtype, sizes, strides);
  if (int64_t bytes = tensor ? tensor.storageBytes() : 0;
      bytes >= kHugePagesFromBytes) {
    auto start = bit_cast<uintptr_t>(tensor.data());
    uintptr_t aligned = alignTo(start, getpagesize());
    madvise(bit_cast<void *>(aligned), start + bytes - aligned, MADV_HUGEPAGE);
  }
  return tensor;
}

const char *libtorch::Problem::launch(Indices indices, uint64_t *stack) {
  struct Operand {
    bool isImage;
    int32_t dtype;
    /// Null for a result.
    const Tensor *source = nullptr;
    /// A result, or a copy of a source with other strides.
    Tensor own = {};
  };
  int32_t dtype = call.input().dtype();
  SmallVector<Operand, 3> operands;
  operands.push_back({!call.isBackward, dtype, &call.arguments.front().tensor});
  if (call.isBackward && plan.hasIndices)
    operands.push_back({false, kInt64, &call.arguments.back().tensor});
  operands.push_back({call.isBackward, dtype});
  if (!call.isBackward && plan.hasIndices)
    operands.push_back({false, kInt64});
  // The result of a mean is contiguous, which for one pixel is the same memory.
  Sizes imageStrides = denseStrides(image, order),
        pooledStrides = denseStrides(
            pooled,
            plan.isMean ? to_vector<6>(seq<unsigned>(image.size())) : order);
  auto stridesOf = [&](const Operand &operand) -> ArrayRef<int64_t> {
    return operand.isImage ? imageStrides : pooledStrides;
  };

  // PyTorch's kernels notice a freed storage, but would read past a shrunk one,
  // and crash in copying a strided view of a freed one.
  for (const Operand &operand : operands)
    if (const Tensor *input = operand.source;
        input && !input->hasMemory() &&
        (input->storageBytes() > 0 ||
         (!hasStrides(*input, stridesOf(operand)) && input->data())))
      input->checkBounds();
  for (const Argument &argument : call.arguments) {
    if (argument.tensor && !argument.tensor.hasMemory())
      return "no memory";
    if (argument.tensor && argument.tensor.hasNames())
      return "named";
  }

  KernelForm form(Arrangement(image, order, axes, Numbering::Plane), image,
                  pooled);
  SharedKernel kernel =
      plan.kernels->kernelFor(form, [&](const KernelForm &open) {
        SharedKernel compiled = plan.compile(call, open);
        start = std::chrono::steady_clock::now();
        return compiled;
      });
  if (!kernel)
    return "no kernel";
  SmallVector<KernelOperand, 3> views;
  for (Operand &operand : operands) {
    const Tensor *used = operand.source;
    if (!used || !hasStrides(*used, stridesOf(operand))) {
      operand.own = allocate(operand.dtype, operand.isImage ? image : pooled,
                             stridesOf(operand));
      if (!operand.own || (used && !operand.own.copyFrom(*used)))
        return "no memory";
      used = &operand.own;
    }
    views.push_back(
        {used->data(), operand.isImage ? form.image : form.pooled, {}});
  }

  if (call.isBackward && plan.hasIndices && indices == Indices::Public) {
    IndexCheck check = indexCheck();
    if ((operands[1].own || !isSealed(*operands[1].source, check)) &&
        !check.passes(static_cast<const int64_t *>(views[1].data)))
      return "an index is outside its window";
  }
  if (callOnThreads(kernel->functions.front().call,
                    slotsFor(kernel, views).data()) != 0)
    return "no memory";
  // Not every library can take a copy-on-write tensor, so users get none.
  if (!call.isBackward && plan.hasIndices && indices == Indices::Private)
    seal(operands.back().own, std::make_shared<IndexCheck>(indexCheck()));
  for (Operand &operand : operands)
    if (!operand.source)
      *stack++ = operand.own.releaseToStack();
  return "";
}

std::string libtorch::Problem::run(Indices indices, uint64_t *stack) {
  if (!plan.kernels)
    return plan.reason;
  const char *reason = nullptr;
  try {
    reason = findShapes();
  } catch (const std::invalid_argument &refusal) {
    return refusal.what();
  }
  reason = reason ? reason : weigh();
  return reason ? reason : launch(indices, stack);
}
