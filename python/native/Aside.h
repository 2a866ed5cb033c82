//===- Aside.h - Running Python inside a framework's call -------*- C++ -*-===//
//
// Python runs signal handlers in the middle of any Python code on the main
// thread. Inside a call from PyTorch or XLA, a handler's exception could not
// get out, or would be taken for an error of ours. So our Python code runs on
// a thread of its own there, and the handler runs once the framework returns,
// as it does without poolir.
//
//===----------------------------------------------------------------------===//

#ifndef POOLIR_PYTHON_NATIVE_ASIDE_H
#define POOLIR_PYTHON_NATIVE_ASIDE_H

#include "llvm/ADT/STLFunctionalExtras.h"

#include <nanobind/nanobind.h>

namespace poolir {

/// Runs `step` with the GIL on another thread, and waits for it. `step` must
/// not throw. The caller may hold the GIL or not.
void runAside(llvm::function_ref<void()> step);

/// Calls a Python function in a way that is safe while Python shuts down.
nanobind::object callPython(nanobind::handle function,
                            const nanobind::tuple &arguments);

} // namespace poolir

#endif // POOLIR_PYTHON_NATIVE_ASIDE_H
