//===- Call.cpp - Calling compiled functions on NumPy arrays --------------===//

#include "Call.h"
#include "Arrays.h"
#include "Gil.h"
#include "mlir/IR/BuiltinTypeInterfaces.h"
#include "llvm/Support/MathExtras.h"

#include <numpy/arrayobject.h>

namespace nb = nanobind;
using namespace poolir;
using mlir::ShapedType;

void poolir::importNumPy() {
  if (PyArray_ImportNumPyAPI() < 0)
    throw nb::python_error();
}

static nb::object toDtype(const Parameter &parameter) {
  nb::object dtype = nb::module_::import_("numpy").attr("dtype");
  if (parameter.element == "bf16")
    return dtype(nb::module_::import_("ml_dtypes").attr("bfloat16"));
  llvm::StringRef name = parameter.element;
  if (name == "index")
    name = "i64";
  if (name == "i1")
    return dtype("bool");
  const char *family = name.front() == 'f'    ? "float"
                       : parameter.isUnsigned ? "uint"
                                              : "int";
  return dtype((family + name.drop_front()).str().c_str());
}

PyFunction::PyFunction(std::shared_ptr<LoadedProgram> program, size_t number)
    : program(std::move(program)), function(this->program->functions[number]) {
  for (const Parameter &parameter : signature().arguments)
    argumentTypes.push_back(toDtype(parameter));
  for (const Parameter &parameter : signature().results)
    resultTypes.push_back(toDtype(parameter));
}

static PyArray_Descr *asDescr(nb::handle dtype) {
  return reinterpret_cast<PyArray_Descr *>(dtype.ptr());
}

static std::string spell(nb::handle object) { return nb::str(object).c_str(); }

namespace {
/// Names an array in messages.
struct Role {
  const char *kind;
  size_t number;

  std::string expected() const {
    return std::string("expected ") + kind + " " + std::to_string(number) + " ";
  }
};

/// The slots of one call, and the arrays that they point into.
class Frame {
public:
  explicit Frame(size_t parameters) : slots(parameters) {}

  void addNumber(const Parameter &parameter, nb::handle dtype, nb::handle value,
                 Role role);
  void addArray(const Parameter &parameter, nb::handle dtype, nb::handle given,
                Role role);
  /// Copies back what was staged.
  void finish() const;

  llvm::SmallVector<int64_t, 32> slots;

private:
  struct Held {
    nb::object given, used;
    bool isWritten;
  };
  size_t next = 0;
  llvm::SmallVector<Held, 4> arrays;
};
} // namespace

/// Integers are signless, so either sign will do.
static bool toInteger(nb::handle value, unsigned bits, int64_t &slot) {
  uint64_t natural = 0;
  if (!nb::try_cast(value, natural))
    return nb::try_cast(value, slot) && llvm::isIntN(bits, slot);
  slot = static_cast<int64_t>(natural);
  return llvm::isUIntN(bits, natural);
}

void Frame::addNumber(const Parameter &parameter, nb::handle dtype,
                      nb::handle value, Role role) {
  int64_t &slot = slots[next++];
  if (PyDataType_ISINTEGER(asDescr(dtype))) {
    if (toInteger(value, CHAR_BIT * PyDataType_ELSIZE(asDescr(dtype)), slot))
      return;
  } else if (double real = 0; nb::try_cast(value, real)) {
    slot = llvm::bit_cast<int64_t>(real);
    return;
  }
  std::string message = role.expected() + "to be a number of type " +
                        parameter.type + ", found " + nb::repr(value).c_str();
  if (PyLong_Check(value.ptr()) || PyArray_IsScalar(value.ptr(), Integer))
    throw nb::value_error(message.c_str());
  throw nb::type_error(message.c_str());
}

/// Here too, either sign will do.
static bool holds(PyArrayObject *array, nb::handle dtype) {
  PyArray_Descr *wanted = asDescr(dtype);
  if (PyDataType_ISINTEGER(wanted) && PyArray_ISINTEGER(array))
    return PyDataType_ELSIZE(wanted) == PyArray_ITEMSIZE(array);
  return PyArray_TYPE(array) == wanted->type_num;
}

static void checkArray(const Parameter &parameter, nb::handle dtype,
                       nb::handle value, Role role) {
  if (!PyArray_Check(value.ptr()))
    throw nb::type_error((role.expected() +
                          "to be a NumPy or DLPack array, found " +
                          spell(value.type()))
                             .c_str());
  PyArrayObject *array = asArray(value);
  if (!holds(array, dtype))
    throw nb::type_error((role.expected() + "to have dtype " + spell(dtype) +
                          ", found " + spell(value.attr("dtype")))
                             .c_str());
  bool fits = static_cast<size_t>(PyArray_NDIM(array)) == parameter.rank;
  for (size_t dim = 0; fits && dim < parameter.rank; ++dim)
    fits = ShapedType::isDynamic(parameter.fields[dim]) ||
           parameter.fields[dim] == PyArray_SHAPE(array)[dim];
  if (!fits) {
    nb::list sizes;
    for (int64_t size :
         llvm::ArrayRef(parameter.fields).take_front(parameter.rank))
      sizes.append(ShapedType::isDynamic(size) ? nb::none() : nb::cast(size));
    throw nb::value_error((role.expected() + "to have shape " +
                           spell(nb::tuple(sizes)) + ", found " +
                           spell(value.attr("shape")))
                              .c_str());
  }
  if (parameter.isWritten && !PyArray_ISWRITEABLE(array))
    throw nb::value_error(
        (role.expected() + "to be writable, found it read-only").c_str());
}

void Frame::addArray(const Parameter &parameter, nb::handle dtype,
                     nb::handle given, Role role) {
  nb::object value = viewDLPack(given);
  checkArray(parameter, dtype, value, role);
  for (const Held &other : arrays)
    if ((parameter.isWritten || other.isWritten) && overlap(value, other.given))
      throw nb::value_error((role.expected() + "to be apart from the other "
                                               "arrays, found an overlap")
                                .c_str());

  PyArrayObject *array = asArray(value);
  nb::object used = value;
  bool isDense = parameter.fields.size() == parameter.rank;
  if (!PyArray_ISBEHAVED_RO(array) ||
      (isDense && !PyArray_IS_C_CONTIGUOUS(array))) {
    used = checked(PyArray_FromArray(
        array, PyArray_DescrNewByteorder(PyArray_DESCR(array), NPY_NATIVE),
        NPY_ARRAY_CARRAY | NPY_ARRAY_ENSURECOPY));
    array = asArray(used);
  }
  arrays.push_back({value, used, parameter.isWritten});

  int64_t &address = slots[next++];
  address = reinterpret_cast<int64_t>(PyArray_DATA(array));
  npy_intp item = PyArray_ITEMSIZE(array);
  for (auto [number, field] : llvm::enumerate(parameter.fields)) {
    size_t rank = parameter.rank;
    int64_t found = number < rank ? PyArray_SHAPE(array)[number]
                    : number < 2 * rank
                        ? PyArray_STRIDES(array)[number - rank] / item
                        : 0;
    if (ShapedType::isDynamic(field))
      slots.push_back(found);
    else if (number == 2 * rank)
      slots[next - 1] -= field * item;
    else if (found != field && PyArray_SHAPE(array)[number - rank] > 1 &&
             PyArray_SIZE(array) > 0)
      throw nb::value_error((role.expected() + "to have the strides of " +
                             parameter.type + ", found byte strides " +
                             spell(value.attr("strides")))
                                .c_str());
  }
}

void Frame::finish() const {
  for (const Held &held : arrays)
    if (held.isWritten && !held.used.is(held.given) &&
        PyArray_CopyInto(asArray(held.given), asArray(held.used)) < 0)
      throw nb::python_error();
}

nb::object PyFunction::call(const nb::args &arguments, nb::handle out) const {
  const std::vector<Parameter> &inputs = signature().arguments;
  const std::vector<Parameter> &outputs = signature().results;
  auto checkCount = [&](const char *what, size_t wanted, size_t found) {
    if (wanted != found)
      throw nb::type_error(("expected " + std::to_string(wanted) + what +
                            signature().name + ", found " +
                            std::to_string(found))
                               .c_str());
  };
  checkCount(" argument(s) for ", inputs.size(), arguments.size());
  bool isTuple = nb::isinstance<nb::tuple>(out);
  if (!out.is_none())
    checkCount(" array(s) in out for ", outputs.size(),
               isTuple ? nb::len(out) : 1);

  Frame frame(inputs.size() + outputs.size());
  for (auto [number, input] : llvm::enumerate(inputs)) {
    Role role{"argument", number};
    if (input.isArray)
      frame.addArray(input, argumentTypes[number], arguments[number], role);
    else
      frame.addNumber(input, argumentTypes[number], arguments[number], role);
  }

  llvm::SmallVector<int64_t, 32> sized;
  size_t nextSize = frame.slots.size();
  if (function.sizes) {
    sized = frame.slots;
    for (const Parameter &output : outputs)
      sized.append(llvm::count_if(output.fields, ShapedType::isDynamic), 0);
    function.sizes(sized.data());
  }
  llvm::SmallVector<nb::object, 2> results;
  for (auto [number, output] : llvm::enumerate(outputs)) {
    llvm::SmallVector<npy_intp, 6> shape;
    for (int64_t size : output.fields)
      shape.push_back(ShapedType::isDynamic(size) ? sized[nextSize++] : size);
    nb::object result = isTuple ? nb::object(out[number]) : nb::borrow(out);
    if (result.is_none())
      result =
          checked(PyArray_Empty(static_cast<int>(shape.size()), shape.data(),
                                asDescr(resultTypes[number].inc_ref()), 0));
    frame.addArray(output, resultTypes[number], result, {"out", number});
    results.push_back(std::move(result));
  }

  int32_t status = 0;
  {
    ReleasedGil released;
    status = function.call(frame.slots.data());
  }
  if (status < 0)
    throw std::bad_alloc();
  if (status != 0) {
    nb::list shapes;
    for (nb::handle argument : arguments)
      shapes.append(nb::getattr(argument, "shape", argument));
    for (const nb::object &result : results)
      shapes.append(result.attr("shape"));
    throw nb::value_error(
        (signature().checks[status - 1] + ", found shapes " + spell(shapes))
            .c_str());
  }
  frame.finish();
  if (results.size() <= 1)
    return results.empty() ? nb::none() : results.front();
  nb::list all;
  for (const nb::object &result : results)
    all.append(result);
  return nb::tuple(all);
}
