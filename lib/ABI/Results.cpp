//===- Results.cpp - Results go to the caller's buffers -------------------===//
//
//   %y = memref.alloc() : memref<2x1x8xf32>
//   ...
//   %flat = memref.collapse_shape %y ...
//   return %flat : memref<2x8xf32>
//
// needs no memory of its own: %y becomes a view of the caller's buffer.
//
//===----------------------------------------------------------------------===//

#include "ABI/Results.h"
#include "ABI/Checks.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace poolir;

Value poolir::sizeOf(ImplicitLocOpBuilder &b, Value memref, int64_t dim) {
  if (auto cast = memref.getDefiningOp<memref::CastOp>())
    return sizeOf(b, cast.getSource(), dim);
  if (auto expand = memref.getDefiningOp<memref::ExpandShapeOp>())
    return getValueOrCreateConstantIndexOp(
        b, b.getLoc(),
        getMixedValues(expand.getStaticOutputShape(), expand.getOutputShape(),
                       b)[dim]);
  auto collapse = memref.getDefiningOp<memref::CollapseShapeOp>();
  if (!collapse)
    return b.createOrFold<memref::DimOp>(memref, dim);
  Value size = arith::ConstantIndexOp::create(b, 1);
  ReassociationIndices parts = collapse.getReassociationIndices()[dim];
  for (int64_t part : parts)
    size =
        b.createOrFold<arith::MulIOp>(size, sizeOf(b, collapse.getSrc(), part));
  return size;
}

static Value countElements(ImplicitLocOpBuilder &b, Value memref) {
  Value count = arith::ConstantIndexOp::create(b, 1);
  for (int64_t dim = 0; dim < cast<MemRefType>(memref.getType()).getRank();
       ++dim)
    count = b.createOrFold<arith::MulIOp>(count, sizeOf(b, memref, dim));
  return count;
}

static void checkEqual(ImplicitLocOpBuilder &b, Value first, Value second,
                       const Twine &message) {
  if (!isEqualConstantIntOrValue(first, second))
    cf::AssertOp::create(
        b, arith::CmpIOp::create(b, arith::CmpIPredicate::eq, first, second),
        message.str());
}

/// Whether `view` has all the elements of its source, in the same order.
static bool isReshape(ImplicitLocOpBuilder &b, Operation *view) {
  auto slice = dyn_cast<memref::SubViewOp>(view);
  if (!slice)
    return isa<memref::CastOp, memref::CollapseShapeOp, memref::ExpandShapeOp,
               memref::ReshapeOp>(view);
  for (auto [dim, size] : llvm::enumerate(slice.getMixedSizes()))
    if (!isEqualConstantIntOrValue(size,
                                   sizeOf(b, slice.getSource(), int64_t(dim))))
      return false;
  return slice.hasZeroOffset() && slice.hasUnitStride();
}

/// The dense allocation of which `result` is a reshape, if there is one.
static memref::AllocOp findAllocation(ImplicitLocOpBuilder &b, Value result) {
  while (result.getDefiningOp() && isReshape(b, result.getDefiningOp()))
    result = result.getDefiningOp()->getOperand(0);
  auto alloc = result.getDefiningOp<memref::AllocOp>();
  return alloc && alloc.getType().getLayout().isIdentity() ? alloc : nullptr;
}

/// Replaces `alloc` by a view of `destination`.
static void placeIn(memref::AllocOp alloc, Value destination) {
  ImplicitLocOpBuilder b(alloc.getLoc(), alloc);
  MemRefType type = alloc.getType();
  SmallVector<OpFoldResult> sizes = alloc.getMixedSizes();
  SmallVector<int64_t> known = type.getStridesAndOffset().first;
  SmallVector<OpFoldResult> strides(sizes.size());
  Value stride = arith::ConstantIndexOp::create(b, 1);
  for (size_t dim = sizes.size(); dim-- > 0;) {
    strides[dim] = stride;
    if (ShapedType::isStatic(known[dim]))
      strides[dim] = b.getIndexAttr(known[dim]);
    stride = b.createOrFold<arith::MulIOp>(
        stride, getValueOrCreateConstantIndexOp(b, b.getLoc(), sizes[dim]));
  }
  alloc.replaceAllUsesWith(
      memref::ReinterpretCastOp::create(b, type, destination, b.getIndexAttr(0),
                                        sizes, strides)
          .getResult());
  alloc.erase();
}

/// Frees the results that were copied out. Bufferization leaves a function the
/// owner of those that it allocated.
static void freeResults(func::ReturnOp exit) {
  ImplicitLocOpBuilder b(exit.getLoc(), exit);
  SetVector<Value> owned;
  for (Value result : exit.getOperands()) {
    while (auto view = result.getDefiningOp<ViewLikeOpInterface>())
      result = view.getViewSource();
    if (result.getDefiningOp<memref::AllocOp>())
      owned.insert(result);
  }
  for (Value buffer : owned)
    memref::DeallocOp::create(b, buffer);
}

FailureOr<SmallVector<Value>> poolir::writeResults(func::ReturnOp exit,
                                                   ArrayRef<Value> destinations,
                                                   bool needsSizesFirst) {
  ImplicitLocOpBuilder b(exit.getLoc(), exit);
  SmallVector<Value> sizes;
  for (auto [number, destination] : llvm::enumerate(destinations)) {
    Value result = exit.getOperand(number);
    std::string expected = "expected result " + std::to_string(number);
    auto type = cast<MemRefType>(destination.getType());
    bool isCheckedFirst = true;
    for (int64_t dim = 0; dim < type.getRank(); ++dim) {
      if (!type.isDynamicDim(dim))
        continue;
      sizes.push_back(sizeOf(b, result, dim));
      SetVector<Operation *> slice;
      isCheckedFirst &= succeeded(collectPureSlice(sizes.back(), slice));
      if (needsSizesFirst && !isCheckedFirst)
        return emitError(exit.getLoc()) << "expected result sizes that follow "
                                           "from the arguments' sizes, "
                                        << "found another in dimension " << dim
                                        << " of result " << number;
      checkEqual(b, sizes.back(), memref::DimOp::create(b, destination, dim),
                 expected + " to have the computed size in dimension " +
                     Twine(dim));
    }
    memref::AllocOp alloc = findAllocation(b, result);
    if (!alloc || !isCheckedFirst) {
      // A cast may hide the strides, which the copy's lowering must see.
      while (auto cast = result.getDefiningOp<memref::CastOp>())
        result = cast.getSource();
      memref::CopyOp::create(b, result, destination);
      continue;
    }
    if (alloc != result.getDefiningOp())
      checkEqual(b, countElements(b, alloc), countElements(b, destination),
                 expected + " to have as many elements as it is reshaped from");
    placeIn(alloc, destination);
  }
  freeResults(exit);
  return sizes;
}
