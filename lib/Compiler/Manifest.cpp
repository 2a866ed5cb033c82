//===- Manifest.cpp - What an object says of its kernels ------------------===//

#include "Compiler/Manifest.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace mlir;
using namespace poolir;
namespace json = llvm::json;

static json::Value describeOperand(Type type) {
  json::Value shape = nullptr;
  if (auto array = dyn_cast<ShapedType>(type))
    shape = json::Array(llvm::map_range(array.getShape(), [](int64_t size) {
      return ShapedType::isDynamic(size) ? -1 : size;
    }));
  return json::Object{
      {"element", llvm::formatv("{0}", getElementTypeOrSelf(type))},
      {"shape", std::move(shape)}};
}

static json::Value describeKernel(func::FuncOp declaration,
                                  ArrayRef<func::CallOp> calls) {
  auto integers = [&](StringRef name) {
    return json::Array(
        declaration->getAttrOfType<DenseI64ArrayAttr>(name).asArrayRef());
  };
  std::string text;
  llvm::raw_string_ostream stream(text);
  declaration->print(stream,
                     OpPrintingFlags().printGenericOpForm().useLocalScope());
  // The module indents each of its lines.
  text = llvm::join(llvm::split(text, '\n'), "\n  ");
  return json::Object{
      {"name", declaration.getName()},
      {"operands", json::Array(llvm::map_range(declaration.getArgumentTypes(),
                                               describeOperand))},
      {"results", declaration.getNumResults()},
      {"phases", integers(kPhasesAttrName)},
      {"scratch_bytes", integers(kScratchAttrName)},
      {"calls", calls.size()},
      {"declaration", std::move(text)}};
}

void poolir::embedManifest(llvm::Module &object, ModuleOp host,
                           ArrayRef<func::FuncOp> declarations,
                           ArrayRef<LeftPooling> left, bool isFreestanding) {
  llvm::StringMap<SmallVector<func::CallOp>> calls;
  host.walk(
      [&](func::CallOp call) { calls[call.getCallee()].push_back(call); });

  std::string text;
  llvm::raw_string_ostream stream(text);
  json::OStream out(stream);
  out.object([&] {
    // A reader finds the string in the object by this first key.
    out.attribute("poolir_manifest", 1);
    out.attribute("freestanding", isFreestanding);
    out.attributeArray("kernels", [&] {
      for (func::FuncOp declaration : declarations)
        out.value(describeKernel(declaration, calls[declaration.getName()]));
    });
    out.attributeArray("left", [&] {
      for (const LeftPooling &each : left)
        out.value(json::Object{{"op", each.op},
                               {"problem", each.problem},
                               {"reason", each.reason}});
    });
  });

  llvm::Constant *bytes =
      llvm::ConstantDataArray::getString(object.getContext(), text);
  auto *manifest = new llvm::GlobalVariable(
      object, bytes->getType(), /*isConstant=*/true,
      llvm::GlobalValue::PrivateLinkage, bytes, "pool.manifest");
  llvm::appendToCompilerUsed(object, manifest);
}
