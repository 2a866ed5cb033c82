//===- PackedEntries.cpp - Entry points for callers at run time -----------===//

#include "ABI/Checks.h"
#include "ABI/Wrapper.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;

static Value slotAddress(ImplicitLocOpBuilder &b, Value slots, size_t number) {
  return LLVM::GEPOp::create(b, slots.getType(), b.getI64Type(), slots,
                             ArrayRef<LLVM::GEPArg>{int32_t(number)});
}

/// Starts a function over slots, and loads the parameters of `wrapper`.
static SmallVector<Value> startEntry(ImplicitLocOpBuilder &b,
                                     func::FuncOp wrapper, StringRef suffix) {
  b.setInsertionPointAfter(wrapper);
  auto entry = func::FuncOp::create(
      b, (wrapper.getName() + suffix).str(),
      b.getFunctionType(b.getType<LLVM::LLVMPointerType>(), b.getI32Type()));
  b.setInsertionPointToStart(entry.addEntryBlock());
  SmallVector<Value> parameters;
  for (auto [number, type] : llvm::enumerate(wrapper.getArgumentTypes())) {
    Type stored = type.isIndex() ? b.getI64Type()
                  : type.isF32() ? b.getF64Type()
                                 : type;
    Value value = LLVM::LoadOp::create(
        b, stored, slotAddress(b, entry.getArgument(0), number));
    if (type.isIndex())
      value = arith::IndexCastOp::create(b, type, value);
    else if (type.isF32())
      value = arith::TruncFOp::create(b, type, value);
    parameters.push_back(value);
  }
  return parameters;
}

void poolir::addPackedEntries(func::FuncOp wrapper,
                              ArrayRef<Value> resultSizes) {
  ImplicitLocOpBuilder b(wrapper.getLoc(), wrapper.getContext());
  SmallVector<Value> parameters = startEntry(b, wrapper, kPackedSuffix);
  func::ReturnOp::create(
      b, func::CallOp::create(b, wrapper, parameters).getResults());
  if (resultSizes.empty())
    return;

  IRMapping mapping;
  mapping.map(wrapper.getArguments(), startEntry(b, wrapper, kSizesSuffix));
  SetVector<Operation *> slice;
  for (Value size : resultSizes)
    (void)collectPureSlice(size, slice);
  for (Operation *op : slice)
    b.clone(*op, mapping);
  size_t number = parameters.size() - resultSizes.size();
  for (Value size : resultSizes)
    LLVM::StoreOp::create(
        b, arith::IndexCastOp::create(b, b.getI64Type(), mapping.lookup(size)),
        slotAddress(b, b.getBlock()->getArgument(0), number++));
  func::ReturnOp::create(b, arith::ConstantIntOp::create(b, 0, 32).getResult());
}
