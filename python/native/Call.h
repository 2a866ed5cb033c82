//===- Call.h - Calling compiled functions on NumPy arrays ------*- C++ -*-===//

#ifndef POOLIR_PYTHON_NATIVE_CALL_H
#define POOLIR_PYTHON_NATIVE_CALL_H

#include "Compiler/Jit.h"

#include <nanobind/nanobind.h>

namespace poolir {

/// Loads NumPy's C interface. Call it once, before any call.
void importNumPy();

class PyFunction {
public:
  PyFunction(std::shared_ptr<LoadedProgram> program, size_t number);

  /// Checks the arguments, allocates the results that `out` does not hold, and
  /// runs the function without the GIL.
  nanobind::object call(const nanobind::args &arguments,
                        nanobind::handle out) const;

  const Signature &signature() const { return function.signature; }
  /// The entry points, which are valid as long as `owner()` is held.
  const LoadedProgram::Function &entries() const { return function; }
  const std::shared_ptr<LoadedProgram> &owner() const { return program; }

private:
  std::shared_ptr<LoadedProgram> program;
  const LoadedProgram::Function &function;
  std::vector<nanobind::object> argumentTypes, resultTypes;
};

} // namespace poolir

#endif // POOLIR_PYTHON_NATIVE_CALL_H
