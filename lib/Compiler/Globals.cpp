//===- Globals.cpp - Constants as flat arrays -----------------------------===//
//
// LLVM makes an object of each innermost row of a constant. For weights of the
// shape 512x512x3x3, those take twenty times the memory of the numbers.
//
//===----------------------------------------------------------------------===//

#include "Compiler/Globals.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/AsmState.h"
#include "mlir/IR/DialectResourceBlobManager.h"

using namespace mlir;

static Attribute flatten(DenseElementsAttr dense, ShapedType flat,
                         StringRef name) {
  if (dense.isSplat() || dense.empty() || !isa<RankedTensorType>(flat) ||
      !(flat.getElementType().isIntOrFloat() &&
        llvm::is_contained({8U, 16U, 32U, 64U}, flat.getElementTypeBitWidth())))
    return dense.reshape(flat);
  // A reshape would copy the numbers, which the context keeps anyway.
  return DenseResourceElementsAttr::get(
      flat, name,
      UnmanagedAsmResourceBlob::allocateInferAlign(dense.getRawData()));
}

void poolir::flattenGlobals(ModuleOp module) {
  for (LLVM::GlobalOp global : module.getOps<LLVM::GlobalOp>()) {
    auto values = dyn_cast_or_null<ElementsAttr>(global.getValueOrNull());
    if (!values || values.getShapedType().getRank() < 2)
      continue;
    Type element = global.getType();
    uint64_t count = 1;
    while (auto array = dyn_cast<LLVM::LLVMArrayType>(element)) {
      count *= array.getNumElements();
      element = array.getElementType();
    }
    if (!element.isIntOrFloat() || int64_t(count) != values.getNumElements())
      continue;
    ShapedType flat = values.getShapedType().clone({values.getNumElements()});
    if (auto dense = dyn_cast<DenseElementsAttr>(values))
      global.setValueAttr(flatten(dense, flat, global.getSymName()));
    else if (auto resource = dyn_cast<DenseResourceElementsAttr>(values))
      global.setValueAttr(
          DenseResourceElementsAttr::get(flat, resource.getRawHandle()));
    else
      continue;
    global.setGlobalType(LLVM::LLVMArrayType::get(element, count));
  }
}
