//===- Handler.cpp - Running kernels as XLA's custom calls ----------------===//
//
// A custom call carries the text of its kernel as its one attribute, and no
// address or number that belongs to a process. When XLA compiles or loads an
// executable, `instantiate` has Python compile that text, and leaves the kernel
// with the executable. `execute` then runs it without Python.
//
//===----------------------------------------------------------------------===//

#include "../Aside.h"
#include "../Bindings.h"
#include "../Call.h"
#include "../Guarded.h"
#include "Ffi.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/Twine.h"

#include <atomic>
#include <chrono>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

namespace nb = nanobind;
using namespace poolir;
using namespace poolir::xla;

namespace {
/// A function of dense, static memrefs: XLA's arguments, then its results.
struct Kernel {
  std::shared_ptr<LoadedProgram> owner;
  const LoadedProgram::Function &function;
  std::shared_ptr<std::atomic<int64_t>> nanoseconds;
};

/// The time of each kernel's calls since the last report, by its text.
using Times = llvm::StringMap<std::shared_ptr<std::atomic<int64_t>>>;
} // namespace

/// The Python function from a kernel's text to its `Function`. Never released.
static nb::handle loadKernel;
/// XLA's number for the type `Kernel`, or 0 until it has given one.
static int64_t kernelType = 0;

static Error *fail(const CallFrame &frame, ErrorCode code,
                   const llvm::Twine &message) {
  std::string text = ("poolir: " + message).str();
  ErrorRequest request{{sizeof request}, text.c_str(), code};
  return frame.api->createError(&request);
}

static Error *registerKernelType(const Api &api) {
  static constexpr char name[] = "poolir_kernel";
  static const TypeInfo info{{sizeof info}, [](void *kernel) {
                               delete static_cast<Kernel *>(kernel);
                             }};
  TypeRequest request{
      {sizeof request}, {name, sizeof name - 1}, &kernelType, &info};
  return api.registerType(&request);
}

/// Where to describe the handler, if that is all that XLA calls it for.
static Metadata *answerMetadataQuery(const CallFrame &frame) {
  Extension *extension = frame.head.extensions;
  if (!extension || extension->type != ExtensionType::Metadata)
    return nullptr;
  Metadata *metadata =
      reinterpret_cast<MetadataExtension *>(extension)->metadata;
  metadata->version = {{sizeof(Version)}, kMajorVersion, kMinorVersion};
  metadata->traits = 0;
  metadata->stateType = 0;
  return metadata;
}

static Error *instantiate(const CallFrame *frame) {
  if (Metadata *metadata = answerMetadataQuery(*frame)) {
    Error *error = kernelType ? nullptr : registerKernelType(*frame->api);
    metadata->stateType = kernelType;
    return error;
  }
  const Attributes &attributes = frame->attributes;
  if (attributes.count != 1 || attributes.types[0] != AttributeType::String)
    return fail(*frame, ErrorCode::InvalidArgument,
                "expected a kernel's text as the call's only attribute");
  const auto &text = *static_cast<const Text *>(attributes.items[0]);

  StateRequest request{
      {sizeof request}, frame->context, Stage::Instantiate, &kernelType, {}};
  std::string failure;
  runAside([&] {
    try {
      nb::object loaded =
          callPython(loadKernel, nb::make_tuple(nb::str(text.data, text.size)));
      const auto &function = nb::cast<const PyFunction &>(loaded);
      Guarded<Times> times;
      // Executables that are gone leave nothing but their time behind.
      for (auto &each : llvm::make_early_inc_range(*times))
        if (each.second.use_count() == 1 && *each.second == 0)
          times->erase(each.first());
      auto time = times->try_emplace({text.data, text.size},
                                     std::make_shared<std::atomic<int64_t>>(0));
      request.state =
          new Kernel{function.owner(), function.entries(), time.first->second};
    } catch (const std::exception &error) {
      failure = error.what();
    }
  });
  if (!request.state)
    return fail(*frame, ErrorCode::Internal, failure);
  return frame->api->setState(&request);
}

/// A kernel sees the same elements under another shape, with the axes that no
/// window crosses merged.
static bool fits(const Buffer &buffer, const Parameter &parameter) {
  return llvm::product_of(llvm::ArrayRef(buffer.sizes, buffer.rank)) ==
         llvm::product_of(parameter.fields);
}

static Error *execute(const CallFrame *frame) {
  if (answerMetadataQuery(*frame))
    return nullptr;
  StateRequest request{
      {sizeof request}, frame->context, Stage::Instantiate, &kernelType, {}};
  if (Error *error = frame->api->getState(&request))
    return error;
  const Kernel &kernel = *static_cast<Kernel *>(request.state);
  const auto &function = kernel.function;

  llvm::SmallVector<const Buffer *> buffers;
  for (const Buffers *list : {&frame->arguments, &frame->results})
    buffers.append(list->items, list->items + list->count);
  if (!llvm::equal(buffers, function.signature.arguments,
                   [](const Buffer *buffer, const Parameter &parameter) {
                     return fits(*buffer, parameter);
                   }))
    return fail(*frame, ErrorCode::InvalidArgument,
                "expected buffers of the sizes that the kernel was made for");

  llvm::SmallVector<int64_t> slots;
  for (const Buffer *buffer : buffers)
    slots.push_back(reinterpret_cast<int64_t>(buffer->data));
  auto start = std::chrono::steady_clock::now();
  int32_t status = function.call(slots.data());
  *kernel.nanoseconds +=
      std::chrono::nanoseconds(std::chrono::steady_clock::now() - start)
          .count();
  if (status < 0)
    return fail(*frame, ErrorCode::ResourceExhausted,
                "out of memory for a kernel's temporary buffer");
  if (status > 0)
    return fail(*frame, ErrorCode::InvalidArgument,
                function.signature.checks[status - 1]);
  return nullptr;
}

/// Returns the handler of each stage, in the form that JAX registers.
static nb::dict getHandlers(nb::callable load) {
  loadKernel = load.release();
  nb::dict stages;
  stages["instantiate"] = nb::capsule(reinterpret_cast<void *>(instantiate));
  stages["execute"] = nb::capsule(reinterpret_cast<void *>(execute));
  return stages;
}

static std::vector<std::pair<std::string, double>> takeTimes() {
  std::vector<std::pair<std::string, double>> seconds;
  Guarded<Times> times;
  for (auto &each : *times)
    if (int64_t time = each.second->exchange(0))
      seconds.emplace_back(each.first(), double(time) * 1e-9);
  return seconds;
}

static void addFunctions(nb::module_ &module) {
  module.def("xla_handlers", getHandlers);
  module.def("xla_take_times", takeTimes);
}

static const Bindings bindings(addFunctions);
