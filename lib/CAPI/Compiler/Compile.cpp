//===- Compile.cpp - Machine code through the C API -----------------------===//

#include "Compiler/Compiler.h"
#include "Compiler/Isolation.h"
#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Support.h"
#include "poolir-c/Poolir.h"

using namespace poolir;

static llvm::Error compile(llvm::StringRef source, llvm::StringRef options,
                           llvm::StringRef prefix,
                           llvm::raw_pwrite_stream &object) {
  PipelineOptions parsed;
  parsed.threads = Switch::Off;
  if (llvm::Error error = parseOptions(options, parsed))
    return error;
  llvm::Expected<Program> program =
      Program::compile({source, "<module>"}, parsed, Convention::C, prefix);
  return program ? program->emitCode(llvm::CodeGenFileType::ObjectFile, object)
                 : program.takeError();
}

MlirLogicalResult
poolirCompileToObject(MlirModule module, MlirStringRef options,
                      MlirStringRef prefix, MlirStringCallback onObject,
                      MlirStringCallback onError, void *userData) {
  // The compiler has a context of its own, which lacks the caller's dialects.
  std::string source;
  llvm::raw_string_ostream text(source);
  unwrap(module)->print(
      text, mlir::OpPrintingFlags().printGenericOpForm().enableDebugInfo());
  llvm::SmallString<0> object;
  llvm::raw_svector_ostream stream(object);
  if (llvm::Error error = runIsolated([&] {
        return compile(source, unwrap(options), unwrap(prefix), stream);
      })) {
    onError(wrap(toString(std::move(error))), userData);
    return mlirLogicalResultFailure();
  }
  onObject(wrap(object.str()), userData);
  return mlirLogicalResultSuccess();
}
