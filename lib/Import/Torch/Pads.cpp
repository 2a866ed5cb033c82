//===- Pads.cpp - A pad before a pooling of the torch dialect -------------===//
//
//   %p = torch.aten.pad %x, [1, 1, 2, 2], "reflect"
//   %y = torch.aten.avg_pool2d %p, ...
//
// becomes a pooling of %x with `pad_mode = reflect`.
//
//===----------------------------------------------------------------------===//

#include "Import/Absorb/Borders.h"
#include "Import/Torch/TorchPooling.h"
#include "llvm/ADT/StringSwitch.h"

namespace poolir::import {

/// How `op` pads, but for the amounts, which are its second operand.
static std::optional<Border> readBorder(Operation *op) {
  StringRef name = getTorchName(op);
  if (name.empty() || op->getNumOperands() < 2)
    return std::nullopt;
  if (name == "aten.pad" && op->getNumOperands() == 4) {
    Operation *mode = op->getOperand(2).getDefiningOp();
    auto text = getTorchName(mode) == "constant.str"
                    ? mode->getAttrOfType<StringAttr>("value")
                    : StringAttr();
    name = text ? text.getValue() : "";
  }
  auto mode =
      llvm::StringSwitch<std::optional<PadMode>>(name)
          .Cases({"constant", "aten.constant_pad_nd"}, PadMode::Constant)
          .Cases({"reflect", "aten.reflection_pad1d", "aten.reflection_pad2d",
                  "aten.reflection_pad3d"},
                 PadMode::Reflect)
          .Cases({"replicate", "aten.replication_pad1d",
                  "aten.replication_pad2d", "aten.replication_pad3d"},
                 PadMode::Edge)
          .Cases({"circular", "aten._pad_circular"}, PadMode::Wrap)
          .Default(std::nullopt);
  if (mode != PadMode::Constant)
    return mode ? std::optional(Border{*mode}) : std::nullopt;
  Value given = op->getOperands().back();
  if (isNone(given))
    return Border{*mode};
  std::optional<double> value = getTorchNumber(given);
  RankedTensorType type = asTensorType(op->getOperand(0).getType());
  if (!value || !type || !isa<FloatType>(type.getElementType()))
    return std::nullopt;
  return Border{*mode, Builder(op).getF64FloatAttr(*value)};
}

void absorbPad(TorchPooling &pooling) {
  Operation *op = pooling.source.getDefiningOp();
  std::optional<Border> border = readBorder(op);
  // Indices would count through the padded plane.
  if (!border || pooling.direction != Direction::Forward ||
      pooling.results.size() > 1)
    return;
  Value image = op->getOperand(0);
  std::optional<SmallVector<Value>> amounts = getTorchList(op->getOperand(1));
  RankedTensorType type = asTensorType(image.getType()),
                   padded = asTensorType(pooling.source.getType());
  if (!amounts || amounts->size() % 2 ||
      amounts->size() / 2 > pooling.spatialRank || !type ||
      isa<TensorType>(image.getType()) || type.getRank() != padded.getRank())
    return;

  // The amounts come in pairs, from the last axis on.
  border->pads.resize(pooling.spec.spatialRank);
  SmallVector<int64_t> shape(type.getShape());
  for (auto [number, amount] : llvm::enumerate(*amounts)) {
    int64_t pad = getTorchInteger(amount).value_or(-1);
    if (pad < 0 || pad > kMaxWindowParameter)
      return;
    auto &[begin, end] = border->pads.rbegin()[ssize_t(number / 2)];
    (number % 2 ? end : begin) = pad;
    if (int64_t &size = shape.rbegin()[ssize_t(number / 2)];
        size >= 0 && size <= kMaxExtent)
      size += pad;
  }
  SmallVector<int64_t> sizes(pooling.spec.spatialRank - pooling.spatialRank, 1);
  llvm::append_range(sizes, type.getShape().take_back(pooling.spatialRank));
  std::optional<PoolSpec> spec = withBorder(pooling.spec, *border, sizes);
  if (!spec || type.clone(shape) != padded)
    return;
  pooling.spec = *spec;
  pooling.source = image;
}

} // namespace poolir::import
