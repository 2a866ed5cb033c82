//===- Describe.cpp - What PyTorch's pooling ops compute ------------------===//

#include "Import/Elementwise/Code.h"
#include "Import/Torch/TorchPooling.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"

namespace poolir::import {

namespace {
struct Schema {
  /// The name is `aten.` `stem` `Nd` `suffix`, for N spatial axes.
  StringLiteral stem, suffix;
  Kind kind;
  Direction direction;
  StringLiteral operands;
  unsigned results = 1;
};

/// The operands of an op, by their names in its schema. Others are null.
using Operands = llvm::StringMap<Value>;
} // namespace

constexpr Schema kSchemas[] = {
    {"max_pool", "", Kind::Max, Direction::Forward,
     "source kernel stride pad dilation ceil"},
    {"max_pool", "_with_indices", Kind::Max, Direction::Forward,
     "source kernel stride pad dilation ceil", 2},
    {"max_pool", "_backward", Kind::Max, Direction::Gradient,
     "source input kernel stride pad dilation ceil"},
    {"max_pool", "_with_indices_backward", Kind::Max, Direction::Gradient,
     "source input kernel stride pad dilation ceil indices"},
    {"avg_pool", "", Kind::Avg, Direction::Forward,
     "source kernel stride pad ceil countsPad"},
    {"avg_pool", "", Kind::Avg, Direction::Forward,
     "source kernel stride pad ceil countsPad divisor"},
    {"avg_pool", "_backward", Kind::Avg, Direction::Gradient,
     "source input kernel stride pad ceil countsPad"},
    {"avg_pool", "_backward", Kind::Avg, Direction::Gradient,
     "source input kernel stride pad ceil countsPad divisor"},
    {"adaptive_max_pool", "", Kind::Max, Direction::Forward, "source sizes", 2},
    {"adaptive_max_pool", "_backward", Kind::Max, Direction::Gradient,
     "source input indices"},
    {"adaptive_avg_pool", "", Kind::Avg, Direction::Forward, "source sizes"},
    {"adaptive_avg_pool", "_backward", Kind::Avg, Direction::Gradient,
     "source input"},
    {"max_unpool", "", Kind::Max, Direction::Unpool, "source indices sizes"},
    {"max_unpool", "", Kind::Max, Direction::Unpool,
     "source indices sizes unusedStride unusedPad"}};

constexpr StringLiteral kMalformed = "its operands or results are malformed";

/// A list with an entry for each axis. One entry stands for all.
static std::optional<SmallVector<Value>> readPerAxis(Value list,
                                                     unsigned rank) {
  std::optional<SmallVector<Value>> entries = getTorchList(list);
  if (entries && entries->size() == 1)
    entries->resize(rank, entries->front());
  return entries && entries->size() == rank ? entries : std::nullopt;
}

/// Sets one field of each window. An absent or empty list leaves it.
static bool readField(Value list, int64_t Window::*field,
                      MutableArrayRef<Window> windows) {
  if (!list || getTorchList(list) == SmallVector<Value>())
    return true;
  auto entries = readPerAxis(list, windows.size());
  if (!entries)
    return false;
  for (auto [window, entry] : llvm::zip(windows, *entries)) {
    std::optional<int64_t> number = getTorchInteger(entry);
    if (!number)
      return false;
    window.*field = *number;
  }
  return true;
}

/// torch-mlir's ONNX import has no operand for end pads or for the dilations of
/// an average, and appends them to the pads and the strides.
static bool readTwoFields(Value list, int64_t Window::*first,
                          int64_t Window::*second,
                          MutableArrayRef<Window> windows) {
  SmallVector<Window> entries(2 * windows.size());
  std::optional<SmallVector<Value>> values = getTorchList(list);
  if (!values || values->size() != entries.size() ||
      !readField(list, first, entries))
    return false;
  for (auto [axis, window] : llvm::enumerate(windows)) {
    window.*first = entries[axis].*first;
    window.*second = entries[windows.size() + axis].*first;
  }
  return true;
}

/// Whether `size` is that of a dimension of `image`, or of a tensor from which
/// that is computed element by element.
static bool isSizeOf(Value size, Value image, int dim) {
  constexpr unsigned kMaxSteps = 16;
  std::optional<Product> given = Product::evaluate(size);
  for (unsigned step = 0; step < kMaxSteps; ++step) {
    if (given == Product::ofSize(image, dim))
      return true;
    Operation *op = image.getDefiningOp();
    std::optional<ElementCode> code = op ? ElementCode::read(op) : std::nullopt;
    if (!code || code->maps.size() != 1 || !code->maps.front().isIdentity())
      break;
    image = code->operands.front()->get();
  }
  return false;
}

/// Whether the one window along each axis is the image, whatever its sizes.
static bool takesAll(const Operands &operands, ArrayRef<Window> windows,
                     Value image) {
  auto kernel = readPerAxis(operands.lookup("kernel"), windows.size());
  int dim = int(asTensorType(image.getType()).getRank() - windows.size());
  return kernel && llvm::all_of(llvm::zip(*kernel, windows), [&](auto each) {
           auto [size, window] = each;
           return isSizeOf(size, image, dim++) && window.padBegin == 0 &&
                  window.padEnd == 0 && window.dilation == 1;
         });
}

static std::optional<Refusal> readWindows(const Operands &operands,
                                          TorchPooling &pooling) {
  Refusal unknown{
      "the window's parameters are not constants, as in torch-mlir's expansion "
      "of adaptive windows: export with output_type=\"raw\" and "
      "decomposition_table={}"};
  SmallVector<Window, 3> windows(pooling.spatialRank);
  auto read = [&](StringRef name, int64_t Window::*field) {
    return readField(operands.lookup(name), field, windows);
  };
  std::optional<int64_t> isCeil = getTorchInteger(operands.lookup("ceil"));
  bool hasPads =
      (read("pad", &Window::padBegin) && read("pad", &Window::padEnd)) ||
      readTwoFields(operands.lookup("pad"), &Window::padBegin, &Window::padEnd,
                    windows);
  if (!isCeil || !hasPads || !read("dilation", &Window::dilation))
    return unknown;
  for (Window &window : windows)
    window.kernel = 0;
  if (!read("kernel", &Window::kernel)) {
    Value image = pooling.forwardInput ? pooling.forwardInput : pooling.source;
    (void)readTwoFields(operands.lookup("stride"), &Window::stride,
                        &Window::dilation, windows);
    return takesAll(operands, windows, image) ? std::nullopt
                                              : std::optional(unknown);
  }
  for (Window &window : windows)
    window.stride = window.kernel;
  if (!read("stride", &Window::stride) &&
      (operands.contains("dilation") ||
       !readTwoFields(operands.lookup("stride"), &Window::stride,
                      &Window::dilation, windows)))
    return unknown;
  if (windows.size() == 1)
    windows.insert(windows.begin(), Window());
  for (Window &window : windows) {
    window.rule = *isCeil ? SizeRule::Ceil : SizeRule::Floor;
    if (std::min(window.padBegin, window.padEnd) < 0 ||
        !isWithinLimits(Axis{window}))
      return Refusal{"the window is empty or too large"};
  }
  pooling.spec.windows = windows;
  return std::nullopt;
}

static std::optional<Refusal> readDivisor(const Operands &operands,
                                          Divisor &divisor) {
  Value given = operands.lookup("divisor");
  bool isGiven = given && !isNone(given);
  Value flag = isGiven ? given : operands.lookup("countsPad");
  std::optional<int64_t> number = flag ? getTorchInteger(flag) : 0;
  if (!number)
    return Refusal{"the divisor is not a constant"};
  if (isGiven)
    divisor = {std::nullopt, *number};
  else
    divisor = {*number ? TapCount::Padded : TapCount::Valid};
  return std::nullopt;
}

static std::optional<Refusal> checkTensors(const TorchPooling &pooling) {
  SmallVector<Value> tensors = {pooling.source, pooling.indices,
                                pooling.forwardInput};
  tensors.append(pooling.results);
  RankedTensorType source = asTensorType(pooling.source.getType());
  for (Value tensor : tensors) {
    if (!tensor)
      continue;
    RankedTensorType type = asTensorType(tensor.getType());
    if (!type || isa<TensorType>(tensor.getType()))
      return Refusal{"an operand or a result is no !torch.vtensor of floats or "
                     "integers with a known rank"};
    if (type.getRank() != source.getRank() ||
        !llvm::is_contained({1, 2}, type.getRank() - pooling.spatialRank))
      return Refusal{kMalformed.str()};
  }
  if (source.getElementType().isInteger(1))
    return Refusal{"its elements are booleans"};
  if (pooling.spec.kind == Kind::Avg && source.getElementType().isInteger())
    return Refusal{"PyTorch truncates an average of integers"};
  return std::nullopt;
}

static OrRefusal<TorchPooling> describe(Operation *op, const Schema &schema,
                                        unsigned rank) {
  Operands operands;
  SmallVector<StringRef> names;
  schema.operands.split(names, ' ');
  for (auto [name, value] : llvm::zip_equal(names, op->getOperands()))
    operands[name] = value;
  TorchPooling pooling{
      schema.direction,
      PoolSpec(schema.kind, Layout::ChannelsFirst, std::max(rank, 2U)),
      rank,
      operands.lookup("source"),
      operands.lookup("indices"),
      operands.lookup("input")};
  pooling.results.push_back(op->getResult(0));
  if (schema.results == 2 && !getTorchReaders(op->getResult(1)).empty())
    pooling.results.push_back(op->getResult(1));
  std::optional<Refusal> refusal = checkTensors(pooling);
  if (!refusal && operands.contains("kernel"))
    refusal = readWindows(operands, pooling);
  if (!refusal && schema.kind == Kind::Avg)
    refusal = readDivisor(operands, pooling.spec.divisor);
  if (refusal)
    return *refusal;
  if (Value list = operands.lookup("sizes")) {
    std::optional<SmallVector<Value>> sizes = readPerAxis(list, rank);
    if (!sizes)
      return Refusal{"its output size is no list with an entry for each axis"};
    pooling.sizes = *sizes;
  }
  pooling.spec.quantization.isUnsigned =
      schema.direction == Direction::Forward &&
      asTensorType(pooling.source.getType())
          .getElementType()
          .isUnsignedInteger();
  return pooling;
}

OrRefusal<TorchPooling> describeTorchPooling(Operation *op) {
  StringRef name = getTorchName(op);
  if (!name.contains_insensitive("pool"))
    return Refusal{};
  if (name.starts_with("onnx."))
    return Refusal{"it is still an ONNX op: run torch-mlir-opt "
                   "--convert-torch-onnx-to-torch first"};
  if (!name.consume_front("aten._"))
    name.consume_front("aten.");
  Refusal refusal{"no pool op computes it"};
  for (const Schema &schema : kSchemas) {
    for (unsigned rank : {1, 2, 3}) {
      if (name != (schema.stem + Twine(rank) + "d" + schema.suffix).str())
        continue;
      if (op->getNumOperands() == schema.operands.count(' ') + 1 &&
          op->getNumResults() == schema.results)
        return describe(op, schema, rank);
      refusal = {kMalformed.str()};
    }
  }
  return refusal;
}

} // namespace poolir::import
