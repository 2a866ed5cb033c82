//===- Gil.h - Running without the interpreter's lock -----------*- C++ -*-===//

#ifndef POOLIR_PYTHON_NATIVE_GIL_H
#define POOLIR_PYTHON_NATIVE_GIL_H

#include "llvm/ADT/ScopeExit.h"

#include <Python.h>
#include <unistd.h>

namespace poolir {

/// Releases the GIL for a scope. Use it in place of `gil_scoped_release`.
///
/// Before 3.14, Python ends a daemon thread that wants the GIL back during
/// shutdown by unwinding its stack, which aborts the process at the first C++
/// destructor. Such a thread sleeps here instead, until the process ends.
class ReleasedGil {
public:
  ReleasedGil() : state(PyEval_SaveThread()) {}
  ReleasedGil(const ReleasedGil &) = delete;
  ReleasedGil &operator=(const ReleasedGil &) = delete;

  ~ReleasedGil() noexcept(false) {
    llvm::scope_exit sleepIfUnwound([] {
      for (;;)
        pause();
    });
    PyEval_RestoreThread(state);
    sleepIfUnwound.release();
  }

private:
  PyThreadState *state;
};

} // namespace poolir

#endif // POOLIR_PYTHON_NATIVE_GIL_H
