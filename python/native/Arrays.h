//===- Arrays.h - NumPy arrays, and what can pass for one -------*- C++ -*-===//

#ifndef POOLIR_PYTHON_NATIVE_ARRAYS_H
#define POOLIR_PYTHON_NATIVE_ARRAYS_H

#include <nanobind/nanobind.h>

// NOLINTNEXTLINE(readability-identifier-naming)
struct tagPyArrayObject;

namespace poolir {

inline tagPyArrayObject *asArray(nanobind::handle object) {
  return reinterpret_cast<tagPyArrayObject *>(object.ptr());
}

/// Takes over the result of a function of the C API, or throws its error.
inline nanobind::object checked(PyObject *object) {
  if (!object)
    throw nanobind::python_error();
  return nanobind::steal(object);
}

/// A NumPy view of a DLPack array. Anything else comes back as it is. Throws
/// if the memory does not hold the values, as in a masked array.
nanobind::object viewDLPack(nanobind::handle value);

/// Whether two NumPy arrays have an element in common.
bool overlap(nanobind::handle first, nanobind::handle second);

/// Bytes that are equal only for `arrays` of the same dtypes and ranks, and
/// `arguments` of the same types and values. They are empty if those hold more
/// than plain NumPy arrays and None, or NumPy's scalars and Python's own types.
nanobind::bytes fingerprint(const nanobind::tuple &arrays,
                            nanobind::handle arguments);

} // namespace poolir

#endif // POOLIR_PYTHON_NATIVE_ARRAYS_H
