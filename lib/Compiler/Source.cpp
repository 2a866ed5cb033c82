//===- Source.cpp - Reading a user's module -------------------------------===//

#include "Compiler/Source.h"
#include "mlir/IR/Remarks.h"
#include "mlir/InitAllDialects.h"
#include "mlir/InitAllExtensions.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "poolir/Pipelines.h"
#include "llvm/ADT/StringSet.h"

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

namespace {
/// Prints each remark once, although passes may see an op several times.
struct RemarkPrinter : remark::detail::MLIRRemarkStreamerBase {
  explicit RemarkPrinter(raw_ostream &stream) : stream(stream) {}

  void streamOptimizationRemark(const remark::detail::Remark &each) override {
    std::string line = "remark: " + each.getArgs().front().val;
    if (auto place = each.getLocation()->findInstanceOf<FileLineColLoc>())
      line = llvm::formatv("{0}:{1}:{2}: {3}", place.getFilename().getValue(),
                           place.getLine(), place.getColumn(), line)
                 .str();
    // What stays with a host is printed in any case.
    if (each.getRemarkName() != "kernels" && printed.insert(line).second)
      stream << line << "\n";
  }

  raw_ostream &stream;
  llvm::StringSet<> printed;
};
} // namespace

Session::Session(Observer watcher)
    : observer(std::move(watcher)), context(MLIRContext::Threading::DISABLED),
      stream(diagnostics), handler(sources, &context, stream) {
  context.allowUnregisteredDialects();
  context.printOpOnDiagnostic(false);
  if (observer.remarks)
    (void)remark::enableOptimizationRemarks(
        context, std::make_unique<RemarkPrinter>(*observer.remarks),
        std::make_unique<remark::RemarkEmittingPolicyAll>(),
        {/*all=*/{}, /*passed=*/"pool", /*missed=*/"pool", {}, {}});
}

LogicalResult
Session::runPasses(ModuleOp module,
                   function_ref<void(OpPassManager &)> add) const {
  PassManager manager(module.getContext());
  manager.enableVerifier(false);
  add(manager);
  if (observer.instrument && failed(observer.instrument(manager)))
    return failure();
  return manager.run(module);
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
