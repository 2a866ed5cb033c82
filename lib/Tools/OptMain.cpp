//===- OptMain.cpp - pool-opt ---------------------------------------------===//

#include "Compiler/Source.h"
#include "Tools/Tools.h"
#include "mlir/InitAllPasses.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "poolir/Pipelines.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace llvm;

int poolir::optMain(int argc, char **argv) {
  InitLLVM init(argc, argv);
  mlir::DialectRegistry registry;
  registerToolDialects(registry);
  mlir::registerAllPasses();
  registerPasses();

  auto [input, output] = mlir::registerAndParseCLIOptions(
      argc, argv, "pool-opt: runs passes on pooling ops\n", registry);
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
