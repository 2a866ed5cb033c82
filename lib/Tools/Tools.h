//===- Tools.h - The command-line tools, as functions -----------*- C++ -*-===//

#ifndef POOLIR_TOOLS_TOOLS_H
#define POOLIR_TOOLS_TOOLS_H

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBufferRef.h"

namespace poolir {

/// Each parses the process-wide options, so call one of them, once.
int optMain(int argc, char **argv);
int compileMain(int argc, char **argv);

/// The release, as major.minor.patch.
const char *getVersion();
/// Makes `--version` print it, before LLVM's.
void registerVersionPrinter();

/// Writes all of `contents` to the file `path`, or leaves it as it was. A pipe,
/// a device or `-` is written to directly.
llvm::Error writeFile(llvm::StringRef path, llvm::StringRef contents);

/// Reads the file `input`, converts it, and replaces the file `output` only if
/// all went well; `-` is the standard stream. Returns the exit status.
int convertFile(llvm::StringRef input, llvm::StringRef output,
                llvm::function_ref<llvm::Error(llvm::MemoryBufferRef,
                                               llvm::raw_pwrite_stream &)>
                    convert);

} // namespace poolir

#endif // POOLIR_TOOLS_TOOLS_H
