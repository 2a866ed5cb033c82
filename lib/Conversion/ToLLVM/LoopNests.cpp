//===- LoopNests.cpp - A function for each loop nest ----------------------===//

#include "Conversion/ToLLVM/LoopNests.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;

constexpr size_t kMaxInlineNests = 32;

static void outline(Operation *op, SymbolTable &symbols) {
  SetVector<Value> used(op->operand_begin(), op->operand_end());
  getUsedValuesDefinedAbove(op->getRegions(), used);
  SmallVector<Value> operands, constants;
  for (Value value : used)
    (value.getDefiningOp<arith::ConstantOp>() ? constants : operands)
        .push_back(value);

  ImplicitLocOpBuilder b(op->getLoc(), op);
  auto function = func::FuncOp::create(
      op->getLoc(), "pool.nest",
      b.getFunctionType(ValueRange(operands).getTypes(), {}));
  function.setPrivate();
  symbols.insert(function);
  func::CallOp::create(b, function, operands);

  b.setInsertionPointToStart(function.addEntryBlock());
  IRMapping values;
  values.map(operands, function.getArguments());
  for (Value constant : constants)
    b.clone(*constant.getDefiningOp(), values);
  b.clone(*op, values);
  func::ReturnOp::create(b);
  op->erase();
}

void poolir::outlineLoopNests(ModuleOp module) {
  SymbolTable symbols(module);
  for (func::FuncOp function : llvm::to_vector(module.getOps<func::FuncOp>())) {
    SmallVector<Operation *> nests;
    function.walk([&](linalg::LinalgOp op) {
      if (op.hasPureBufferSemantics())
        nests.push_back(op);
    });
    if (nests.size() > kMaxInlineNests)
      for (Operation *nest : nests)
        outline(nest, symbols);
  }
}
