//===- Plans.cpp - What to do with a call from PyTorch --------------------===//

#include "Plans.h"
#include "../Aside.h"
#include "../Bindings.h"
#include "../Call.h"
#include "../Guarded.h"
#include "llvm/ADT/StringMap.h"

#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

namespace nb = nanobind;
using namespace poolir;
using namespace poolir::libtorch;

/// When there are this many plans, all are forgotten.
constexpr size_t kMaxPlans = 1024;

using Table = llvm::StringMap<std::shared_ptr<const libtorch::Plan>>;

static nb::handle planner;

llvm::ArrayRef<int64_t> Call::outputSize() const {
  bool isAdaptive = arguments.size() == 2 && !isBackward;
  return isAdaptive ? arguments[1].integers : llvm::ArrayRef<int64_t>();
}

/// The lists and numbers of a call that its plan depends on.
static auto attributesOf(const Call &call) {
  return llvm::make_filter_range(
      call.arguments.drop_back(call.outputSize().empty() ? 0 : 1),
      [](const Argument &argument) { return !argument.tensor; });
}

/// Gives Python's plan for `call` to `use`. A fault there must not fail a call
/// that PyTorch can make.
static void askPython(const Call &call,
                      llvm::function_ref<void(nb::handle)> use) {
  if (!Py_IsInitialized())
    return;
  runAside([&] {
    try {
      nb::list attributes;
      for (const Argument &argument : attributesOf(call))
        attributes.append(llvm::ArrayRef(argument.integers).vec());
      use(callPython(planner,
                     nb::make_tuple(call.op, call.isAsked, call.input().dtype(),
                                    attributes)));
    } catch (nb::python_error &error) {
      error.discard_as_unraisable(planner);
    } catch (const std::exception &error) {
      PyErr_SetString(PyExc_RuntimeError, error.what());
      PyErr_WriteUnraisable(planner.ptr());
    }
  });
}

SharedKernel libtorch::Plan::compile(const Call &call,
                                     const KernelForm &form) const {
  SharedKernel kernel;
  askPython(call, [&](nb::handle given) {
    nb::object function = callPython(given.attr("compile"), form.toPython());
    if (!function.is_none())
      kernel = nb::cast<const PyFunction &>(function).owner();
  });
  return kernel;
}

static std::shared_ptr<libtorch::Plan> readPlan(const char *op,
                                                nb::handle given) {
  auto plan = std::make_shared<libtorch::Plan>();
  auto read = [&](const char *name, auto &field) {
    field = nb::cast<std::decay_t<decltype(field)>>(given.attr(name));
  };
  plan->op = op;
  read("dtype", plan->dtype);
  read("attributes", plan->attributes);
  read("reason", plan->reason);
  read("rank", plan->rank);
  read("keeps_channels_last", plan->keepsChannelsLast);
  if (!plan->reason.empty())
    return plan;
  read("kernels", plan->kernels);
  read("least_work", plan->leastWork);
  read("has_indices", plan->hasIndices);
  read("is_mean", plan->isMean);
  read("needs_whole_window", plan->needsWholeWindow);
  return plan;
}

std::shared_ptr<const libtorch::Plan> libtorch::findPlan(const Call &call) {
  llvm::SmallVector<int64_t, 32> words{llvm::bit_cast<int64_t>(call.op),
                                       call.isAsked, call.input().dtype()};
  for (const Argument &argument : attributesOf(call)) {
    words.push_back(static_cast<int64_t>(argument.integers.size()));
    words.append(argument.integers);
  }
  llvm::StringRef key(reinterpret_cast<const char *>(words.data()),
                      words.size_in_bytes());
  if (std::shared_ptr<const libtorch::Plan> known =
          Guarded<Table>()->lookup(key))
    return known;

  std::shared_ptr<const libtorch::Plan> plan;
  askPython(call, [&](nb::handle given) { plan = readPlan(call.op, given); });
  if (!plan)
    return nullptr;
  Guarded<Table> table;
  if (table->size() >= kMaxPlans)
    table->clear();
  return table->try_emplace(key, plan).first->second;
}

static void define(nb::module_ &module) {
  module.def("torch_set_planner", [](nb::object function) {
    planner = function.release();
    Guarded<Table>()->clear();
  });
}

static const Bindings bindings(define);
