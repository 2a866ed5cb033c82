//===- Jit.cpp - Running compiled code in this process --------------------===//

#include "Compiler/Jit.h"
#include "ABI/Wrapper.h"
#include "Compiler/Image.h"
#include "Compiler/Isolation.h"
#include "Schedule/Host.h"
#include "poolir/Runtime/poolrt.h"
#include "poolir/Schedule/Target.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ExecutionEngine/Orc/AbsoluteSymbols.h"
#include "llvm/ExecutionEngine/Orc/ExecutionUtils.h"
#include "llvm/ExecutionEngine/Orc/LLJIT.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/TargetParser/Host.h"

#include <dlfcn.h>

using namespace llvm;
using namespace poolir;

LoadedProgram::LoadedProgram() = default;
LoadedProgram::~LoadedProgram() = default;

/// Refuses code that would end in an illegal instruction.
static Error checkRunnable(const Image &image) {
  // This also initializes LLVM's back ends.
  if (Error error = poolir::Target::get(image.triple).takeError())
    return error;
  auto refuse = [&](const Twine &need) {
    return createStringError(
        "expected a target that this machine runs, found '" + image.target +
        "', which needs " + need);
  };
  Triple triple(image.triple), host(sys::getProcessTriple());
  if (triple.getArch() != host.getArch() || triple.getOS() != host.getOS())
    return refuse(triple.str());
  std::string unused;
  std::unique_ptr<MCSubtargetInfo> info(
      TargetRegistry::lookupTarget(triple, unused)
          ->createMCSubtargetInfo(triple, image.cpu, image.features));
  // These change the instruction set or the calling convention.
  for (StringRef mode : {"+soft-float", "+16bit-mode", "+32bit-mode"})
    if (is_contained(split(image.features, ','), mode))
      return refuse(mode.drop_front());
  const StringMap<bool> &present = hostFeatures();
  for (const SubtargetFeatureKV &feature : info->getEnabledProcessorFeatures())
    if (auto found = present.find(feature.Key);
        found != present.end() && !found->second)
      return refuse(feature.Key);
  return Error::success();
}

static Error defineRuntime(orc::LLJIT &jit) {
  orc::SymbolMap symbols;
  auto add = [&](StringRef name, auto *function) {
    symbols[jit.mangleAndIntern(name)] = {orc::ExecutorAddr::fromPtr(function),
                                          JITSymbolFlags::Exported};
  };
  add("poolrt_parallel_for", poolrt_parallel_for);
  add("poolrt_backward_f32", poolrt_backward_f32);
  // Arithmetic on 128 bits calls the C compiler's helpers, whose library Python
  // loads out of sight of the process's other symbols.
  static void *const helpers = dlopen("libgcc_s.so.1", RTLD_LAZY);
  jit.getProcessSymbolsJITDylib()->addGenerator(
      std::make_unique<orc::DynamicLibrarySearchGenerator>(
          sys::DynamicLibrary(helpers), jit.getDataLayout().getGlobalPrefix()));
  return jit.getProcessSymbolsJITDylib()->define(orc::absoluteSymbols(symbols));
}

static Expected<std::string> writeImage(StringRef source,
                                        const PipelineOptions &options) {
  Expected<poolir::Target> target = poolir::Target::get(
      options.onSystem(options.target), options.cpu, options.features);
  if (!target)
    return target.takeError();
  Image image{options.target, target->triple, target->cpu, target->features};
  if (Error error = checkRunnable(image))
    return error;
  Expected<Program> program =
      Program::compile({source, "<text>"}, options, Convention::Packed);
  if (!program)
    return program.takeError();
  SmallString<0> object;
  raw_svector_ostream stream(object);
  if (Error error = program->emitCode(CodeGenFileType::ObjectFile, stream))
    return error;
  image.signatures = std::move(program->signatures);
  image.object = object;
  return image.write();
}

Expected<std::string>
LoadedProgram::compileToImage(StringRef source,
                              const PipelineOptions &options) {
  return runIsolated<std::string>([&] { return writeImage(source, options); });
}

Expected<std::shared_ptr<LoadedProgram>>
LoadedProgram::fromImage(StringRef bytes) {
  return runIsolated<std::shared_ptr<LoadedProgram>>(
      [&] { return link(bytes); });
}

Expected<std::shared_ptr<LoadedProgram>> LoadedProgram::link(StringRef bytes) {
  Expected<Image> image = Image::read(bytes);
  if (!image)
    return image.takeError();
  if (Error error = checkRunnable(*image))
    return error;

  auto loaded = std::make_shared<LoadedProgram>();
  if (Error error = orc::LLJITBuilder()
                        .setPlatformSetUp(orc::setUpInactivePlatform)
                        .create()
                        .moveInto(loaded->jit))
    return error;
  orc::LLJIT &jit = *loaded->jit;
  // The cause of a failed link, such as a missing symbol, arrives this way.
  auto cause = std::make_shared<std::string>();
  jit.getExecutionSession().setErrorReporter(
      [cause](Error error) { *cause = toString(std::move(error)); });
  if (Error error = defineRuntime(jit))
    return error;
  if (Error error =
          jit.addObjectFile(MemoryBuffer::getMemBufferCopy(image->object)))
    return error;

  for (auto [number, signature] : enumerate(image->signatures)) {
    std::string symbol = Program::symbolOf(number);
    auto call = jit.lookup(symbol + kPackedSuffix.str());
    if (!call)
      return createStringError(*cause + " " + toString(call.takeError()));
    auto sizes = expectedToOptional(jit.lookup(symbol + kSizesSuffix.str()));
    loaded->functions.push_back({std::move(signature), call->toPtr<Entry>(),
                                 sizes ? sizes->toPtr<Entry>() : nullptr});
  }
  return loaded;
}

Expected<std::shared_ptr<LoadedProgram>>
LoadedProgram::load(StringRef source, const PipelineOptions &options) {
  Expected<std::string> image = compileToImage(source, options);
  if (!image)
    return image.takeError();
  return fromImage(*image);
}
