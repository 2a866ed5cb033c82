//===- Signature.cpp - What a caller knows of a function ------------------===//

#include "Compiler/Signature.h"
#include "ABI/Wrapper.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/TypeUtilities.h"
#include "poolir/Dialect/Pool/IR/PoolOps.h"

using namespace mlir;
using namespace poolir;

/// Whether anything may write to the memref `value`, or to a view of it. One
/// that a branch or a yield hands on is not followed, and counts as written.
static bool mayBeWritten(Value value) {
  return isa<MemRefType>(value.getType()) &&
         llvm::any_of(value.getUsers(), [&](Operation *user) {
           if (auto view = dyn_cast<bufferization::ToTensorOp>(user))
             return view.getWritable();
           if (user->hasTrait<OpTrait::IsTerminator>())
             return !isa<func::ReturnOp>(user);
           if (isMemoryEffectFree(user))
             return llvm::any_of(user->getResults(), mayBeWritten);
           return !isa<MemoryEffectOpInterface>(user) ||
                  hasEffect<MemoryEffects::Write>(user, value);
         });
}

/// A tensor is written only if its function hands it over to bufferization.
static bool mayWrite(func::FuncOp function, BlockArgument argument) {
  auto writable = function.getArgAttrOfType<BoolAttr>(
      argument.getArgNumber(),
      bufferization::BufferizationDialect::kWritableAttrName);
  return (writable && writable.getValue()) || mayBeWritten(argument);
}

/// The arrays that hold unsigned codes or i8 indices, and their views.
static DenseSet<Value> findUnsignedArrays(func::FuncOp function) {
  SetVector<Value> found;
  function.walk([&](PoolingOp op) {
    PoolOperands roles = op.getRoles();
    // On tensors the data is in the results, and a destination is only a shape.
    if (ResultRange results = op->getResults(); !results.empty()) {
      bool isForward = op.getDirection() == Direction::Forward;
      (isForward ? roles.pooled : roles.image) = results.front();
      if (isForward && roles.indices)
        roles.indices = results.back();
    }
    if (op.getSpec().quantization.isUnsigned)
      found.insert_range(ValueRange{roles.image, roles.pooled});
    if (roles.indices && getElementTypeOrSelf(roles.indices).isInteger(8))
      found.insert(roles.indices);
  });
  auto isView = llvm::IsaPred<ViewLikeOpInterface, tensor::CastOp,
                              tensor::CollapseShapeOp, tensor::ExpandShapeOp,
                              tensor::ExtractSliceOp, tensor::PadOp,
                              bufferization::ToTensorOp>;
  for (size_t next = 0; next < found.size(); ++next) {
    Value value = found[next];
    if (Operation *source = value.getDefiningOp(); source && isView(source))
      found.insert(source->getOperand(0));
    for (OpOperand &use : value.getUses())
      if (isView(use.getOwner()) && use.getOperandNumber() == 0)
        found.insert(use.getOwner()->getResult(0));
  }
  return {found.begin(), found.end()};
}

/// Tensors and results are dense. A type that no wrapper takes gives a
/// description that is never used, since wrapping then fails.
static Parameter describeType(Type type, Type declared, bool isResult) {
  Parameter parameter;
  Type element = getElementTypeOrSelf(type);
  llvm::raw_string_ostream(parameter.element) << element;
  parameter.isUnsigned = getElementTypeOrSelf(declared).isUnsignedInteger();
  Type shown = parameter.isUnsigned ? getElementTypeOrSelf(declared) : element;
  auto shaped = dyn_cast<ShapedType>(type);
  if (shaped && shaped.hasRank() && MemRefType::isValidElementType(element)) {
    auto memref = dyn_cast<MemRefType>(type);
    if (!memref || isResult || !memref.isStrided())
      memref = MemRefType::get(shaped.getShape(), element);
    parameter.isArray = true;
    parameter.rank = memref.getRank();
    llvm::append_range(parameter.fields, getLayoutFields(memref));
    shown = memref.clone(shown);
  }
  llvm::raw_string_ostream(parameter.type) << shown;
  return parameter;
}

Signature poolir::describe(func::FuncOp function, FunctionType declared) {
  DenseSet<Value> unsignedArrays = findUnsignedArrays(function);
  Signature signature;
  signature.name = function.getName();
  for (BlockArgument argument : function.getArguments()) {
    Parameter &parameter = signature.arguments.emplace_back(describeType(
        argument.getType(), declared.getInput(argument.getArgNumber()),
        /*isResult=*/false));
    parameter.isWritten = mayWrite(function, argument);
    parameter.isUsedUnsigned = unsignedArrays.contains(argument);
  }
  for (auto [number, type] : llvm::enumerate(function.getResultTypes())) {
    Parameter &parameter = signature.results.emplace_back(
        describeType(type, declared.getResult(number), /*isResult=*/true));
    parameter.isWritten = true;
    for (func::ReturnOp exit : function.getOps<func::ReturnOp>())
      parameter.isUsedUnsigned |=
          unsignedArrays.contains(exit.getOperand(number));
  }
  return signature;
}
