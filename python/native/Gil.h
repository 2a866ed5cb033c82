//===- Gil.h - Running without the interpreter's lock -----------*- C++ -*-===//

#ifndef POOLIR_PYTHON_NATIVE_GIL_H
#define POOLIR_PYTHON_NATIVE_GIL_H

#include "llvm/ADT/ScopeExit.h"

#include <Python.h>
#include <unistd.h>

namespace poolir {

/// Calls `take`, which takes the GIL.
///
/// Before 3.14, Python ends a daemon thread that wants the GIL during shutdown
/// by unwinding its stack, which aborts the process at the first C++
/// destructor. Such a thread sleeps here instead, until the process ends.
template <typename Take>
void takeGilOrSleep(Take take) {
  llvm::scope_exit sleepIfUnwound([] {
    for (;;)
      pause();
  });
  take();
  sleepIfUnwound.release();
}

/// Releases the GIL for a scope. Use it in place of `gil_scoped_release`.
class ReleasedGil {
public:
  ReleasedGil() : state(PyEval_SaveThread()) {}
  ReleasedGil(const ReleasedGil &) = delete;
  ReleasedGil &operator=(const ReleasedGil &) = delete;
  ~ReleasedGil() noexcept(false) {
    takeGilOrSleep([&] { PyEval_RestoreThread(state); });
  }

private:
  PyThreadState *state;
};

/// Holds the GIL for a scope, on any thread.
class HeldGil {
public:
  HeldGil() {
    takeGilOrSleep([&] { state = PyGILState_Ensure(); });
  }
  HeldGil(const HeldGil &) = delete;
  HeldGil &operator=(const HeldGil &) = delete;
  ~HeldGil() { PyGILState_Release(state); }

private:
  PyGILState_STATE state{};
};

} // namespace poolir

#endif // POOLIR_PYTHON_NATIVE_GIL_H
