//===- Overrides.cpp - Our kernels in PyTorch's dispatcher ----------------===//
//
// They replace the CPU kernels of the pooling ops, below autograd and every
// transform, so PyTorch still does all of those itself. max_pool1d, 2d and 3d
// are replaced higher up as well, where PyTorch would turn them into the ops
// with indices.
//
// adaptive_avg_pool2d and 3d cannot be treated so, because a kernel of the C
// interface would fix their symbolic output sizes. Their global case is taken
// where it arrives, in `mean`.
//
//===----------------------------------------------------------------------===//

#include "../Bindings.h"
#include "../Guarded.h"
#include "Counts.h"
#include "StockOps.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/BuryPointer.h"
#include "llvm/Support/SaveAndRestore.h"

#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

namespace nb = nanobind;
using namespace poolir;
using namespace poolir::libtorch;

namespace {
enum class Role : uint8_t {
  Forward,
  /// Its second argument is the forward op's input.
  Backward,
  /// PyTorch defines it by other ops, so it sees tensors of every kind.
  Composite,
  /// PyTorch turns a global average into it. Other means stay PyTorch's.
  Mean
};

template <typename StockType>
struct Op {
  using Type = StockType;
  const char *name;
  Role role;
};

/// What this thread is in the middle of.
enum class Scope : uint8_t {
  None,
  /// A function of poolir.torch, which runs on our kernels without enable().
  Asked,
  /// A composite op that has been handed back, and counted already.
  HandedBack
};

/// The data of the inputs that were last pooled by a function of poolir.torch.
/// Their backward ops come later, outside of its scope, and are ours too.
struct Claims {
  llvm::DenseSet<const void *> inputs;
};

struct Installed {
  Library cpu{"CPU"}, composite{"CompositeImplicitAutograd"};
};

using T = TensorParameter;
using L = ListParameter;
using B = FlagParameter;
using O = DivisorParameter;
template <typename... Parameters>
using One = Op<StockType<false, Parameters...>>;
template <typename... Parameters>
using Two = Op<StockType<true, Parameters...>>;
} // namespace

constexpr std::tuple kOps{
    One<T, L, L, L, L, B>{"max_pool1d", Role::Composite},
    One<T, L, L, L, L, B>{"max_pool2d", Role::Composite},
    One<T, L, L, L, L, B>{"max_pool3d", Role::Composite},
    Two<T, L, L, L, L, B>{"max_pool2d_with_indices", Role::Forward},
    Two<T, L, L, L, L, B>{"max_pool3d_with_indices", Role::Forward},
    One<T, L, L, L, B, B, O>{"avg_pool2d", Role::Forward},
    One<T, L, L, L, B, B, O>{"avg_pool3d", Role::Forward},
    Two<T, L>{"adaptive_max_pool2d", Role::Forward},
    Two<T, L>{"adaptive_max_pool3d", Role::Forward},
    One<T, L>{"_adaptive_avg_pool2d", Role::Forward},
    One<T, L>{"_adaptive_avg_pool3d", Role::Forward},
    Two<T, L, L, T>{"fractional_max_pool2d", Role::Forward},
    Two<T, L, L, T>{"fractional_max_pool3d", Role::Forward},
    One<T, AxesParameter, B, DtypeParameter>{"mean.dim", Role::Mean},
    One<T, T, L>{"max_unpool2d", Role::Forward},
    One<T, T, L, L, L>{"max_unpool3d", Role::Forward},
    One<T, T, L, L, L, L, B, T>{"max_pool2d_with_indices_backward",
                                Role::Backward},
    One<T, T, L, L, L, L, B, T>{"max_pool3d_with_indices_backward",
                                Role::Backward},
    One<T, T, L, L, L, B, B, O>{"avg_pool2d_backward", Role::Backward},
    One<T, T, L, L, L, B, B, O>{"avg_pool3d_backward", Role::Backward},
    One<T, T, T>{"adaptive_max_pool2d_backward", Role::Backward},
    One<T, T, T>{"adaptive_max_pool3d_backward", Role::Backward},
    One<T, T>{"_adaptive_avg_pool2d_backward", Role::Backward},
    One<T, T>{"_adaptive_avg_pool3d_backward", Role::Backward},
    One<T, T, L, L, T>{"fractional_max_pool2d_backward", Role::Backward},
    One<T, T, L, L, T>{"fractional_max_pool3d_backward", Role::Backward}};
constexpr size_t kNumOps = std::tuple_size_v<decltype(kOps)>;

/// Far more inputs than any model keeps for its backward pass.
constexpr size_t kMaxClaims = 1 << 16;

static void *stockFunctions[kNumOps];
static std::atomic<bool> isEnabled{false};
static thread_local Scope scope = Scope::None;
static thread_local bool isInComposite = false;

/// Whether a function of poolir.torch is behind this call.
static bool settleClaim(Role role, llvm::ArrayRef<Argument> arguments) {
  bool isAsked = scope == Scope::Asked;
  if (role == Role::Composite || role == Role::Mean)
    return isAsked;
  const void *input = arguments[role == Role::Backward].tensor.data();
  Guarded<Claims> claims;
  if (role == Role::Backward)
    return isAsked || claims->inputs.contains(input);
  if (claims->inputs.size() == kMaxClaims)
    claims->inputs.clear();
  if (isAsked)
    claims->inputs.insert(input);
  else
    claims->inputs.erase(input);
  return isAsked;
}

/// Whether a mean has the arguments that PyTorch gives a global average.
static bool isGlobalAverage(llvm::ArrayRef<Argument> arguments) {
  llvm::ArrayRef<int64_t> axes = arguments[1].integers;
  return (axes.equals({-1, -2}) || axes.equals({-1, -2, -3})) &&
         arguments[2].integers[0] && arguments[3].isNone;
}

/// The plan to follow, or null if the call is none of our business.
static std::shared_ptr<const libtorch::Plan> planCall(Role role, Call &call) {
  llvm::ArrayRef<Argument> arguments = call.arguments;
  if (scope == Scope::HandedBack ||
      (role == Role::Mean && !isGlobalAverage(arguments)) ||
      llvm::any_of(arguments, [](const Argument &argument) {
        return argument.tensor && !argument.tensor.isDefined();
      }))
    return nullptr;
  call.isAsked = settleClaim(role, arguments);
  if (!(call.isAsked || isEnabled) ||
      (role == Role::Composite && !arguments[0].tensor.isPlainInference()))
    return nullptr;
  return findPlan(call);
}

/// `callStock` makes the call by PyTorch's own kernel.
static void serve(const char *name, Role role,
                  llvm::ArrayRef<Argument> arguments, uint64_t *stack,
                  llvm::function_ref<void()> callStock) {
  Call call{name, role == Role::Backward, /*isAsked=*/false, arguments};
  std::shared_ptr<const libtorch::Plan> plan = planCall(role, call);
  auto handBack = [&] {
    llvm::SaveAndRestore inner(scope, plan ? Scope::HandedBack : scope);
    llvm::SaveAndRestore composite(isInComposite, role == Role::Composite);
    callStock();
  };
  if (!plan)
    return handBack();

  bool isPrivate = call.isBackward ? scope == Scope::Asked : isInComposite;
  libtorch::Problem problem(*plan, call);
  std::string reason =
      problem.run(isPrivate ? Indices::Private : Indices::Public, stack);
  // A call that PyTorch refuses is counted too.
  llvm::scope_exit counted([&] { count(plan, problem, reason); });
  if (!reason.empty())
    handBack();
}

template <size_t Number>
static void kernel(uint64_t *stack, uint64_t /*inputs*/, uint64_t /*outputs*/) {
  constexpr auto op = std::get<Number>(kOps);
  using Type = typename decltype(op)::Type;
  typename Type::Arguments arguments = Type::take(stack);
  serve(op.name, op.role, arguments, stack,
        [&] { Type::call(stockFunctions[Number], arguments, stack); });
}

template <size_t Number>
static void addKernel(Installed &libraries, llvm::ArrayRef<std::string> ops) {
  constexpr auto op = std::get<Number>(kOps);
  if (!llvm::is_contained(ops, op.name))
    return;
  bool isComposite = op.role == Role::Composite;
  stockFunctions[Number] = find(decltype(op)::Type::symbol(
      isComposite ? "compositeimplicitautograd" : "cpu", op.name));
  (isComposite ? libraries.composite : libraries.cpu)
      .add(op.name, kernel<Number>);
}

/// The kernels stay for good. Taking one out of the dispatcher would free it
/// under any thread that is running it.
template <size_t... Numbers>
static void install(llvm::ArrayRef<std::string> ops,
                    std::index_sequence<Numbers...>) {
  auto libraries = std::make_unique<Installed>();
  (addKernel<Numbers>(*libraries, ops), ...);
  llvm::BuryPointer(std::move(libraries));
}

static void define(nb::module_ &module) {
  module.def("torch_install",
             [](const std::string &library, const std::vector<std::string> &ops,
                bool isTested) {
               load(library, isTested);
               install(ops, std::make_index_sequence<kNumOps>());
             });
  module.def("torch_set_enabled", [](bool value) { isEnabled = value; });
  module.def("torch_call", [](nb::handle function, const nb::args &arguments) {
    llvm::SaveAndRestore inner(scope, Scope::Asked);
    return function(*arguments);
  });
}

static const Bindings bindings(define);
