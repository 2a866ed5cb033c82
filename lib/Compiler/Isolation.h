//===- Isolation.h - Keeping the caller safe from LLVM ----------*- C++ -*-===//

#ifndef POOLIR_COMPILER_ISOLATION_H
#define POOLIR_COMPILER_ISOLATION_H

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/Error.h"

namespace poolir {

/// Runs `job` on a large stack, whatever the caller's is, and waits for it. An
/// error that LLVM would end the process with is returned. The job is then
/// abandoned without destructors, so it must own all that LLVM works on.
llvm::Error runIsolated(llvm::function_ref<llvm::Error()> job);

/// The same, for a job that gives a value.
template <typename T>
llvm::Expected<T> runIsolated(llvm::function_ref<llvm::Expected<T>()> job) {
  T value;
  if (llvm::Error error = runIsolated([&] { return job().moveInto(value); }))
    return error;
  return value;
}

} // namespace poolir

#endif // POOLIR_COMPILER_ISOLATION_H
