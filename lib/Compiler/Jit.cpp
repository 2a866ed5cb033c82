//===- Jit.cpp - Running compiled code in this process --------------------===//

#include "Compiler/Jit.h"
#include "ABI/Wrapper.h"
#include "poolir/Runtime/poolrt.h"
#include "poolir/Schedule/Target.h"
#include "llvm/ExecutionEngine/Orc/AbsoluteSymbols.h"
#include "llvm/ExecutionEngine/Orc/LLJIT.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/TargetParser/Host.h"

using namespace llvm;
using namespace poolir;

LoadedProgram::LoadedProgram() = default;
LoadedProgram::~LoadedProgram() = default;

/// Refuses code that would end in an illegal instruction.
static Error checkRunnable(const PipelineOptions &options) {
  Expected<poolir::Target> target =
      poolir::Target::get(options.target, options.cpu, options.features);
  if (!target)
    return target.takeError();
  auto refuse = [&](const Twine &need) {
    return createStringError(
        "expected a target that this machine runs, found '" + options.target +
        "', which needs " + need);
  };
  Triple triple(target->triple), host(sys::getProcessTriple());
  if (triple.getArch() != host.getArch() || triple.getOS() != host.getOS())
    return refuse(triple.str());
  std::string unused;
  std::unique_ptr<MCSubtargetInfo> info(
      TargetRegistry::lookupTarget(triple, unused)
          ->createMCSubtargetInfo(triple, target->cpu, target->features));
  StringMap<bool> present = sys::getHostCPUFeatures();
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
  return jit.getProcessSymbolsJITDylib()->define(orc::absoluteSymbols(symbols));
}

Expected<std::shared_ptr<LoadedProgram>>
LoadedProgram::load(StringRef source, const PipelineOptions &options) {
  if (Error error = checkRunnable(options))
    return error;
  Expected<Program> program =
      Program::compile({source, "<text>"}, options, Convention::Packed);
  if (!program)
    return program.takeError();
  Expected<SmallString<0>> object =
      program->emitCode(CodeGenFileType::ObjectFile);
  if (!object)
    return object.takeError();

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
  if (Error error = jit.addObjectFile(MemoryBuffer::getMemBufferCopy(*object)))
    return error;

  for (Signature &signature : program->signatures) {
    auto call = jit.lookup(signature.name + kPackedSuffix.str());
    if (!call)
      return createStringError(*cause + " " + toString(call.takeError()));
    auto sizes =
        expectedToOptional(jit.lookup(signature.name + kSizesSuffix.str()));
    loaded->functions.push_back({std::move(signature), call->toPtr<Entry>(),
                                 sizes ? sizes->toPtr<Entry>() : nullptr});
  }
  return loaded;
}
