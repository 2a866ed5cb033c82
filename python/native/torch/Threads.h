//===- Threads.h - Running kernels on PyTorch's threads ---------*- C++ -*-===//

#ifndef POOLIR_PYTHON_NATIVE_TORCH_THREADS_H
#define POOLIR_PYTHON_NATIVE_TORCH_THREADS_H

#include "Compiler/Jit.h"

namespace poolir::libtorch {

/// Calls `entry` with its parallel loops on PyTorch's threads, which would
/// otherwise spin idly on the cores that the runtime's own pool needs.
int32_t callOnThreads(LoadedProgram::Entry entry, int64_t *slots);

} // namespace poolir::libtorch

#endif // POOLIR_PYTHON_NATIVE_TORCH_THREADS_H
