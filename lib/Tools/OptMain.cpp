//===- OptMain.cpp - pool-opt ---------------------------------------------===//

#include "Compiler/Source.h"
#include "Tools/Tools.h"
#include "mlir/InitAllPasses.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "poolir/Pipelines.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace llvm;

/// Upstream's hundreds of passes follow this in the help.
static std::string listOwnPasses() {
  std::map<StringRef, StringRef> passes;
  for (const auto &[name, option] : cl::getRegisteredOptions()) {
    const mlir::PassRegistryEntry *entry = mlir::PassInfo::lookup(name);
    if (!entry)
      entry = mlir::PassPipelineInfo::lookup(name);
    if (entry && is_contained(split(name, '-'), "pool"))
      passes[name] = entry->getPassDescription();
  }
  std::string text = "pool-opt: runs passes on pooling ops\n\n";
  for (auto [name, description] : passes)
    text += formatv("  --{0,-28} {1}\n", name, description);
  return text + "\n";
}

int poolir::optMain(int argc, char **argv) {
  InitLLVM init(argc, argv);
  registerVersionPrinter();
  mlir::DialectRegistry registry;
  registerToolDialects(registry);
  mlir::registerAllPasses();
  registerPasses();

  std::string dialects = mlir::registerCLIOptions("", registry);
  auto [input, output] =
      mlir::parseCLIOptions(argc, argv, listOwnPasses() + dialects);
  auto config = mlir::MlirOptMainConfig::createFromCLOptions();
  if (config.shouldShowDialects() || config.shouldListPasses())
    return mlir::asMainReturnCode(
        mlir::MlirOptMain(argc, argv, input, output, registry));
  return convertFile(
      input, output, [&](MemoryBufferRef source, raw_ostream &stream) -> Error {
        if (Error error = checkNesting(source))
          return error;
        if (config.shouldAllowUnregisteredDialects())
          registerForeignDialects(source, registry);
        if (failed(mlir::MlirOptMain(stream, MemoryBuffer::getMemBuffer(source),
                                     registry, config)))
          return createStringError("");
        return Error::success();
      });
}
