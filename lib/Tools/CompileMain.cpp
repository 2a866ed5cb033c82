//===- CompileMain.cpp - pool-compile -------------------------------------===//

#include "Compiler/Compiler.h"
#include "Tools/Tools.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/InitLLVM.h"

using namespace llvm;
using namespace poolir;

static Error emitCode(Program &program, StringRef format, raw_ostream &stream) {
  if (format == "llvm") {
    program.emitLLVM(stream);
    return Error::success();
  }
  auto code = program.emitCode(format == "asm" ? CodeGenFileType::AssemblyFile
                                               : CodeGenFileType::ObjectFile);
  if (!code)
    return code.takeError();
  stream << *code;
  return Error::success();
}

int poolir::compileMain(int argc, char **argv) {
  InitLLVM init(argc, argv);
  // A shared LLVM brings a link-time option of this name.
  if (cl::Option *taken = cl::getRegisteredOptions().lookup("threads"))
    taken->removeArgument();
  cl::OptionCategory category("pool-compile options");
  using Flag = cl::opt<std::string>;
  cl::cat own(category);
  Flag input(cl::Positional, own, cl::desc("<input .mlir>"), cl::init("-"));
  Flag output("o", own, cl::desc("The output file"), cl::init("-"));
  Flag format("emit", own, cl::desc("llvm, asm, obj or header"),
              cl::init("obj"));
  Flag target(
      "target", own, cl::init(PoolScheduleOptions().target),
      cl::desc("host, x86-64, x86-64-v2, x86-64-v3, x86-64-v4, aarch64, "
               "aarch64-sve or an LLVM triple; or several names, with commas"));
  Flag cpu("cpu", own, cl::desc("An LLVM CPU name"));
  Flag features("features", own, cl::desc("Further LLVM features"));
  Flag threads("threads", own, cl::init("off"), cl::ValueOptional,
               cl::desc("on to use the threads of libpoolrt, or off"));
  Flag more("options", own, cl::desc("Options of --pool-to-llvm-pipeline"));
  Flag prefix("prefix", own, cl::desc("What exported names start with"));
  cl::opt<bool> infersSigns(
      "unsigned", own,
      cl::desc(
          "Declare data that poolings treat as unsigned so in the header"));
  cl::HideUnrelatedOptions(category);
  cl::ParseCommandLineOptions(
      argc, argv, "pool-compile: compiles functions for C callers\n");

  return convertFile(
      input, output, [&](MemoryBufferRef source, raw_ostream &stream) -> Error {
        if (!is_contained({"llvm", "asm", "obj", "header"}, format.getValue()))
          return createStringError(
              "expected --emit to be llvm, asm, obj or header, found '" +
              format + "'");
        if (!is_contained({"", "on", "off"}, threads.getValue()))
          return createStringError(
              "expected --threads to be on or off, found '" + threads + "'");
        PipelineOptions options;
        options.target = target.getValue();
        options.cpu = cpu.getValue();
        options.features = features.getValue();
        options.threads = threads == "off" ? Switch::Off : Switch::On;
        if (Error error = parseOptions(more, options))
          return error;
        Expected<Program> program =
            Program::compile(source, options, Convention::C, prefix);
        if (!program)
          return program.takeError();
        if (format == "header")
          return emitHeader(program->signatures, stream, infersSigns);
        return emitCode(*program, format, stream);
      });
}
