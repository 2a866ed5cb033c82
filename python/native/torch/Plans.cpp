//===- Plans.cpp - What to do with a call from PyTorch --------------------===//

#include "Plans.h"
#include "../Aside.h"
#include "../Bindings.h"
#include "../Call.h"
#include "../Guarded.h"
#include "Seals.h"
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

Outcome Plan::run(llvm::ArrayRef<Argument> arguments, Indices indices,
                  uint64_t *stack) const {
  // PyTorch's kernels notice a freed storage, but would read past a shrunk one,
  // and crash in copying a strided view of a freed one.
  for (const Operand &operand : operands)
    if (const Tensor *input =
            operand.source ? &arguments[*operand.source].tensor : nullptr)
      if (!input->hasMemory() &&
          (!input->isFreed() || (operand.isNew && input->data())))
        input->checkBounds();
  for (const Argument &argument : arguments) {
    if (argument.tensor && !argument.tensor.hasMemory())
      return Outcome::NoMemory;
    if (argument.tensor && argument.tensor.hasNames())
      return Outcome::Named;
  }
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
        return Outcome::NoMemory;
      source = &tensor;
    }
    slots.push_back(llvm::bit_cast<int64_t>(source->data()));
  }
  std::optional<size_t> given = indexCheck ? operands[1].source : std::nullopt;
  if (given && indices == Indices::Public &&
      (operands[1].isNew || !isSealed(arguments[*given].tensor, *indexCheck)) &&
      !indexCheck->passes(llvm::bit_cast<const int64_t *>(slots[1])))
    return Outcome::StrayIndex;
  llvm::append_range(slots, openSizes);
  if (callOnThreads(entry, slots.data()) != 0)
    return Outcome::NoMemory;
  // Not every library can take a copy-on-write tensor, so users get none.
  if (indexCheck && !given && indices == Indices::Private)
    seal(allocated.back(), indexCheck);
  for (auto [operand, tensor] : llvm::zip_equal(operands, allocated))
    if (!operand.source)
      *stack++ = tensor.releaseToStack();
  return Outcome::AsPlanned;
}

namespace {
struct Table {
  llvm::StringMap<std::shared_ptr<Plan>> byProblem;
  std::vector<std::shared_ptr<Plan>> inOrder;
};
} // namespace

using Integers = std::vector<int64_t>;

static nb::handle planner;

template <typename Value>
static Value field(nb::handle object, const char *name) {
  return nb::cast<Value>(object.attr(name));
}

static IndexCheck readIndexCheck(nb::handle given) {
  IndexCheck check{
      field<int64_t>(given, "planes"), field<int64_t>(given, "channels"), {}};
  for (const auto &axis : field<std::vector<Integers>>(given, "axes"))
    check.axes.push_back(
        {axis[0], axis[1], axis[2], axis[3], axis[4], axis[5]});
  return check;
}

static std::shared_ptr<Plan> readPlan(const char *op, nb::handle given) {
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
  if (nb::object check = given.attr("index_check"); !check.is_none())
    plan->indexCheck = std::make_shared<IndexCheck>(readIndexCheck(check));
  return plan;
}

static std::shared_ptr<Plan> askPython(const char *op, bool isAsked,
                                       llvm::ArrayRef<Argument> arguments) {
  try {
    nb::list described;
    for (const auto &[tensor, integers, isNone] : arguments)
      described.append(tensor ? nb::make_tuple(tensor.dtype(),
                                               tensor.sizes().vec(),
                                               tensor.strides().vec())
                              : nb::cast(llvm::ArrayRef(integers).vec()));
    return readPlan(
        op, callPython(planner, nb::make_tuple(op, isAsked, described)));
  } catch (nb::python_error &error) {
    // A fault in the planner must not fail a call that PyTorch can make.
    error.discard_as_unraisable(planner);
  } catch (const std::exception &error) {
    PyErr_SetString(PyExc_RuntimeError, error.what());
    PyErr_WriteUnraisable(planner.ptr());
  }
  return nullptr;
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

  std::shared_ptr<Plan> plan;
  if (Py_IsInitialized())
    runAside([&] { plan = askPython(op, isAsked, arguments); });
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
  for (const std::shared_ptr<Plan> &plan : plans) {
    // In the order of `Outcome`.
    const char *reasons[] = {plan->reason.c_str(), "no memory", "named",
                             "an index is outside its window"};
    for (auto [reason, count] : llvm::zip_equal(reasons, plan->calls))
      if (int64_t calls = count.exchange(0))
        counts.append(nb::make_tuple(plan->op, plan->problem, reason, calls));
  }
  return counts;
}

static void define(nb::module_ &module) {
  module.def("torch_set_planner",
             [](nb::object function) { planner = function.release(); });
  module.def("torch_take_counts", takeCounts);
}

static const Bindings bindings(define);
