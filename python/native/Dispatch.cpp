//===- Dispatch.cpp - Pooling NumPy arrays of any size and order ----------===//

#include "Arrays.h"
#include "Bindings.h"
#include "Call.h"
#include "Gil.h"
#include "KernelSet.h"
#include "llvm/Support/FormatVariadic.h"

#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#define NO_IMPORT_ARRAY
#include <numpy/arrayobject.h>

namespace nb = nanobind;
using namespace llvm;
using namespace poolir;

static ArrayRef<int64_t> shapeOf(nb::handle array) {
  return {PyArray_SHAPE(asArray(array)), size_t(PyArray_NDIM(asArray(array)))};
}

static ArrayRef<int64_t> byteStridesOf(nb::handle array) {
  return {PyArray_STRIDES(asArray(array)), shapeOf(array).size()};
}

/// Reads one size for all axes, or one for each. Python takes any spelling but
/// the plain ones, and words the errors.
static Sizes readSizes(const char *name, nb::handle value, size_t count,
                       int64_t low, int64_t high) {
  Sizes sizes;
  auto add = [&](nb::handle item) {
    int64_t &size = sizes.emplace_back();
    return PyLong_CheckExact(item.ptr()) && nb::try_cast(item, size) &&
           low <= size && size <= high;
  };
  bool isTuple = PyTuple_Check(value.ptr()) && nb::len(value) == count;
  if (all_of(seq(count), [&](size_t number) {
        return add(isTuple ? nb::handle(PyTuple_GetItem(value.ptr(),
                                                        Py_ssize_t(number)))
                           : value);
      }))
    return sizes;
  return readSizes(name,
                   nb::module_::import_("poolir._arguments")
                       .attr("integers")(name, value, count, low, high),
                   count, low, high);
}

static nb::object allocate(nb::handle dtype, ArrayRef<int64_t> shape,
                           ArrayRef<unsigned> order) {
  auto *type = reinterpret_cast<PyArray_Descr *>(dtype.inc_ref().ptr());
  Sizes strides = denseStrides(shape, order);
  for (int64_t &stride : strides)
    stride *= PyDataType_ELSIZE(type);
  return checked(PyArray_NewFromDescr(&PyArray_Type, type, int(shape.size()),
                                      shape.data(), strides.data(), nullptr, 0,
                                      nullptr));
}

/// Nothing, if a kernel cannot work on `array` in place.
static std::optional<Sizes> stridesInPlace(nb::handle array,
                                           const Arrangement &arrangement) {
  int64_t bytes = PyArray_ITEMSIZE(asArray(array));
  Sizes strides(byteStridesOf(array));
  for (auto [stride, size] : zip_equal(strides, shapeOf(array))) {
    if (size > 1 && stride % bytes != 0)
      return std::nullopt;
    stride /= bytes;
  }
  if (!PyArray_ISBEHAVED_RO(asArray(array)))
    return std::nullopt;
  return arrangement.mergeStrides(shapeOf(array), strides);
}

static void copyInto(nb::handle to, nb::handle from) {
  if (PyArray_CopyInto(asArray(to), asArray(from)) < 0)
    throw nb::python_error();
}

namespace {
/// A function of poolir's, with all but the arrays and their sizes checked.
/// poolir/_dispatch.py describes the fields.
struct BoundCall {
  struct Array {
    std::string name;
    bool isImage;
  };
  struct Operand {
    /// Its place among the arrays.
    size_t place;
    nb::object dtype;
    bool isWritten;
  };

  nb::object run(const nb::tuple &given, nb::handle outputSize,
                 nb::handle inputShape) const;

  std::shared_ptr<KernelSet> kernels;
  nb::object compile;
  Axes axes;
  Numbering numbering;
  bool unpools;
  std::vector<Array> arrays;
  std::vector<Operand> operands;

private:
  std::pair<Sizes, Sizes> findShapes(const nb::tuple &given,
                                     nb::handle outputSize,
                                     nb::handle inputShape) const;
  void check(const nb::tuple &given, ArrayRef<int64_t> image,
             ArrayRef<int64_t> pooled) const;
  nb::handle findLead(const nb::tuple &given) const;
};
} // namespace

/// The array whose order the results take: the first image, or else the first.
nb::handle BoundCall::findLead(const nb::tuple &given) const {
  for (auto [place, array] : enumerate(arrays))
    if (array.isImage && !given[place].is_none())
      return given[place];
  return given[0];
}

/// Those of the image and of the pooled operands.
std::pair<Sizes, Sizes> BoundCall::findShapes(const nb::tuple &given,
                                              nb::handle outputSize,
                                              nb::handle inputShape) const {
  const Geometry &geometry = kernels->geometry;
  ArrayRef<int64_t> first = shapeOf(given[0]);
  Sizes sizes, image;
  if (unpools || geometry.windows.empty())
    sizes = readSizes("output_size", outputSize, axes.size(), 1, kMaxExtent);
  const char *name = "x";
  if (unpools) {
    name = "output_size";
    image = resized(first, axes, std::exchange(sizes, sizesAt(first, axes)));
  } else if (!inputShape.is_none()) {
    name = "input_shape";
    image = readSizes(name, inputShape, first.size(), 0, int64_t(1) << 62);
  } else {
    image.assign(shapeOf(findLead(given)));
  }
  Sizes pooled = geometry.pooledShape(name, image, axes, sizes);
  return {std::move(image), std::move(pooled)};
}

void BoundCall::check(const nb::tuple &given, ArrayRef<int64_t> image,
                      ArrayRef<int64_t> pooled) const {
  for (auto [place, array] : enumerate(arrays)) {
    ArrayRef<int64_t> expected = array.isImage ? image : pooled;
    if (!given[place].is_none() && shapeOf(given[place]) != expected)
      throw std::invalid_argument(
          formatv("expected {0} to have shape {1}, found {2}", array.name,
                  spellSizes(expected), spellSizes(shapeOf(given[place]))));
  }
  for (const Operand &written : operands) {
    nb::handle out = given[written.place];
    if (!written.isWritten || out.is_none())
      continue;
    if (!PyArray_ISWRITEABLE(asArray(out)))
      throw nb::value_error("expected out to be writable, found it read-only");
    for (const Operand &read : operands)
      if (!read.isWritten && overlap(out, given[read.place]))
        throw std::invalid_argument("expected out to be apart from " +
                                    arrays[read.place].name +
                                    ", found an overlap");
  }
}

nb::object BoundCall::run(const nb::tuple &given, nb::handle outputSize,
                          nb::handle inputShape) const {
  auto [image, pooled] = findShapes(given, outputSize, inputShape);
  check(given, image, pooled);
  nb::handle lead = findLead(given);
  Axes order = memoryOrder(shapeOf(lead), byteStridesOf(lead), axes);
  Arrangement arrangement(image, order, axes, numbering);
  KernelForm form(arrangement, image, pooled);

  // Each operand, and the copy of it that the kernel gets if it must.
  SmallVector<std::pair<nb::object, nb::object>, 3> held;
  SmallVector<KernelOperand, 3> views;
  for (auto [number, operand] : enumerate(operands)) {
    bool isImage = arrays[operand.place].isImage;
    auto &[array, copy] = held.emplace_back(given[operand.place], nb::object());
    if (array.is_none())
      array = allocate(operand.dtype, isImage ? image : pooled, order);
    ArrayRef<int64_t> sizes = isImage ? form.image : form.pooled;
    Sizes dense =
        denseStrides(sizes, to_vector<6>(seq<unsigned>(sizes.size())));
    std::optional<Sizes> strides =
        is_contained(sizes, 0) ? dense : stridesInPlace(array, arrangement);
    if (!strides) {
      copy = allocate(operand.dtype, shapeOf(array), arrangement.order);
      if (!operand.isWritten)
        copyInto(copy, array);
    } else if (*strides != dense) {
      form.strided |= 1 << number;
    }
    views.push_back({PyArray_DATA(asArray(copy ? copy : array)), sizes,
                     strides.value_or(dense)});
  }

  SharedKernel kernel = kernels->kernelFor(form, [&](const KernelForm &open) {
    return nb::cast<const PyFunction &>(compile(*open.toPython())).owner();
  });
  auto slots = slotsFor(kernel, views);
  const LoadedProgram::Function &function = kernel->functions.front();
  int32_t status = 0;
  {
    ReleasedGil released;
    status = function.call(slots.data());
  }
  if (status < 0)
    throw std::bad_alloc();
  if (status > 0)
    throw std::invalid_argument(function.signature.checks[status - 1] +
                                ", found shape " + spellSizes(image));

  SmallVector<nb::object, 2> results;
  for (auto [operand, pair] : zip_equal(operands, held)) {
    if (!operand.isWritten)
      continue;
    if (pair.second)
      copyInto(pair.first, pair.second);
    results.push_back(pair.first);
  }
  return results.size() == 1 ? results[0]
                             : nb::make_tuple(results[0], results[1]);
}

static BoundCall
bindCall(std::shared_ptr<KernelSet> kernels, nb::object compile,
         const std::vector<unsigned> &axes, uint8_t numbering, bool unpools,
         const std::vector<std::tuple<std::string, bool>> &arrays,
         const std::vector<std::tuple<size_t, nb::object, bool>> &operands) {
  BoundCall call{std::move(kernels),
                 std::move(compile),
                 Axes(ArrayRef(axes)),
                 Numbering(numbering),
                 unpools,
                 {},
                 {}};
  for (const auto &[name, isImage] : arrays)
    call.arrays.push_back({name, isImage});
  for (const auto &[place, dtype, isWritten] : operands)
    call.operands.push_back({place, dtype, isWritten});
  return call;
}

static void define(nb::module_ &module) {
  nb::class_<BoundCall>(module, "BoundCall")
      .def("run", &BoundCall::run, nb::arg(), nb::arg().none(),
           nb::arg().none());
  module.def("bind_call", bindCall);
}

static const Bindings bindings(define);
