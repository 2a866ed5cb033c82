//===- Module.cpp - The extension module poolir._core ---------------------===//

#include "Arrays.h"
#include "Bindings.h"
#include "Call.h"
#include "Gil.h"
#include "Schedule/Host.h"
#include "Tools/Tools.h"
#include "poolir/Dialect/Pool/IR/PoolSpec.h"
#include "poolir/Geometry/Window.h"
#include "poolir/Runtime/poolrt.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/TargetParser/Host.h"

#include <mutex>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

namespace nb = nanobind;
using namespace nb::literals;
using namespace poolir;

static const Bindings *firstBindings = nullptr;

Bindings::Bindings(void (*define)(nb::module_ &)) noexcept
    : define(define), next(std::exchange(firstBindings, this)) {}

/// Held while compiling, and for good once Python has shut down. The process
/// thus never destroys LLVM's globals under a daemon thread that uses them.
static std::mutex compiling;

/// Runs `step` of the compiler without the GIL, and raises its error.
template <typename Step>
static auto runCompiler(Step step) {
  auto result = [&] {
    ReleasedGil released;
    std::scoped_lock lock(compiling);
    return step();
  }();
  if (!result)
    throw nb::value_error(llvm::toString(result.takeError()).c_str());
  return std::move(*result);
}

static nb::bytes compileImage(const std::string &text,
                              const std::string &target,
                              const std::string &more) {
  std::string image = runCompiler([&]() -> llvm::Expected<std::string> {
    PipelineOptions options;
    options.target = target;
    options.threads = Switch::On;
    if (llvm::Error error = parseOptions(more, options))
      return error;
    return LoadedProgram::compileToImage(text, options);
  });
  return nb::bytes(image.data(), image.size());
}

static nb::dict loadImage(const nb::bytes &image) {
  llvm::StringRef bytes(image.c_str(), image.size());
  auto program = runCompiler([&] { return LoadedProgram::fromImage(bytes); });
  nb::dict functions;
  for (auto [number, function] : llvm::enumerate(program->functions))
    functions[function.signature.name.c_str()] = PyFunction(program, number);
  return functions;
}

/// What decides the generated code, besides this module and the request.
static std::vector<std::string> describeHost() {
  std::vector<std::string> facts{LLVM_VERSION_STRING,
                                 llvm::sys::getProcessTriple(),
                                 llvm::sys::getHostCPUName().str()};
  for (const auto &feature : poolir::hostFeatures())
    if (feature.second)
      facts.push_back(feature.first().str());
  llvm::sort(facts);
  return facts;
}

template <int (*Main)(int, char **)>
static int runTool(std::vector<std::string> arguments) {
  std::vector<char *> pointers;
  pointers.reserve(arguments.size() + 1);
  for (std::string &argument : arguments)
    pointers.push_back(argument.data());
  pointers.push_back(nullptr);
  return Main(static_cast<int>(arguments.size()), pointers.data());
}

NB_MODULE(_core, module) {
  importNumPy();
  Py_AtExit([] { compiling.lock(); });
  // The frames of a daemon thread keep their objects past the shutdown.
  nb::set_leak_warnings(false);
  module.attr("VERSION") = getVersion();
  module.attr("MAX_PARAMETER") = kMaxWindowParameter;
  module.attr("MAX_EXTENT") = kMaxExtent;
  module.attr("MAX_THREADS") = static_cast<int>(POOLRT_MAX_THREADS);
  nb::class_<PyFunction>(module, "Function", "A compiled function.")
      .def("__call__", &PyFunction::call, "arguments"_a,
           "out"_a.none() = nb::none());
  module.def("compile_image", compileImage);
  module.def("load_image", loadImage);
  module.def("describe_host", describeHost);
  module.def("view_dlpack", viewDLPack, "value"_a.none());
  module.def("fingerprint", fingerprint);
  module.def("set_num_threads", poolrt_set_num_threads);
  module.def("get_num_threads", poolrt_get_num_threads);
  module.def("opt_main", runTool<optMain>);
  module.def("compile_main", runTool<compileMain>);
  for (const Bindings *each = firstBindings; each; each = each->next)
    each->define(module);
}
