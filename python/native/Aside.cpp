//===- Aside.cpp - Running Python inside a framework's call ---------------===//

#include "Aside.h"
#include "Bindings.h"
#include "Gil.h"

#include <pthread.h>

namespace nb = nanobind;
using namespace poolir;

/// The lock of poolir/_compile.py. Never released.
static nb::handle compilerLock;

static void *runWithGil(void *step) {
  HeldGil held;
  (*static_cast<llvm::function_ref<void()> *>(step))();
  return nullptr;
}

void poolir::runAside(llvm::function_ref<void()> step) {
  HeldGil held;
  // A finalizer or a signal handler may pool in the middle of a compilation.
  // Another thread would then wait for the lock for ever.
  bool isCompiling = nb::cast<bool>(compilerLock.attr("_is_owned")());
  pthread_t thread{};
  if (isCompiling || pthread_create(&thread, nullptr, runWithGil, &step) != 0)
    return step();
  ReleasedGil released;
  pthread_join(thread, nullptr);
}

nb::object poolir::callPython(nb::handle function, const nb::tuple &arguments) {
  // Python gives up the GIL and takes it again as it runs.
  PyObject *result = nullptr;
  takeGilOrSleep(
      [&] { result = PyObject_CallObject(function.ptr(), arguments.ptr()); });
  if (!result)
    throw nb::python_error();
  return nb::steal(result);
}

static void define(nb::module_ &module) {
  module.def("set_compiler_lock",
             [](nb::object lock) { compilerLock = lock.release(); });
}

static const Bindings bindings(define);
