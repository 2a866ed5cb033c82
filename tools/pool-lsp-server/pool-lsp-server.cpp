//===- pool-lsp-server.cpp - A language server that knows pool ops --------===//

#include "Compiler/Source.h"
#include "Tools/Tools.h"
#include "mlir/Tools/mlir-lsp-server/MlirLspServerMain.h"

int main(int argc, char **argv) {
  poolir::registerVersionPrinter();
  mlir::DialectRegistry registry;
  poolir::registerToolDialects(registry);
  return failed(mlir::MlirLspServerMain(argc, argv, registry)) ? 1 : 0;
}
