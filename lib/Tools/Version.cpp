//===- Version.cpp - The release's number ---------------------------------===//

#include "Tools/Tools.h"
#include "llvm/Support/CommandLine.h"

const char *poolir::getVersion() { return POOLIR_VERSION; }

void poolir::registerVersionPrinter() {
  llvm::cl::SetVersionPrinter([](llvm::raw_ostream &stream) {
    stream << "poolir " << getVersion() << "\n";
    llvm::cl::PrintVersionMessage();
  });
}
