//===- Kernels.h - Compiling only the poolings of a module ------*- C++ -*-===//

#ifndef POOLIR_COMPILER_KERNELS_H
#define POOLIR_COMPILER_KERNELS_H

#include "ABI/Eligibility.h"
#include "Compiler/Compiler.h"

namespace poolir {

struct KernelOptions {
  /// What the exported names start with.
  llvm::StringRef prefix;
  /// A pooling that needs more than these allow stays with the host.
  HostLimits limits;
  /// Receives the module that calls the kernels, if it is not null.
  llvm::raw_ostream *host = nullptr;
  Observer observer;
};

/// Imports, fuses and outlines the poolings of `source`, and compiles them as
/// kernels. Other ops may be of any dialect. Remarks go to standard error.
llvm::Expected<Program> compileKernels(llvm::MemoryBufferRef source,
                                       const PipelineOptions &options,
                                       const KernelOptions &kernelOptions);

} // namespace poolir

#endif // POOLIR_COMPILER_KERNELS_H
