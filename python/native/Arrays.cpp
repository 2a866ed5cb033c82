//===- Arrays.cpp - NumPy arrays, and what can pass for one ---------------===//

#include "Arrays.h"
#include "llvm/ADT/SmallVector.h"

#include <nanobind/ndarray.h>

#define NO_IMPORT_ARRAY
#include <numpy/arrayobject.h>

namespace nb = nanobind;

/// Only a versioned export says whether its memory may be written. As in NumPy,
/// any other is read-only.
static bool isExportedWritable(nb::handle value) {
  // The start of DLPack's DLManagedTensorVersioned.
  struct Export {
    uint32_t major, minor;
    void *context, *deleter;
    uint64_t flags;
  };
  constexpr uint64_t kReadOnly = 1;
  try {
    nb::object capsule =
        value.attr("__dlpack__")(nb::arg("max_version") = nb::make_tuple(1, 0));
    const auto *exported = static_cast<const Export *>(
        PyCapsule_GetPointer(capsule.ptr(), "dltensor_versioned"));
    PyErr_Clear();
    return exported && !(exported->flags & kReadOnly);
  } catch (nb::python_error &error) {
    if (!error.matches(PyExc_TypeError) && !error.matches(PyExc_BufferError))
      throw;
    return false;
  }
}

/// NumPy itself imports no bfloat16, so this goes by way of the bits.
static nb::object viewBFloat16(nb::handle value) {
  nb::ndarray<nb::ro, nb::device::cpu> array;
  auto code = static_cast<uint8_t>(nb::dlpack::dtype_code::Bfloat);
  if (!nb::try_cast(value, array, /*convert=*/false) ||
      array.dtype() != nb::dlpack::dtype{code, 16, 1})
    return {};
  llvm::SmallVector<size_t> shape(array.shape_ptr(),
                                  array.shape_ptr() + array.ndim());
  using Bits = nb::ndarray<nb::numpy, uint16_t>;
  nb::object bits = Bits(const_cast<void *>(array.data()), shape.size(),
                         shape.data(), nb::cast(array), array.stride_ptr())
                        .cast();
  if (!isExportedWritable(value))
    PyArray_CLEARFLAGS(reinterpret_cast<PyArrayObject *>(bits.ptr()),
                       NPY_ARRAY_WRITEABLE);
  return bits.attr("view")(nb::module_::import_("ml_dtypes").attr("bfloat16"));
}

static nb::object importDLPack(nb::handle value) {
  try {
    return nb::module_::import_("numpy").attr("from_dlpack")(value);
  } catch (nb::python_error &error) {
    if (nb::object view = viewBFloat16(value))
      return view;
    nb::raise_from(error, PyExc_TypeError,
                   "expected an array that DLPack exports on the CPU, found %S",
                   error.value().ptr());
  }
}

static bool isTrue(const nb::object &value) { return bool(nb::bool_(value)); }

nb::object poolir::viewDLPack(nb::handle value) {
  if (PyArray_Check(value.ptr())) {
    if (!PyArray_CheckExact(value.ptr()) &&
        isTrue(nb::module_::import_("numpy.ma").attr("is_masked")(value)))
      throw nb::type_error("expected an array without masked elements, found "
                           "a masked array; its filled() gives them values");
    return nb::borrow(value);
  }
  if (!nb::hasattr(value, "__dlpack__"))
    return nb::borrow(value);
  // PyTorch exports the memory of such a view without its sign.
  if (nb::hasattr(value, "is_neg") && isTrue(value.attr("is_neg")()))
    throw nb::type_error("expected a tensor that holds its values, found a "
                         "lazily negated one; its resolve_neg() does");
  nb::object view = importDLPack(value);
  // For an export without memory, NumPy allocates some and leaves it unset.
  auto *array = reinterpret_cast<PyArrayObject *>(view.ptr());
  PyObject *base = PyArray_BASE(array);
  if (base && PyArray_Check(base))
    array = reinterpret_cast<PyArrayObject *>(base);
  if (PyArray_CHKFLAGS(array, NPY_ARRAY_OWNDATA) && PyArray_SIZE(array) > 0)
    throw nb::type_error(
        "expected an array that holds its values, found one without memory");
  return view;
}

bool poolir::overlap(nb::handle first, nb::handle second) {
  auto bounds = [](PyArrayObject *array) {
    char *low = PyArray_BYTES(array), *high = low + PyArray_ITEMSIZE(array);
    for (int dim = 0; dim < PyArray_NDIM(array); ++dim) {
      npy_intp reach =
          (PyArray_DIM(array, dim) - 1) * PyArray_STRIDE(array, dim);
      (reach < 0 ? low : high) += reach;
    }
    return std::pair(low, high);
  };
  auto [low, high] = bounds(asArray(first));
  auto [otherLow, otherHigh] = bounds(asArray(second));
  return low < otherHigh && otherLow < high &&
         nb::cast<bool>(nb::module_::import_("numpy").attr("shares_memory")(
             first, second));
}

namespace {
class Fingerprint {
public:
  /// Fails on a value of an unknown type, or one that is nested too deeply.
  bool add(PyObject *value, int depth);
  /// Fails on all but None and a plain NumPy array.
  bool addArray(PyObject *value);

  llvm::SmallVector<char, 1024> bytes;

private:
  void addBytes(const void *data, size_t size) {
    const auto *first = static_cast<const char *>(data);
    bytes.append(first, first + size);
  }
  void addWord(int64_t word) { addBytes(&word, sizeof(word)); }
  bool addItems(PyObject *container, int depth);
};
} // namespace

bool Fingerprint::addArray(PyObject *value) {
  bool isArray = PyArray_CheckExact(value);
  PyArrayObject *array = poolir::asArray(value);
  addWord(isArray
              ? PyArray_TYPE(array) * (NPY_MAXDIMS + 1) + PyArray_NDIM(array)
              : -1);
  return isArray || value == Py_None;
}

bool Fingerprint::addItems(PyObject *container, int depth) {
  bool isKnown = depth < 8;
  if (PyDict_CheckExact(container)) {
    PyObject *key = nullptr, *item = nullptr;
    for (Py_ssize_t at = 0;
         isKnown && PyDict_Next(container, &at, &key, &item);)
      isKnown = add(key, depth + 1) && add(item, depth + 1);
  } else {
    auto *getItem =
        PyList_CheckExact(container) ? PyList_GetItem : PyTuple_GetItem;
    for (Py_ssize_t at = 0; isKnown && at < Py_SIZE(container); ++at)
      isKnown = add(getItem(container, at), depth + 1);
  }
  bytes.push_back(')');
  return isKnown;
}

bool Fingerprint::add(PyObject *value, int depth) {
  auto is = [&](bool matches, char tag) {
    if (matches)
      bytes.push_back(tag);
    return matches;
  };
  if (is(value == Py_None, 'n') || is(value == Py_True, '1') ||
      is(value == Py_False, '0'))
    return true;
  if (is(PyLong_CheckExact(value), 'i')) {
    int overflow = 0;
    addWord(PyLong_AsLongLongAndOverflow(value, &overflow));
    return overflow == 0;
  }
  if (is(PyUnicode_CheckExact(value), 's')) {
    Py_ssize_t size = 0;
    const char *text = PyUnicode_AsUTF8AndSize(value, &size);
    if (!text) {
      PyErr_Clear();
      return false;
    }
    addWord(size);
    addBytes(text, size);
    return true;
  }
  if (is(PyTuple_Check(value) || PyList_CheckExact(value), '(') ||
      is(PyDict_CheckExact(value), '{'))
    return addItems(value, depth);
  if (is(PyFloat_Check(value) || PyArray_IsScalar(value, Floating), 'f')) {
    double real = PyFloat_AsDouble(value);
    addBytes(&real, sizeof(real));
    return true;
  }
  return PyArray_IsScalar(value, Integer) &&
         add(nb::int_(nb::handle(value)).ptr(), depth);
}

nb::bytes poolir::fingerprint(const nb::tuple &arrays, nb::handle arguments) {
  Fingerprint print;
  bool isKnown = print.add(arguments.ptr(), 0);
  for (nb::handle array : arrays)
    isKnown &= print.addArray(array.ptr());
  return nb::bytes(print.bytes.data(), isKnown ? print.bytes.size() : 0);
}
