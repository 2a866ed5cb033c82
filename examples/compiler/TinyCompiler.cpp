//===- TinyCompiler.cpp - A host compiler that hands its pooling to poolir
//-===//
//
// tiny-compiler FILE prints a TOSA or linalg module in the LLVM dialect.
//
//===----------------------------------------------------------------------===//

#include "mlir/Parser/Parser.h"
#include "poolir/Passes.h"
#include "poolir/Pipelines.h"

int main(int argc, char **argv) {
  if (argc != 2) {
    llvm::errs() << "usage: tiny-compiler FILE\n";
    return 2;
  }
  mlir::DialectRegistry registry;
  poolir::registerPipelineDialects(registry);
  mlir::MLIRContext context(registry);
  auto module = mlir::parseSourceFile<mlir::ModuleOp>(argv[1], &context);
  if (!module)
    return 1;

  mlir::PassManager manager(&context);
  manager.addPass(poolir::createConvertTosaToPool());
  manager.addPass(poolir::createConvertLinalgToPool());
  // A host's own passes, such as tiling and fusion, go here.
  poolir::PipelineOptions options;
  options.target = "x86-64-v3";
  poolir::buildPoolToLLVMPipeline(manager, options);
  if (mlir::failed(manager.run(*module)))
    return 1;
  module->print(llvm::outs());
  return 0;
}
