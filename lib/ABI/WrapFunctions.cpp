//===- WrapFunctions.cpp - The C calling convention -----------------------===//
//
//   func @f(%x: memref<?xf32>) -> memref<?xf32>
//
// becomes a function of pointers and sizes that returns a status:
//
//   func @f(%x: !llvm.ptr, %y: !llvm.ptr, %x0: i64, %y0: i64) -> i32
//
//===----------------------------------------------------------------------===//

#include "ABI/Checks.h"
#include "ABI/Results.h"
#include "ABI/Wrapper.h"
#include "mlir/Conversion/AffineToStandard/AffineToStandard.h"
#include "mlir/Conversion/LLVMCommon/MemRefBuilder.h"
#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Linalg/Passes.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Pass/PassManager.h"
#include "poolir/Passes.h"

using namespace mlir;

namespace poolir {
#define GEN_PASS_DEF_POOLWRAPFUNCTIONS
#include "poolir/Passes.h.inc"

SmallVector<int64_t> getLayoutFields(MemRefType type) {
  SmallVector<int64_t> fields(type.getShape());
  if (!type.getLayout().isIdentity()) {
    auto [strides, offset] = type.getStridesAndOffset();
    fields.append(strides);
    fields.push_back(offset);
  }
  return fields;
}

static bool isNumber(Type type) {
  return type.isIndex() || isa<Float32Type, Float64Type>(type) ||
         (type.isInteger() && llvm::is_contained({8U, 16U, 32U, 64U},
                                                 type.getIntOrFloatBitWidth()));
}

bool canPass(Type type) {
  auto memref = dyn_cast<MemRefType>(type);
  if (!memref)
    return isNumber(type) && (!type.isInteger() || type.isSignlessInteger());
  return memref.isStrided() && !memref.getMemorySpace() &&
         (isNumber(memref.getElementType()) ||
          isa<Float16Type, BFloat16Type>(memref.getElementType()) ||
          memref.getElementType().isSignlessInteger(1));
}

LogicalResult verifySignature(func::FuncOp function) {
  for (Type type : function.getArgumentTypes())
    if (!canPass(type))
      return emitError(function.getLoc())
             << "expected arguments that are numbers or ranked arrays of them, "
             << "found " << type;
  for (Type type : function.getResultTypes())
    if (!isa<MemRefType>(type) || !canPass(type))
      return emitError(function.getLoc())
             << "expected results that are ranked arrays of numbers, found "
             << type;
  if (function.getNumResults() && !function.getBody().hasOneBlock())
    return emitError(
        function.getLoc(),
        "expected one block in a function with results, found more");
  return success();
}

/// TOSA's shape inference gives a negative size to the result of a window that
/// is larger than its input.
static LogicalResult verifySizes(func::FuncOp function) {
  WalkResult walk = function.walk([](memref::AllocOp alloc) -> WalkResult {
    for (int64_t size : alloc.getType().getShape())
      if (size < 0 && ShapedType::isStatic(size))
        return emitError(alloc.getLoc())
               << "expected a result with no negative size, found "
               << alloc.getType();
    return WalkResult::advance();
  });
  return failure(walk.wasInterrupted());
}

/// A memref over `pointer`, whose dynamic fields become arguments of `entry`.
static Value describe(ImplicitLocOpBuilder &b, Block &entry, Value pointer,
                      MemRefType type) {
  Location loc = b.getLoc();
  auto constant = [&](int64_t value) -> Value {
    return LLVM::ConstantOp::create(b, b.getI64Type(), value);
  };
  SmallVector<Value> fields;
  for (int64_t field : getLayoutFields(type))
    fields.push_back(ShapedType::isStatic(field)
                         ? constant(field)
                         : entry.addArgument(b.getI64Type(), loc));
  unsigned rank = type.getRank();
  bool isDense = type.getLayout().isIdentity();
  auto descriptor = MemRefDescriptor::poison(
      b, loc, LLVMTypeConverter(b.getContext()).convertType(type));
  descriptor.setAllocatedPtr(b, loc, pointer);
  descriptor.setAlignedPtr(b, loc, pointer);
  descriptor.setOffset(b, loc, isDense ? constant(0) : fields.back());
  Value stride = constant(1);
  for (unsigned dim = rank; dim-- > 0;) {
    descriptor.setSize(b, loc, dim, fields[dim]);
    descriptor.setStride(b, loc, dim, isDense ? stride : fields[rank + dim]);
    stride = LLVM::MulOp::create(b, stride, fields[dim]);
  }
  return UnrealizedConversionCastOp::create(b, type, Value(descriptor))
      .getResult(0);
}

/// Replaces the memref arguments by pointers and sizes, and returns a memref
/// for each of the `results`.
static SmallVector<Value> takePointers(func::FuncOp function,
                                       ArrayRef<Type> results) {
  Block &entry = function.front();
  auto b = ImplicitLocOpBuilder::atBlockBegin(function.getLoc(), &entry);
  for (Type type : results)
    entry.addArgument(type, b.getLoc());
  SmallVector<Value> values;
  for (BlockArgument argument : llvm::to_vector(entry.getArguments())) {
    auto type = dyn_cast<MemRefType>(argument.getType());
    if (!type)
      continue;
    auto uses = llvm::to_vector(llvm::make_pointer_range(argument.getUses()));
    argument.setType(b.getType<LLVM::LLVMPointerType>());
    values.push_back(describe(b, entry, argument, type));
    for (OpOperand *use : uses)
      use->set(values.back());
  }
  return llvm::to_vector(ArrayRef(values).take_back(results.size()));
}

static LogicalResult wrap(func::FuncOp function, bool packed) {
  if (failed(verifySignature(function)) || failed(verifySizes(function)))
    return failure();
  Builder builder(function);
  SmallVector<Type> results;
  for (Type type : function.getResultTypes())
    results.push_back(
        MemRefType(MemRefType::Builder(cast<MemRefType>(type)).setLayout({})));
  function->setDiscardableAttr(kSignatureAttrName,
                               TypeAttr::get(builder.getFunctionType(
                                   function.getArgumentTypes(), results)));
  function->removeDiscardableAttr("llvm.emit_c_interface");
  function.removeArgAttrsAttr();
  function.removeResAttrsAttr();

  SmallVector<Value> destinations = takePointers(function, results), sizes;
  for (func::ReturnOp exit : function.getOps<func::ReturnOp>()) {
    FailureOr<SmallVector<Value>> written =
        writeResults(exit, destinations, /*needsSizesFirst=*/packed);
    if (failed(written))
      return failure();
    sizes = *written;
    OpBuilder here(exit);
    exit->setOperands(
        arith::ConstantIntOp::create(here, exit.getLoc(), 0, 32)->getResults());
  }
  function.setType(builder.getFunctionType(function.front().getArgumentTypes(),
                                           builder.getI32Type()));
  if (packed)
    addPackedEntries(function, sizes);
  return success();
}

/// No function can return from inside a loop until that is made of branches.
static void addRegionLowering(OpPassManager &manager) {
  manager.addPass(createConvertLinalgToLoopsPass());
  manager.addPass(createLowerAffinePass());
  manager.addPass(createSCFToControlFlowPass());
}

namespace {
struct WrapPass : impl::PoolWrapFunctionsBase<WrapPass> {
  using Base::Base;

  void getDependentDialects(DialectRegistry &registry) const override {
    Base::getDependentDialects(registry);
    OpPassManager manager(func::FuncOp::getOperationName());
    addRegionLowering(manager);
    manager.getDependentDialects(registry);
  }

  void runOnOperation() override {
    ModuleOp module = getOperation();
    SymbolTable symbols(module);
    SymbolTableCollection tables;
    SymbolUserMap users(tables, module);
    SmallVector<func::FuncOp> functions(llvm::make_filter_range(
        module.getOps<func::FuncOp>(), [](func::FuncOp each) {
          return each.isPublic() && !each.isExternal();
        }));
    // Callers within the module keep the old convention.
    for (func::FuncOp &function : functions) {
      if (users.useEmpty(function))
        continue;
      func::FuncOp inner = function.clone();
      inner.setPrivate();
      StringAttr name = symbols.insert(inner);
      (void)SymbolTable::replaceAllSymbolUses(function, name, module);
    }
    for (func::FuncOp function : functions)
      if (failed(wrap(function, packed)) || failed(returnStatuses(function)))
        return signalPassFailure();
  }

  LogicalResult returnStatuses(func::FuncOp function) {
    hoistChecks(function);
    OpPassManager manager(func::FuncOp::getOperationName());
    addRegionLowering(manager);
    if (hasNestedChecks(function) && failed(runPipeline(manager, function)))
      return failure();
    function->setDiscardableAttr(kChecksAttrName,
                                 replaceChecksByReturns(function));
    return success();
  }
};
} // namespace
} // namespace poolir
