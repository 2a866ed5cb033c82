//===- Arrays.h - NumPy arrays, and what can pass for one -------*- C++ -*-===//

#ifndef POOLIR_PYTHON_NATIVE_ARRAYS_H
#define POOLIR_PYTHON_NATIVE_ARRAYS_H

#include <nanobind/nanobind.h>

namespace poolir {

/// A NumPy view of a DLPack array. Anything else comes back as it is. Throws
/// if the memory does not hold the values, as in a masked array.
nanobind::object viewDLPack(nanobind::handle value);

/// Bytes that are equal only for the same types, values and array layouts. They
/// are empty if `value` holds more than NumPy arrays, NumPy scalars and
/// Python's plain types.
nanobind::bytes fingerprint(nanobind::handle value);

} // namespace poolir

#endif // POOLIR_PYTHON_NATIVE_ARRAYS_H
