//===- Bindings.h - Adding to the module from any file ----------*- C++ -*-===//

#ifndef POOLIR_PYTHON_NATIVE_BINDINGS_H
#define POOLIR_PYTHON_NATIVE_BINDINGS_H

#include <nanobind/nanobind.h>

namespace poolir {

/// A global of this type adds to poolir._core when that is imported:
///
///   static const Bindings bindings([](nanobind::module_ &module) { ... });
///
/// The class `Function` is bound first. The order among files is not defined.
struct Bindings {
  explicit Bindings(void (*define)(nanobind::module_ &module)) noexcept;

  void (*define)(nanobind::module_ &module);
  const Bindings *next;
};

} // namespace poolir

#endif // POOLIR_PYTHON_NATIVE_BINDINGS_H
