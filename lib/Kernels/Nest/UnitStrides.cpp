//===- UnitStrides.cpp - Copies for vector access -------------------------===//

#include "Kernels/Nest/Kernel.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace poolir {

static void copyElements(Emitter &b, Value from, Value to) {
  SmallVector<Span, 0> ranges;
  for (const Index &size : sizesOf(b, from))
    ranges.push_back({0, size});
  forRanges(b, ranges, [&](ArrayRef<Index> at) {
    Values indices = llvm::map_to_vector(
        at, [&](const Index &each) { return each.value(b); });
    memref::StoreOp::create(b, memref::LoadOp::create(b, from, indices), to,
                            indices);
  });
}

namespace {
/// An operand, or a contiguous copy of it.
struct Staged {
  Value original, usable;
  /// Whether `usable` is a copy; null if it always is.
  Value isCopy;
};
} // namespace

static Value allocateLike(Emitter &b, Value operand, bool withContents) {
  auto type = cast<MemRefType>(operand.getType());
  Value copy = memref::AllocOp::create(
      b, memref::getMixedSizes(b, b.getLoc(), operand), type.getElementType());
  if (withContents)
    copyElements(b, operand, copy);
  return copy;
}

static Staged stage(Emitter &b, Value operand, bool isInput) {
  auto type = cast<MemRefType>(operand.getType());
  if (ShapedType::isStatic(type.getStridesAndOffset().first.back()))
    return {operand, allocateLike(b, operand, isInput), {}};

  Value stride =
      memref::ExtractStridedMetadataOp::create(b, operand).getStrides().back();
  Value isCopy =
      compare(b, arith::CmpIPredicate::ne, stride, Index(1).value(b));
  // A copy lies in ordinary memory, since `free` takes no other.
  Value ordinary = operand;
  if (type.getMemorySpace()) {
    type = MemRefType::Builder(type).setMemorySpace({});
    ordinary = memref::MemorySpaceCastOp::create(b, type, operand);
  }
  SmallVector<int64_t> strides(type.getRank(), ShapedType::kDynamic);
  strides.back() = 1;
  MemRefType unit = MemRefType::Builder(type).setLayout(
      b.getAttr<StridedLayoutAttr>(ShapedType::kDynamic, strides));
  auto choice = scf::IfOp::create(b, unit, isCopy, /*withElseRegion=*/true);
  OpBuilder::InsertionGuard guard(b);
  auto yield = [&](Value memref) {
    scf::YieldOp::create(b,
                         ValueRange(memref::CastOp::create(b, unit, memref)));
  };
  b.setInsertionPointToEnd(choice.thenBlock());
  yield(allocateLike(b, operand, isInput));
  b.setInsertionPointToEnd(choice.elseBlock());
  yield(ordinary);
  return {operand, choice.getResult(0), isCopy};
}

void withUnitStrides(Emitter &b, PoolingOp op,
                     function_ref<void(const PoolOperands &)> body) {
  auto isInput = [&](Value value) {
    return !llvm::is_contained(op.getDpsInits(), value);
  };
  PoolOperands roles = op.getRoles();
  SmallVector<Staged> staged;
  if (op.getFusion().indicesOnly)
    roles.pooled = {};
  for (Value *operand : {&roles.image, &roles.pooled, &roles.indices}) {
    if (!*operand || cast<MemRefType>(operand->getType()).isLastDimUnitStride())
      continue;
    staged.push_back(stage(b, *operand, isInput(*operand)));
    *operand = staged.back().usable;
  }
  body(roles);
  for (const Staged &each : staged)
    ifElse(b, each.isCopy, [&] {
      if (!isInput(each.original))
        copyElements(b, each.usable, each.original);
      memref::DeallocOp::create(b, each.usable);
    });
}

} // namespace poolir
