//===- Plans.cpp - What to do with a call from PyTorch --------------------===//

#include "Plans.h"
#include "../Bindings.h"
#include "../Call.h"
#include "../Gil.h"
#include "../Guarded.h"
#include "Threads.h"
#include "mlir/IR/BuiltinTypeInterfaces.h"
#include "llvm/ADT/StringMap.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>
#include <sys/mman.h>

namespace nb = nanobind;
using namespace poolir;
using namespace poolir::libtorch;

/// From here on a new tensor asks for huge pages, as NumPy's arrays do.
/// Otherwise its page faults can take several times as long as the kernel.
constexpr int64_t kHugePagesFromBytes = 4 << 20;

static void askForHugePages(const void *data, int64_t bytes) {
  auto start = llvm::bit_cast<uintptr_t>(data);
  uintptr_t aligned = llvm::alignTo(start, getpagesize());
  madvise(llvm::bit_cast<void *>(aligned), start + bytes - aligned,
          MADV_HUGEPAGE);
}

bool Plan::run(llvm::ArrayRef<Argument> arguments, uint64_t *stack) const {
  llvm::SmallVector<Tensor, 3> allocated(operands.size());
  llvm::SmallVector<int64_t, 24> slots;
  for (auto [operand, tensor] : llvm::zip_equal(operands, allocated)) {
    const Tensor *source =
        operand.source ? &arguments[*operand.source].tensor : nullptr;
    if (operand.isNew) {
      tensor = Tensor::allocate(operand.dtype, operand.sizes, operand.strides);
      if (tensor && operand.bytes >= kHugePagesFromBytes)
        askForHugePages(tensor.data(), operand.bytes);
      if (!tensor || (source && !tensor.copyFrom(*source)))
        return false;
      source = &tensor;
    }
    const void *data = source ? source->data() : nullptr;
    if (!data)
      return false;
    slots.push_back(llvm::bit_cast<int64_t>(data));
  }
  llvm::append_range(slots, openSizes);
  if (callOnThreads(entry, slots.data()) != 0)
    return false;
  for (auto [operand, tensor] : llvm::zip_equal(operands, allocated))
    if (!operand.source)
      *stack++ = tensor.releaseToStack();
  return true;
}

namespace {
struct Table {
  llvm::StringMap<std::shared_ptr<Plan>> byProblem;
  std::vector<std::shared_ptr<Plan>> inOrder;
};
} // namespace

static nb::handle planner;

template <typename Value>
static Value field(nb::handle object, const char *name) {
  return nb::cast<Value>(object.attr(name));
}

static std::shared_ptr<Plan> readPlan(const char *op, nb::handle given) {
  using Integers = std::vector<int64_t>;
  auto plan = std::make_shared<Plan>();
  plan->op = op;
  plan->problem = field<std::string>(given, "problem");
  plan->reason = field<std::string>(given, "reason");
  if (!plan->reason.empty())
    return plan;
  const auto &kernel = field<const PyFunction &>(given, "kernel");
  plan->program = kernel.owner();
  plan->entry = kernel.entries().call;
  for (auto [number, parameter] :
       llvm::enumerate(kernel.signature().arguments)) {
    nb::object operand = given.attr("operands")[number];
    plan->operands.push_back(
        {field<std::optional<size_t>>(operand, "source"),
         field<bool>(operand, "is_new"), field<int32_t>(operand, "dtype"),
         field<Integers>(operand, "sizes"), field<Integers>(operand, "strides"),
         field<int64_t>(operand, "bytes")});
    for (auto [declared, size] :
         llvm::zip_equal(parameter.fields, field<Integers>(operand, "shape")))
      if (mlir::ShapedType::isDynamic(declared))
        plan->openSizes.push_back(size);
  }
  return plan;
}

static std::shared_ptr<Plan> askPython(const char *op, bool isAsked,
                                       llvm::ArrayRef<Argument> arguments) {
  if (!Py_IsInitialized())
    return nullptr;
  HeldGil held;
  try {
    nb::list described;
    for (const auto &[tensor, integers, isNone] : arguments)
      described.append(tensor ? nb::make_tuple(tensor.dtype(),
                                               tensor.sizes().vec(),
                                               tensor.strides().vec())
                              : nb::cast(llvm::ArrayRef(integers).vec()));
    // Python gives up the GIL and takes it again as it runs.
    nb::tuple request = nb::make_tuple(op, isAsked, described);
    PyObject *plan = nullptr;
    takeGilOrSleep(
        [&] { plan = PyObject_CallObject(planner.ptr(), request.ptr()); });
    if (!plan)
      throw nb::python_error();
    return readPlan(op, nb::steal(plan));
  } catch (nb::python_error &error) {
    // A Python exception cannot pass through PyTorch's dispatcher. An interrupt
    // is raised again once the call has returned.
    if (error.matches(PyExc_KeyboardInterrupt))
      PyErr_SetInterrupt();
    else
      error.discard_as_unraisable(planner);
    return nullptr;
  }
}

std::shared_ptr<Plan> libtorch::findPlan(const char *op, bool isAsked,
                                         llvm::ArrayRef<Argument> arguments) {
  llvm::SmallVector<int64_t, 64> words{llvm::bit_cast<int64_t>(op), isAsked};
  auto add = [&](llvm::ArrayRef<int64_t> list) {
    words.push_back(static_cast<int64_t>(list.size()));
    llvm::append_range(words, list);
  };
  for (const auto &[tensor, integers, isNone] : arguments) {
    if (!tensor) {
      add(integers);
      continue;
    }
    words.push_back(tensor.dtype());
    add(tensor.sizes());
    add(tensor.strides());
  }
  llvm::StringRef key(reinterpret_cast<const char *>(words.data()),
                      words.size_in_bytes());
  if (std::shared_ptr<Plan> known = Guarded<Table>()->byProblem.lookup(key))
    return known;

  std::shared_ptr<Plan> plan = askPython(op, isAsked, arguments);
  if (!plan)
    return nullptr;
  Guarded<Table> table;
  auto [entry, isNew] = table->byProblem.try_emplace(key, plan);
  if (isNew)
    table->inOrder.push_back(plan);
  return entry->second;
}

static nb::list takeCounts(bool forget) {
  std::vector<std::shared_ptr<Plan>> plans;
  {
    Guarded<Table> table;
    plans = table->inOrder;
    if (forget) {
      table->byProblem.clear();
      table->inOrder.clear();
    }
  }
  nb::list counts;
  for (const std::shared_ptr<Plan> &plan : plans)
    counts.append(nb::make_tuple(plan->op, plan->problem, plan->reason,
                                 plan->calls.exchange(0),
                                 plan->failures.exchange(0)));
  return counts;
}

static void define(nb::module_ &module) {
  module.def("torch_set_planner",
             [](nb::object function) { planner = function.release(); });
  module.def("torch_take_counts", takeCounts);
}

static const Bindings bindings(define);
