//===- ParallelCalls.cpp - Calls of tasks go through the runtime ----------===//

#include "Conversion/ToLLVM/ParallelCalls.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "poolir/Passes.h"

using namespace mlir;
using namespace mlir::LLVM;

/// A `poolrt_task_fn` that finds the other arguments of `tasks` in its context.
static LLVMFuncOp createThunk(LLVMFuncOp tasks, LLVMStructType closure) {
  ImplicitLocOpBuilder b(tasks.getLoc(), tasks.getContext());
  Type i64 = b.getI64Type();
  auto thunk = LLVMFuncOp::create(
      b, (tasks.getName() + ".thunk").str(),
      LLVMFunctionType::get(b.getType<LLVMVoidType>(),
                            {i64, i64, b.getType<LLVMPointerType>()}),
      Linkage::Internal);
  Block *entry = thunk.addEntryBlock(b);
  b.setInsertionPointToStart(entry);
  SmallVector<Value> arguments = {entry->getArgument(0), entry->getArgument(1)};
  Value captured = LoadOp::create(b, closure, entry->getArgument(2));
  for (size_t field = 0; field < closure.getBody().size(); ++field)
    arguments.push_back(
        ExtractValueOp::create(b, captured, static_cast<int64_t>(field)));
  CallOp::create(b, tasks, arguments);
  ReturnOp::create(b, ValueRange());
  return thunk;
}

void poolir::lowerParallelCalls(ModuleOp module) {
  SymbolTable symbols(module);
  SmallVector<std::pair<CallOp, LLVMFuncOp>> calls;
  module.walk([&](CallOp call) {
    auto callee = symbols.lookup<LLVMFuncOp>(call.getCallee().value_or(""));
    if (callee && callee->hasAttr(kTasksAttrName))
      calls.emplace_back(call, callee);
  });
  for (auto [call, tasks] : calls) {
    ImplicitLocOpBuilder b(call.getLoc(), call.getContext());
    Type pointer = b.getType<LLVMPointerType>(), i64 = b.getI64Type();
    StringRef runtimeName = "poolrt_parallel_for";
    auto type = LLVMFunctionType::get(b.getType<LLVMVoidType>(),
                                      {i64, pointer, pointer});
    if (!symbols.lookup(runtimeName))
      symbols.insert(LLVMFuncOp::create(b, runtimeName, type));
    ValueRange captured = call.getArgOperands().drop_front(2);
    auto closure = LLVMStructType::getLiteral(
        b.getContext(), llvm::to_vector(captured.getTypes()));
    LLVMFuncOp thunk = createThunk(tasks, closure);
    symbols.insert(thunk);

    b.setInsertionPointToStart(
        &call->getParentOfType<LLVMFuncOp>().getBody().front());
    Value context =
        AllocaOp::create(b, pointer, closure, ConstantOp::create(b, i64, 1));
    b.setInsertionPoint(call);
    Value fields = PoisonOp::create(b, closure);
    for (auto [field, value] : llvm::enumerate(captured))
      fields =
          InsertValueOp::create(b, fields, value, static_cast<int64_t>(field));
    StoreOp::create(b, fields, context);
    CallOp::create(b, type, runtimeName,
                   ValueRange{call.getArgOperands()[1],
                              AddressOfOp::create(b, thunk), context});
    call.erase();
  }
}
