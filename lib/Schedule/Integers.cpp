//===- Integers.cpp - A kernel's index arithmetic as a program ------------===//

#include "Schedule/Integers.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"
#include "poolir/Geometry/Window.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace poolir {

enum class Integers::Code : uint8_t {
  Add,
  Subtract,
  Multiply,
  MultiplyHigh,
  FloorDivide,
  DivideUnsigned,
  Min,
  Max,
  MaxUnsigned,
  And,
  Or,
  Compare,
  Select
};

Integers::Slot Integers::addSlot(int64_t value) {
  values.push_back(value);
  uses.emplace_back();
  return values.size() - 1;
}

Integers::Slot Integers::addCounter(Value value, unsigned loop) {
  Slot slot = addSlot(0);
  uses[slot].resize(loop + 1);
  uses[slot].set(loop);
  known[value] = slot;
  return slot;
}

Integers::Slot Integers::emit(Code code, Slot a, Slot b, Slot c) {
  Slot result = addSlot(0);
  for (Slot operand : {a, b, c})
    uses[result] |= uses[operand];
  size_t loop = std::max(uses[result].find_last(), 0);
  lists.resize(std::max(lists.size(), loop + 1));
  lists[loop].push_back({code, result, a, b, c});
  return result;
}

std::optional<Integers::Slot> Integers::addSize(Value memref, unsigned begin,
                                                unsigned end) {
  auto argument = dyn_cast<BlockArgument>(memref);
  if (!argument)
    return std::nullopt;
  return sizes
      .emplace_back(Size{addSlot(0), argument.getArgNumber(), begin, end})
      .slot;
}

std::optional<Integers::Slot> Integers::find(AffineExpr expr,
                                             ValueRange operands) {
  if (auto constant = dyn_cast<AffineConstantExpr>(expr))
    return addSlot(constant.getValue());
  if (auto dim = dyn_cast<AffineDimExpr>(expr))
    return find(operands[dim.getPosition()]);
  if (isa<AffineSymbolExpr>(expr))
    return find(operands.back());
  auto binary = cast<AffineBinaryOpExpr>(expr);
  std::optional<Slot> a = find(binary.getLHS(), operands),
                      b = find(binary.getRHS(), operands);
  if (!a || !b)
    return std::nullopt;
  if (expr.getKind() == AffineExprKind::Add)
    return emit(Code::Add, *a, *b);
  if (expr.getKind() == AffineExprKind::Mul)
    return emit(Code::Multiply, *a, *b);
  // Index divides in no other way, but simplifying may leave a remainder.
  Slot quotient = emit(Code::FloorDivide, *a, *b);
  if (expr.getKind() == AffineExprKind::FloorDiv)
    return quotient;
  return emit(Code::Subtract, *a, emit(Code::Multiply, quotient, *b));
}

std::optional<Integers::Slot> Integers::translate(OpResult value) {
  using namespace arith;
  using Found = std::optional<Slot>;
  Operation *op = value.getOwner();
  auto as = [&](Code code, Slot third = 0) -> Found {
    SmallVector<Slot, 3> operands;
    for (Value operand : op->getOperands())
      if (Found slot = find(operand))
        operands.push_back(*slot);
    if (operands.size() < op->getNumOperands())
      return std::nullopt;
    operands.push_back(third);
    return emit(code, operands[0], operands[1], operands[2]);
  };
  return llvm::TypeSwitch<Operation *, Found>(op)
      .Case([&](affine::AffineApplyOp apply) {
        return find(apply.getAffineMap().getResult(0), apply.getOperands());
      })
      .Case([&](ConstantOp constant) {
        return addSlot(
            cast<IntegerAttr>(constant.getValue()).getValue().getZExtValue());
      })
      .Case([&](MinSIOp) { return as(Code::Min); })
      .Case([&](MaxSIOp) { return as(Code::Max); })
      .Case([&](MaxUIOp) { return as(Code::MaxUnsigned); })
      .Case([&](AddIOp) { return as(Code::Add); })
      .Case([&](SubIOp) { return as(Code::Subtract); })
      .Case([&](MulIOp) { return as(Code::Multiply); })
      .Case([&](DivUIOp) { return as(Code::DivideUnsigned); })
      .Case([&](AndIOp) { return as(Code::And); })
      .Case([&](OrIOp) { return as(Code::Or); })
      .Case([&](SelectOp) { return as(Code::Select); })
      .Case([&](MulUIExtendedOp) {
        return as(value.getResultNumber() ? Code::MultiplyHigh
                                          : Code::Multiply);
      })
      .Case([&](CmpIOp compare) {
        return as(Code::Compare, addSlot(int64_t(compare.getPredicate())));
      })
      .Case<IndexCastOp, IndexCastUIOp>(
          [&](auto cast) { return find(cast.getIn()); })
      .Case([&](memref::DimOp dim) {
        auto number = unsigned(*dim.getConstantIndex());
        return addSize(dim.getSource(), number, number + 1);
      })
      // Scalable vectors count at their least length.
      .Case([&](vector::VectorScaleOp) { return addSlot(1); })
      // An operand counts as aligned, and its dynamic strides as dense.
      .Case([&](memref::ExtractAlignedPointerAsIndexOp) { return addSlot(0); })
      .Case([&](memref::ExtractStridedMetadataOp metadata) -> Found {
        unsigned rank = metadata.getSizes().size();
        if (value == metadata.getOffset())
          return addSlot(0);
        unsigned dim = value.getResultNumber() - 2 - rank;
        return addSize(metadata.getSource(), dim + 1, rank);
      })
      .Default(Found());
}

std::optional<Integers::Slot> Integers::find(Value value) {
  if (auto found = known.find(value); found != known.end())
    return found->second;
  std::optional<Slot> slot;
  if (auto result = dyn_cast<OpResult>(value))
    slot = value.getType().isIntOrIndex() ? translate(result) : std::nullopt;
  return known[value] = slot;
}

void Integers::start(const Shapes &shapes) {
  for (const Size &size : sizes)
    values[size.slot] = llvm::product_of(ArrayRef(shapes[size.argument])
                                             .take_front(size.end)
                                             .drop_front(size.begin));
  step(0, steps(0));
}

void Integers::step(unsigned loop, size_t count) {
  for (size_t number = 0; number < count; ++number) {
    const Instruction &each = lists[loop][number];
    int64_t a = values[each.a], b = values[each.b], c = values[each.c];
    // As in the kernel, arithmetic wraps. A division by zero is never used.
    auto left = uint64_t(a), right = uint64_t(b);
    auto compute = [&]() -> uint64_t {
      switch (each.code) {
      case Code::Add:
        return left + right;
      case Code::Subtract:
        return left - right;
      case Code::Multiply:
        return left * right;
      case Code::MultiplyHigh:
        return uint64_t(__uint128_t(left) * right >> 64);
      case Code::FloorDivide:
        return floorDiv(a, b);
      case Code::DivideUnsigned:
        return left / std::max<uint64_t>(right, 1);
      case Code::Min:
        return std::min(a, b);
      case Code::Max:
        return std::max(a, b);
      case Code::MaxUnsigned:
        return std::max(left, right);
      case Code::And:
        return left & right;
      case Code::Or:
        return left | right;
      case Code::Compare:
        return arith::applyCmpPredicate(arith::CmpIPredicate(c),
                                        APInt(64, left), APInt(64, right));
      case Code::Select:
        return a ? b : c;
      }
      llvm_unreachable("unknown instruction");
    };
    values[each.result] = int64_t(compute());
  }
}

} // namespace poolir
