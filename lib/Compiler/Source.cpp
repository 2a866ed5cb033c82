//===- Source.cpp - Reading a user's module -------------------------------===//

#include "Compiler/Source.h"
#include "mlir/InitAllDialects.h"
#include "mlir/InitAllExtensions.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "poolir/Pipelines.h"

using namespace mlir;
using namespace poolir;

void poolir::registerToolDialects(DialectRegistry &registry) {
  registerAllDialects(registry);
  registerAllExtensions(registry);
  registerPipelineDialects(registry);
}

llvm::MemoryBufferRef poolir::skipByteOrderMark(llvm::MemoryBufferRef source) {
  StringRef text = source.getBuffer();
  text.consume_front("\xEF\xBB\xBF");
  return {text, source.getBufferIdentifier()};
}

Session::Session()
    : context(MLIRContext::Threading::DISABLED), stream(diagnostics),
      handler(sources, &context, stream) {
  context.allowUnregisteredDialects();
  context.printOpOnDiagnostic(false);
}

llvm::Expected<OwningOpRef<ModuleOp>>
Session::parse(llvm::MemoryBufferRef source) {
  source = skipByteOrderMark(source);
  if (llvm::Error error = checkNesting(source))
    return error;
  DialectRegistry registry;
  registerToolDialects(registry);
  registerBuiltinDialectTranslation(registry);
  registerLLVMDialectTranslation(registry);
  registerForeignDialects(source, registry);
  context.appendDialectRegistry(registry);
  sources.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBuffer(source), {});
  OwningOpRef<ModuleOp> module = parseSourceFile<ModuleOp>(sources, &context);
  if (!module)
    return refuse();
  return module;
}
