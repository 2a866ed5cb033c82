//===- Legalize.cpp - Between the import and the lowerings ----------------===//
//
//   func @f(%x: tensor<4xui8>) {
//     %0 = unrealized_conversion_cast %x : tensor<4xui8> to tensor<4xi8>
//
// becomes `func @f(%x: tensor<4xi8>)`, with no cast.
//
//===----------------------------------------------------------------------===//

#include "Import/Calls.h"
#include "Import/Elementwise/Lower.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/AttrTypeSubElements.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "poolir/Passes.h"

using namespace mlir;

namespace poolir {
#define GEN_PASS_DEF_POOLLEGALIZE
#include "poolir/Passes.h.inc"

/// Names each kind of op that MLIR does not know, at its first use.
static LogicalResult verifyRegistered(ModuleOp module) {
  DenseSet<OperationName> named;
  module.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (op->isRegistered())
      return WalkResult::advance();
    if (named.insert(op->getName()).second)
      emitError(op->getLoc())
          << "expected ops that lower to LLVM, found " << op->getName();
    return WalkResult::skip();
  });
  return success(named.empty());
}

/// Front ends leave some behind, such as the seed of a random generator.
static void eraseUnusedGlobals(ModuleOp module) {
  SymbolTableCollection tables;
  SymbolUserMap users(tables, module);
  for (SymbolOpInterface symbol :
       llvm::make_early_inc_range(module.getOps<SymbolOpInterface>()))
    if (symbol.isPrivate() && symbol->getNumRegions() == 0 &&
        users.useEmpty(symbol))
      symbol.erase();
}

/// Arithmetic is on signless integers, so by now a sign only labels the data
/// that enters and leaves the module.
static void eraseSigns(ModuleOp module) {
  AttrTypeReplacer replacer;
  replacer.addReplacement([](IntegerType type) -> Type {
    return IntegerType::get(type.getContext(), type.getWidth());
  });
  replacer.addReplacement([&](DenseIntElementsAttr values) -> Attribute {
    return values.bitcast(replacer.replace(values.getElementType()));
  });
  // An integer attribute may be a setting whose op demands its sign.
  replacer.addReplacement([](IntegerAttr number) {
    return std::pair(Attribute(number), WalkResult::skip());
  });
  module.walk([&](Operation *op) {
    replacer.replaceElementsIn(op, /*replaceAttrs=*/true, /*replaceLocs=*/false,
                               /*replaceTypes=*/true);
    for (NamedAttribute attribute : op->getAttrDictionary())
      if (Attribute replaced = replacer.replace(attribute.getValue());
          replaced != attribute.getValue())
        op->setAttr(attribute.getName(), replaced);
  });
  module.walk([](Operation *op) {
    if (isa<UnrealizedConversionCastOp, tensor::BitcastOp>(op) &&
        llvm::equal(op->getOperandTypes(), op->getResultTypes())) {
      op->replaceAllUsesWith(op->getOperands());
      op->erase();
    }
  });
}

namespace {
struct LegalizePass : impl::PoolLegalizeBase<LegalizePass> {
  void runOnOperation() override {
    inlineComposites(getOperation());
    import::lowerElementwise(getOperation());
    if (failed(verifyRegistered(getOperation())))
      return signalPassFailure();
    eraseUnusedGlobals(getOperation());
    eraseSigns(getOperation());
  }
};
} // namespace
} // namespace poolir
